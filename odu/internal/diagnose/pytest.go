package diagnose

import "strings"

var (
	pytestTitle = lazy(`^_+ (?P<name>[^_ ].*|_[^ ].*) _+$`)
	pytestEnd   = lazy(`^(?:={3,} |-{3,} (?:Captured|generated|coverage)|!{3,} )`)
	pytestPlace = lazy(`^(?:E\s+File "|file )?([^\s:"][^:"]*\.py)(?::|"?, line )(\d+)(?::|$)`)
	pythonFrame = lazy(`^[\s|]+File "(.+)", line (\d+)`)
)

func pytest() *recogniser {
	return &recogniser{
		needles: []string{" ___", "_ test", "_ Test", "_ ERROR"},
		head:    pytestTitle,
		read: func(w *window, f *finding) bool {
			section := w.text(w.back(func(text string) bool { return strings.HasPrefix(text, "===") }))
			if strings.HasPrefix(section, "===") && !strings.Contains(section, " FAILURES ") && !strings.Contains(section, " ERRORS ") {
				return false
			}
			w.take(f, 0, w.until(1, func(text string) bool { return pytestTitle.is(text) || pytestEnd.is(text) }))
			// Tracebacks end with the innermost frame and the last exception.
			for i, l := range f.lines {
				_ = f.locate(w.places, pytestPlace, l.text) || f.locate(w.places, pythonFrame, l.text)
				if strings.HasPrefix(l.text, "E  ") && !strings.HasPrefix(f.lines[i-1].text, "E") {
					f.focus = i
				}
			}
			return f.File != "" || f.focus > 0 || strings.HasPrefix(section, "===")
		},
	}
}

// pytestSummary is all that --tb=no leaves.
func pytestSummary() *recogniser {
	return &recogniser{
		needles: []string{".py::"},
		head:    lazy(`^(?:FAILED|ERROR) (?P<name>(?P<file>[^\s:]+\.py)::\S+)`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			w.take(f, 0, 1)
			return true
		},
	}
}

// pythonTraceback is an uncaught exception, or a failure under unittest.
func pythonTraceback() *recogniser {
	return &recogniser{
		needles: []string{"Traceback (most recent call last)"},
		head:    lazy(`^Traceback \(most recent call last\):`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			exception := w.while(1, indented)
			w.take(f, 0, exception)
			for _, l := range f.lines {
				f.locate(w.places, pythonFrame, l.text)
			}
			f.Name, f.focus = w.text(exception), len(f.lines)
			w.take(f, exception, w.while(exception+1, indented))
			return true
		},
	}
}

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
			f.readTraceback(w.places)
			return f.File != "" || f.focus > 0 || strings.HasPrefix(section, "===")
		},
	}
}

// readTraceback finds the innermost frame of the checkout and the last exception, with which a traceback ends.
func (f *finding) readTraceback(places *placer) {
	native := false // among the frames of a traceback in Python's own form
	for i, l := range f.lines {
		_ = f.locate(places, pytestPlace, l.text) || f.locate(places, pythonFrame, l.text)
		if i > 0 && strings.HasPrefix(l.text, "E  ") && !strings.HasPrefix(f.lines[i-1].text, "E") || native && !indented(l.text) {
			f.focus = i
		}
		native = pythonFrame.is(l.text) || native && indented(l.text)
	}
}

// pytestConftest is a failure before any test is collected.
func pytestConftest() *recogniser {
	return &recogniser{
		needles: []string{" while loading conftest "},
		head:    lazy(`^(?P<name>\w+ while loading conftest) `),
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, func(text string) bool {
				return indented(text) || strings.HasPrefix(text, "E ") || strings.Contains(text, ": in ")
			}))
			f.readTraceback(w.places)
			return true
		},
	}
}

// pytestSummary is all that --tb=no leaves. Before it, --tb=line has a line for each failure, in the same order.
func pytestSummary() *recogniser {
	return &recogniser{
		needles: []string{".py::"},
		head:    lazy(`^(?:FAILED|ERROR) (?P<name>(?P<file>[^\s:]+\.py)::\S+)`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			w.take(f, 0, 1)
			var places []int
			var earlier int
			for i := w.back(func(text string) bool { return strings.Contains(text, "= FAILURES =") }); i < 0; i++ {
				if text := w.text(i); strings.HasPrefix(text, "FAILED ") {
					earlier++
				} else if pytestPlace.is(text) {
					places = append(places, i)
				}
			}
			if earlier < len(places) && strings.HasPrefix(w.text(0), "FAILED ") && f.locate(w.places, pytestPlace, w.text(places[earlier])) {
				w.take(f, places[earlier], places[earlier]+1)
			}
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

// pythonSyntax is a script that does not parse, for which Python prints no traceback's title.
func pythonSyntax() *recogniser {
	return &recogniser{
		needles: []string{"SyntaxError: ", "IndentationError: ", "TabError: "},
		head:    lazy(`^(?P<name>(?:Syntax|Indentation|Tab)Error: .+)`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			const quoted = 2 // the line, and a mark under it
			frame := w.back(pythonFrame.is)
			if frame < -1-quoted || !f.locate(w.places, pythonFrame, w.text(frame)) {
				return false
			}
			w.take(f, frame, 1)
			return true
		},
	}
}

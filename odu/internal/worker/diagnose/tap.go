package diagnose

import "strings"

var (
	tapFrame    = lazy(`^\s+(?:.+ \(\S.*:\d+:\d+\)|(?:file://|node:|/).*:\d+:\d+)$`)
	tapExpected = lazy(`(?i) # (?:todo|skip)\b`)
)

// tap reads the Test Anything Protocol, as node --test prints it.
func tap() *recogniser {
	return &recogniser{
		needles: []string{"not ok "},
		head:    lazy(`^\s*not ok \d+ (?:- )?(?P<name>.+)`),
		read: func(w *window, f *finding) bool {
			depth := indentOf(w.text(0))
			end := w.while(1, func(text string) bool {
				return text == "" || indentOf(text) > depth && !strings.HasPrefix(strings.TrimSpace(text), "# Subtest")
			})
			if end == 1 { // without a YAML block, comments say why
				end = w.while(1, func(text string) bool { return strings.HasPrefix(text, "# ") })
			}
			w.takeStack(f, 0, end, tapFrame)
			for i, l := range f.lines {
				if strings.Contains(l.text, "failureType: 'subtestsFailed'") {
					return false
				}
				if strings.HasPrefix(strings.TrimSpace(l.text), "error: ") {
					f.focus = i
				}
			}
			f.locateFirst(w.places) // the test's own place, when no frame is the checkout's
			return !tapExpected.is(w.text(0))
		},
	}
}

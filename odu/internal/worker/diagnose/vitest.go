package diagnose

import "strings"

var (
	vitestTitle = lazy(`^ FAIL  +(?P<name>.+ (?:> .+|\[ .+ \]))$|^⎯+ (?P<name>Unhandled Rejection|Uncaught Exception|Unhandled Error|Startup Error) ⎯+$`)
	vitestFrame = lazy(`^ ❯ |^\s+at \S`)
)

func vitest() *recogniser {
	return &recogniser{
		needles: []string{" FAIL  ", "⎯ Un", "⎯ Startup"},
		head:    vitestTitle,
		read: func(w *window, f *finding) bool {
			// Tests that fail alike are listed together, over one report.
			report := w.while(1, vitestTitle.is)
			w.take(f, 0, 1)
			w.takeStack(f, report, w.until(report, func(text string) bool { return strings.HasPrefix(text, "⎯⎯") }), vitestFrame)
			f.locateFirst(w.places) // a file that does not compile has no stack
			if report > 1 {
				f.through = f.lines[0].number
			}
			return true
		},
	}
}

package diagnose

import "strings"

var (
	nixPlace = lazy(`(?:^|\s)at (\S+\.nix):(\d+):\d+`)
	nixBuild = lazy(`^error: (?P<name>(?:builder for|Cannot build) '[^']+\.drv'.*)`)
)

// nixBuilder is a failed build. Its own output, which other recognisers read, says more.
func nixBuilder() *recogniser {
	return &recogniser{
		needles: []string{".drv'"},
		head:    nixBuild,
		rank:    crash,
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, indentedOrBlank))
			f.focus = len(f.lines) - 1
			return true
		},
	}
}

func nix() *recogniser {
	return &recogniser{
		needles: []string{"error:"},
		head:    lazy(`^error:(?: |$)`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			f.Name = strings.TrimPrefix(w.text(0), "error: ")
			w.take(f, 0, w.while(1, indentedOrBlank))
			if strings.HasPrefix(f.Name, "hash mismatch in fixed-output derivation") {
				return true
			}
			if nixBuild.is(w.text(0)) {
				return false
			}
			// Older versions put the error before its trace, and newer ones after.
			for i, l := range f.lines[1:] {
				if message, ok := strings.CutPrefix(strings.TrimSpace(l.text), "error: "); ok {
					f.Name, f.focus = message, i+1
				}
			}
			placed := false
			for i, l := range f.lines {
				placed = placed || nixPlace.is(w.places.relative(l.text))
				if f.locate(w.places, nixPlace, l.text) && i >= f.focus {
					break
				}
			}
			return placed
		},
	}
}

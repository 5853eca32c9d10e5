package diagnose

import "strings"

var (
	nixPlace = lazy(`(?:^|\s)at (\S+\.nix):(\d+):\d+`)
	nixBuild = lazy(`^error: (?P<name>(?:builder for|Cannot build) '[^']+\.drv'.*)`)
)

func nixTools() []*recogniser {
	return []*recogniser{{
		needles: []string{"error:"},
		head:    lazy(`^error:(?: |$)`),
		rank:    summary,
		read:    readNixError,
	}, { // a failed build, whose own output, which other recognisers read, says more
		needles: []string{".drv'"},
		head:    nixBuild,
		rank:    crash,
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, indentedOrBlank))
			f.focus = len(f.lines) - 1
			f.wraps = true
			return true
		},
	}}
}

func readNixError(w *window, f *finding) bool {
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
	isNix := false
	for i, l := range f.lines {
		isNix = isNix || nixPlace.is(w.places.relative(l.text))
		located := f.locate(w.places, nixPlace, l.text)
		if located && i >= f.focus {
			break
		}
	}
	return isNix
}

package diagnose

import "strings"

var (
	rustArrow    = lazy(`^\s*--> (.+?):(\d+):\d+$`)
	rustPanicked = lazy(`panicked at (?:'.*', )?([^:]+):(\d+):\d+`)
	rustFrame    = lazy(`^\s+(?:\d+: \S|at \S)`)
	rustDocTest  = lazy(`^---- (\S+\.rs) - .*\(line (\d+)\)`)
	cargoSection = lazy(`^---- (?P<name>.+) stdout ----$`)
)

func rustTools() []*recogniser {
	return []*recogniser{{
		needles: []string{"stdout ----"},
		head:    cargoSection,
		read:    readCargoTest,
	}, { // rustc, Clippy and deno lint
		needles: []string{"error:", "error["},
		head:    lazy(`^error(?:\[[\w-]+\])?: `),
		read:    readRustc,
	}, { // a program's panic, or a test's under --nocapture
		needles: []string{"panicked at "},
		head:    lazy(`thread '(?P<name>[^']+)'.* panicked at `),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			end := w.until(1, func(text string) bool { return blank(text) || strings.HasPrefix(text, "note: ") })
			takeRustPanic(w, f, 0, end)
			return true
		},
	}, { // rustfmt
		needles: []string{"Diff in "},
		head:    lazy(`^Diff in (?P<file>.+?)(?::| at line )(?P<line>\d+):$`),
		rank:    summary,
		read:    shape{end: lazy(`^[^ +-]`)}.read,
	}}
}

func readCargoTest(w *window, f *finding) bool {
	end := w.until(1, func(text string) bool {
		return text == "failures:" || text == "successes:" || cargoSection.is(text)
	})
	if w.text(end) == "successes:" { // --show-output
		return false
	}
	panicked := w.until(1, rustPanicked.is)
	w.take(f, 0, min(panicked, end))
	f.focus = len(f.lines) - 1 // the error that the test returned
	if panicked < end {
		takeRustPanic(w, f, panicked, end)
	}
	f.locate(w.places, rustDocTest, w.text(0))
	f.locateFirst(w.places) // a test that should have panicked
	return true
}

func takeRustPanic(w *window, f *finding, from, end int) {
	f.focus = len(f.lines)
	f.locate(w.places, rustPanicked, w.text(from))
	w.takeStack(f, from, end, rustFrame)
}

func readRustc(w *window, f *finding) bool {
	if !rustArrow.is(w.text(1)) {
		return false
	}
	f.Name = strings.TrimPrefix(w.text(0), "error: ")
	w.take(f, 0, w.until(1, blank))
	// The first arrow may point into a macro of another crate.
	for _, l := range f.lines {
		if f.locate(w.places, rustArrow, l.text) {
			break
		}
	}
	return true
}

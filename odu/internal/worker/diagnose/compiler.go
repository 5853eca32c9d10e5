package diagnose

import "strings"

var (
	compilerNote    = lazy(`^[^\s:][^:]*:\d+(?::\d+)?: note: `)
	compilerContext = lazy(`^(?:In file included|\s+from) |: (?:In |At |  +(?:required|recursively|in ))`)
	compilerOrigin  = lazy(`^([^:]+):(\d+):\d+: (?:  +required from|note: in instantiation)`)
)

// compiler reads gcc and clang, and the tools that print as they do, such as
// javac and mypy.
func compiler() *recogniser {
	return &recogniser{
		needles: []string{": error", ": fatal error"},
		head:    lazy(`^(?P<file>[^\s:][^:]*):(?P<line>\d+)(?::\d+)?: (?:fatal )?error(?:\[[\w-]+\])?: (?P<name>.+)`),
		read: func(w *window, f *finding) bool {
			// Notes can run to hundreds of lines of overloads; the first says most.
			quoted := w.while(1, indented)
			if strings.TrimSpace(w.text(2)) == "^" { // javac does not indent the line that it quotes
				quoted = w.while(2, indented)
			}
			end := quoted
			if compilerNote.is(w.text(end)) {
				end = w.while(end+1, indented)
			}
			w.take(f, 0, end)
			// An error inside a library's template belongs to the line that used it.
			if _, known := w.places.place(f.File, f.hint); !known {
				for i := -1; compilerContext.is(w.text(i)) || indented(w.text(i)); i-- {
					if f.locate(w.places, compilerOrigin, w.text(i)) {
						w.take(f, i, i+1)
						return true
					}
				}
				for i := quoted; compilerNote.is(w.text(i)) || indented(w.text(i)); i++ {
					if f.locate(w.places, compilerOrigin, w.text(i)) {
						w.take(f, max(i, end), i+1)
						break
					}
				}
			}
			return true
		},
	}
}

// cAssertion is a failed assert, as glibc prints it.
func cAssertion() *recogniser {
	return &recogniser{
		needles: []string{": Assertion "},
		head:    lazy(`^\S+: (?P<file>[^\s:][^:]*):(?P<line>\d+): .+: (?P<name>Assertion .+ failed)`),
		read:    takeHead,
	}
}

func linker() *recogniser {
	return &recogniser{
		needles: []string{"undefined reference to ", "multiple definition of ", "undefined symbol: ", "Undefined symbols for "},
		head:    lazy(`(?:: |^)(?P<name>undefined reference to .+|multiple definition of [^;]+|error: undefined symbol: .+|Undefined symbols for .+)`),
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, func(text string) bool { return strings.HasPrefix(text, ">>> ") || strings.HasPrefix(text, "  \"") }))
			f.locateFirst(w.places)
			return true
		},
	}
}

package diagnose

import "strings"

var (
	compilerNote    = lazy(`^[^\s:][^:]*:\d+(?::\d+)?: note: `)
	compilerContext = lazy(`^(?:In file included|\s+from) |: (?:In |At |  +(?:required|recursively|in ))`)
	compilerOrigin  = lazy(`^([^:]+):(\d+):\d+: (?:  +required from|note: in instantiation)`)
)

func cTools() []*recogniser {
	return []*recogniser{{ // gcc and clang, and the tools that print as they do, such as javac and mypy
		needles: []string{": error", ": fatal error"},
		head: lazy(`^(?P<file>[^\s:][^:]*):(?P<line>\d+)(?::\d+)?: (?:fatal )?error(?:\[[\w-]+\])?: `,
			`(?P<name>.+)`),
		read: readCompiler,
	}, { // MSVC and the C# compiler
		needles: []string{"): error C"},
		head:    lazy(`^\s*(?P<file>[^\s:][^:(]*)\((?P<line>\d+)(?:,\d+)?\): error (?P<name>C\w+: .+?)(?: \[/.*\])?$`),
		read:    oneLine,
	}, { // the linker
		needles: []string{
			"undefined reference to ", "multiple definition of ", "undefined symbol: ", "Undefined symbols for ",
		},
		head: lazy(`(?:: |^)(?P<name>undefined reference to .+|multiple definition of [^;]+|`,
			`error: undefined symbol: .+|Undefined symbols for .+)`),
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, linkerDetail.is))
			f.locateFirst(w.places)
			return true
		},
	}, { // a failed assert, as glibc prints it
		needles: []string{"Assertion `", "Assertion '"},
		head:    lazy(`^\S+: (?P<file>[^\s:][^:]*):(?P<line>\d+): .+: (?P<name>Assertion .+ failed)`),
		read:    oneLine,
	}, { // AddressSanitizer and its kin, up to their map of memory
		needles: []string{"Sanitizer: "},
		head:    lazy(`^(?:==\d+==)?(?:ERROR|WARNING): (?P<name>\w+Sanitizer: [a-zA-Z -]+?)(?: on | \(|:|$)`),
		read:    shape{end: lazy(`^SUMMARY: `)}.read,
	}, { // Valgrind
		needles: []string{
			"Invalid read", "Invalid write", "Invalid free", "Mismatched free", "uninitialised ", "definitely lost in",
			"Process terminating", "Source and destination overlap", "Possible data race",
		},
		head: lazy(`^==\d+== (?P<name>(?:Invalid|Mismatched|Conditional|Use of|Syscall|Process|Source|Possible) .+|`,
			`[\d,]+ .*definitely lost)`),
		read: shape{end: lazy(`^==\d+==$`)}.read,
	}, { // CMake
		needles: []string{"CMake Error"},
		head:    lazy(`^CMake Error(?: at | in |:)`),
		read:    readCMake,
	}, { // make, about the makefile itself
		needles: []string{": *** "},
		head:    lazy(`^(?P<file>[^\s:]+):(?P<line>\d+): \*\*\* (?P<name>.+?)(?:\.  Stop\.)?$`),
		read:    oneLine,
	}}
}

var linkerDetail = lazy(`^(?:>>> |  ")`)

func readCompiler(w *window, f *finding) bool {
	quoted := w.while(1, indented)
	if strings.TrimSpace(w.text(2)) == "^" { // javac does not indent the line that it quotes
		quoted = w.while(2, indented)
	}
	// Notes can run to hundreds of lines of overloads; the first says most.
	end := quoted
	if compilerNote.is(w.text(end)) {
		end = w.while(end+1, indented)
	}
	w.take(f, 0, end)
	if w.places.knows(f.File) {
		return true
	}
	// An error inside a library's template belongs to the line that used it.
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
	return true
}

// readCMake goes on through the call stack, which has the place when the error is in one of CMake's modules.
func readCMake(w *window, f *finding) bool {
	f.Name = w.text(1)
	w.take(f, 0, w.while(1, func(text string) bool {
		return indentedOrBlank(text) || strings.HasPrefix(text, "Call Stack")
	}))
	if !indented(f.Name) {
		f.Name = ""
	}
	f.locateFirst(w.places)
	return true
}

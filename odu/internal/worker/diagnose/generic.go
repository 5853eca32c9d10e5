package diagnose

import "strings"

// aside reports whether a diagnostic calls itself something less than an error.
// ShellCheck fails on its notes.
func aside(text string) bool {
	return strings.Contains(text, ": warning") || strings.Contains(text, ": note: ") && !strings.Contains(text, "[SC")
}

// anyDiagnostic is file:line:column and a message, about a file of the checkout.
func anyDiagnostic() *recogniser {
	return &recogniser{
		head: lazy(`^(?:\[?[A-Za-z]+[\]:]? +|\s*)(?P<file>[^\s:]+):(?P<line>\d+):\d+(?::| -|) +(?P<name>\S.*)`),
		rank: likely,
		read: func(w *window, f *finding) bool {
			const longest = 12
			depth := indentOf(w.text(0))
			w.take(f, 0, min(longest, w.while(1, func(text string) bool { return text == "" || indentOf(text) > depth })))
			return true
		},
	}
}

// arrow is a message with its place on the next line, as rustc made popular.
func arrow() *recogniser {
	return &recogniser{
		head: lazy(`^\s*(?:-->|┌─|╭─) ?\[?(?P<file>[^\s:]+):(?P<line>\d+):\d+\]?$`),
		rank: likely,
		read: func(w *window, f *finding) bool {
			f.Name = w.text(-1)
			w.take(f, -1, w.until(1, blank))
			kind, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(f.Name), "[", ":"), ":")
			return kind != "warning" && kind != "note" && kind != "help"
		},
	}
}

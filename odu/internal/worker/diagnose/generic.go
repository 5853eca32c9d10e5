package diagnose

import "strings"

// anyTool knows the forms that many tools share. mention.go has the last resort.
func anyTool() []*recogniser {
	return []*recogniser{{ // a message with its place on the next line, as rustc made popular
		head: lazy(`^\s*(?:-->|┌─|╭─) ?\[?(?P<file>[^\s:]+):(?P<line>\d+):\d+\]?$`),
		rank: likely,
		read: func(w *window, f *finding) bool {
			f.Name = w.text(-1)
			w.take(f, -1, w.until(1, blank))
			kind, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(f.Name), "[", ":"), ":")
			return kind != "warning" && kind != "note" && kind != "help"
		},
	}, { // file:line:column and a message
		head: lazy(`^(?:\[?[A-Za-z]+[\]:]? +|\s*)(?P<file>[^\s:]+):(?P<line>\d+):\d+(?::| -|) +(?P<name>\S.*?)[ ━]*$`),
		rank: likely,
		read: func(w *window, f *finding) bool {
			const longest = 12
			w.take(f, 0, min(longest, shape{indented: true}.endIn(w)))
			return true
		},
	}, { // a unified diff, as formatters and checks of generated files print
		needles: []string{"+++ "},
		head:    lazy(`^\+\+\+ (?:b/|new/)?(?P<file>[^\t]+?)(?:\t.*)?$`),
		rank:    likely,
		read:    readDiff,
	}}
}

// isWarning reports whether a diagnostic calls itself something less than an error.
// ShellCheck fails on its notes and warnings.
func isWarning(text string) bool {
	mild := strings.Contains(text, ": warning") || strings.Contains(text, ": Warning") ||
		strings.Contains(text, ": note: ") || strings.HasPrefix(text, "[warn") || strings.HasPrefix(text, "w: ")
	return mild && !strings.Contains(text, "[SC")
}

var (
	hunkHead = lazy(`^@@ -(?P<line>\d+)`)
	diffEnd  = lazy(`^(?:[^ +@\\-]|--- )`)
)

// readDiff places a diff at its first changed line.
func readDiff(w *window, f *finding) bool {
	hunk := hunkHead.match(w.text(1))
	if hunk == nil {
		return false
	}
	f.Name = "differs"
	f.fill(hunkHead, hunk)
	unchanged := w.while(2, indentedOrBlank) - 2
	f.Line = max(1, f.Line+unchanged)
	w.take(f, 0, w.until(1, diffEnd.is))
	return true
}

package diagnose

import "strings"

var sanitizerFrame = lazy(`^\s+#\d+ `)

// sanitizer reads AddressSanitizer and its kin, up to their map of memory.
func sanitizer() *recogniser {
	return &recogniser{
		needles: []string{"Sanitizer: "},
		head:    lazy(`^(?:==\d+==)?(?:ERROR|WARNING): (?P<name>\w+Sanitizer: [a-zA-Z -]+?)(?: on | \(|:|$)`),
		read: func(w *window, f *finding) bool {
			const longest = 300
			end := w.until(1, func(text string) bool { return strings.HasPrefix(text, "SUMMARY: ") })
			w.takeStack(f, 0, min(end, longest), sanitizerFrame)
			return true
		},
	}
}

package diagnose

import "strings"

func eslint() *recogniser {
	return &recogniser{
		needles: []string{"  error  "},
		head:    lazy(`^\s+(?P<line>\d+):\d+\s+error\s+(?P<name>.+)`),
		read:    readESLint,
	}
}

// eslintWarning counts only when the warnings are what ESLint failed on.
func eslintWarning() *recogniser {
	return &recogniser{
		needles: []string{"  warning  "},
		head:    lazy(`^\s+(?P<line>\d+):\d+\s+warning\s+(?P<name>.+)`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			return w.has(w.until(1, func(text string) bool { return strings.HasPrefix(text, "ESLint found too many warnings") })) && readESLint(w, f)
		},
	}
}

func readESLint(w *window, f *finding) bool {
	file := w.back(func(text string) bool { return text != "" && !indented(text) })
	if file == 0 {
		return false
	}
	f.File, f.Name = w.text(file), strings.Join(strings.Fields(f.Name), " ")
	w.take(f, file, file+1)
	w.take(f, 0, 1)
	f.lines[1].text = "  " + strings.Join(strings.Fields(w.text(0)), " ")
	return true
}

package diagnose

// configTools knows the tools for shell scripts and infrastructure.
func configTools() []*recogniser {
	return []*recogniser{{ // ShellCheck
		needles: []string{"-- SC", "-^ SC"},
		head:    lazy(`^\s*\^-+\^? (?P<name>SC\d+.*)`),
		read:    readShellCheck,
	}, { // what bash or dash says of a line of a script, which may go on after it
		needles: []string{": line ", ".sh: "},
		head:    lazy(`^(?P<file>[^\s:][^:]*): (?:line )?(?P<line>\d+): (?P<name>.+)`),
		rank:    crash,
		read:    inCheckout(oneLine),
	}, { // OpenTofu and Terraform
		needles: []string{"│ Error: "},
		head:    lazy(`^│ Error: (?P<name>.+)`),
		read:    shape{end: lazy(`^[^│]|^$`)}.read,
	}, { // the same with -no-color, and Packer and TFLint
		needles: []string{".tf line ", ".hcl line ", ".tfvars line ", ".tofu line "},
		head:    lazy(`^  on (?P<file>.+) line (?P<line>\d+)`),
		read: func(w *window, f *finding) bool {
			const above = 4 // a blank line, and the resource's name
			title := w.back(func(text string) bool { return !indentedOrBlank(text) })
			m := hclError.match(w.text(title))
			if m == nil || title < -above {
				return false
			}
			f.Name = m[1]
			detail := w.while(1, indentedOrBlank)
			w.take(f, title, w.until(detail, func(text string) bool {
				return blank(text) || hclError.is(text) || startsWith(justFailed)(text)
			}))
			return true
		},
	}}
}

var hclError = lazy(`^Error: (.+)`)

var shellCheckPlace = lazy(`^In (?P<file>.+) line (?P<line>\d+):$`)

// readShellCheck starts from a remark, under the line that it is about and that line's place.
func readShellCheck(w *window, f *finding) bool {
	title := w.back(shellCheckPlace.is)
	if title == 0 {
		return false
	}
	f.fill(shellCheckPlace, shellCheckPlace.match(w.text(title)))
	w.take(f, title, w.until(1, blank))
	return true
}

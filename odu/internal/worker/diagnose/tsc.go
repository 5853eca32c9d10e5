package diagnose

func tsc() *recogniser {
	return &recogniser{
		needles: []string{"error TS"},
		head:    lazy(`^(?:(?P<file>[^\s:][^:]*?)(?:\((?P<line>\d+),\d+\):|:(?P<line>\d+):\d+ -) )?error (?P<name>TS\d+: .*)`),
		read: func(w *window, f *finding) bool {
			end := w.while(1, indented)
			// --pretty quotes the line after a blank one.
			if blank(w.text(end)) && tscUnderline.is(w.text(end+2)) {
				end += 3
			}
			w.take(f, 0, end)
			return true
		},
	}
}

var tscUnderline = lazy(`^\s+~+$`)

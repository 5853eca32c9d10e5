package diagnose

// shell is what bash or dash says of a line of the checkout's scripts. A script may go on after it.
func shell() *recogniser {
	return &recogniser{
		needles: []string{": line ", ".sh: "},
		head:    lazy(`^(?P<file>[^\s:][^:]*): (?:line )?(?P<line>\d+): (?P<name>.+)`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			_, known := w.places.place(f.File, f.hint)
			return known && takeHead(w, f)
		},
	}
}

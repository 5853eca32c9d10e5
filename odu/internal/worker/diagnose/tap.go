package diagnose

import "strings"

var (
	tapFrame    = lazy(`^\s+(?:.+ \(\S.*:\d+:\d+\)|(?:file://|node:|/).*:\d+:\d+)$`)
	tapExpected = lazy(`(?i) # (?:todo|skip)\b`)
	tapComment  = lazy(`^\s*#(?: |$)`)
	perlFailure = lazy(`^\s*#\s+Failed test(?: '(?P<name>.+)'$| at |$)`)
)

func tapTools() []*recogniser {
	return []*recogniser{{ // the Test Anything Protocol, as node --test, Bats and prove -v print it
		needles: []string{"not ok "},
		head:    lazy(`^\s*not ok \d+(?: (?:- )?(?P<name>.+))?$`),
		read:    readTAP,
	}, { // Perl's Test::More, when prove hides the protocol's own lines
		needles: []string{"iled test"},
		head:    perlFailure,
		read:    shape{end: lazy(`^\s*(?:[^#\s]|$|# Looks like )`)}.read,
	}, { // Bats in a terminal, or with --pretty
		needles: []string{" ✗ "},
		head:    lazy(`^ ✗ (?P<name>.+)`),
		read:    shape{next: lazy(`^   \((?:in test file|from function) `), indented: true}.read,
	}, { // Perl's die, or an error of its compiler
		needles: []string{".pl line ", ".pm line ", ".t line "},
		head:    lazy(`^(?P<name>[^\s#].*?) at (?P<file>\S+|/.+?) line (?P<line>\d+)(?:\.$|, )`),
		rank:    crash,
		read:    inCheckout(readPerlError),
	}}
}

func readTAP(w *window, f *finding) bool {
	depth := indentOf(w.text(0))
	end := w.while(1, func(text string) bool {
		return text == "" || indentOf(text) > depth && !strings.HasPrefix(strings.TrimSpace(text), "# Subtest")
	})
	// Without a YAML block, comments say why.
	if end == w.while(1, blank) {
		end = w.while(end, func(text string) bool {
			return tapComment.is(text) && !strings.Contains(text, "# Subtest")
		})
	}
	w.takeStack(f, 0, end, tapFrame)
	for i, l := range f.lines {
		if strings.Contains(l.text, "failureType: 'subtestsFailed'") {
			return false
		}
		if strings.HasPrefix(strings.TrimSpace(l.text), "error: ") {
			f.focus = i
		}
	}
	f.locateFirst(w.places) // the test's own place, when no frame is the checkout's
	// Perl's comments go to stderr, so under prove -v they may be anywhere. They are read by themselves.
	apart := f.File == "" && (w.back(perlFailure.is) < 0 || w.has(w.until(1, perlFailure.is)))
	return !apart && !tapExpected.is(w.text(0))
}

// readPerlError takes the lines that follow an error because of it, so that they are not counted.
func readPerlError(w *window, f *finding) bool {
	w.take(f, 0, w.while(1, func(text string) bool { return indented(text) || w.startsReport(text) }))
	return true
}

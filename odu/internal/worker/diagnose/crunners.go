package diagnose

import (
	"slices"
	"strings"
)

var (
	googleTestStart = lazy(`^\[ RUN      \] (\S+)`)
	// innerReport is a failure that another recogniser reads better, with the name of a test inside CTest's.
	innerReport = lazy(`:\d+: (?:Failure$|FAILED:|(?:FATAL )?ERROR: )|unknown file: Failure$`)
	ctestLine   = lazy(`^\s*(?:Start +\d+: |\d+/\d+ Test +#|\d+% tests passed)`)
)

func cRunners() []*recogniser {
	return []*recogniser{{ // GoogleTest
		needles: []string{": Failure"},
		head:    lazy(`^(?:(?P<file>[^\s:][^:]*):(?P<line>\d+)|unknown file): Failure$`),
		read:    readGoogleTest,
	}, { // Catch2
		needles: []string{": FAILED:"},
		head:    lazy(`^(?P<file>[^\s:][^:]*):(?P<line>\d+): FAILED:$`),
		read: func(w *window, f *finding) bool {
			// The name stands between two rules.
			rule := -1
			for rules := 0; w.has(rule); rule-- {
				if strings.HasPrefix(w.text(rule), "-----") {
					rules++
				}
				if rules == 2 {
					f.Name = w.text(rule + 1)
					break
				}
			}
			return shape{end: emptyLine}.read(w, f)
		},
	}, { // doctest
		needles: []string{": ERROR: ", ": FATAL ERROR: "},
		head:    lazy(`^(?P<file>[^\s:][^:]*\.[ch]\w{0,2}):(?P<line>\d+): (?:FATAL )?ERROR: `),
		read:    inCheckout(shape{end: emptyLine, title: lazy(`^TEST CASE: +(.+)`)}.read),
	}, { // Unity and Boost.Test
		needles: []string{":FAIL", "error: in \""},
		head: anyOf(
			`^(?P<file>[^\s:]+):(?P<line>\d+):(?P<name>\w+):FAIL`,
			`^(?P<file>[^\s:(]+)\((?P<line>\d+)\): (?:fatal )?error: in "(?P<name>[^"]+)"`,
		),
		read: oneLine,
	}, { // CTest
		needles: []string{"***Failed", "***Exception", "***Timeout", "***Not Run"},
		head:    lazy(`^\s*\d+/\d+ Test +#\d+: (?P<name>.+?) \.*[^.]*\*\*\*`),
		read:    readCTest,
	}}
}

func readGoogleTest(w *window, f *finding) bool {
	// The verdict has the name also under --gtest_brief, which prints no start.
	verdict := w.until(1, startsWith("["))
	name, failed := strings.CutPrefix(w.text(verdict), "[  FAILED  ] ")
	if failed {
		f.Name, _, _ = strings.Cut(strings.ReplaceAll(name, ",", " "), " ")
		return shape{last: lazy(`^\[  FAILED  \]`)}.read(w, f)
	}
	return shape{end: lazy(`^\[`), title: googleTestStart}.read(w, f)
}

// readCTest takes the test's output, which follows under --output-on-failure and comes before under -V.
func readCTest(w *window, f *finding) bool {
	_, number, _ := strings.Cut(w.text(0), "#")
	number, _, _ = strings.Cut(number, ":")
	w.take(f, 0, 1)
	start := w.back(startsWith(number + ": Test timeout computed"))
	for i := start + 1; i < 0; i++ {
		if strings.HasPrefix(w.text(i), number+": ") {
			w.take(f, i, i+1)
		}
	}
	w.takeStack(f, 1, w.until(1, ctestLine.is), anyFrame)
	if slices.ContainsFunc(f.lines, func(l line) bool { return innerReport.is(l.text) }) {
		return false
	}
	f.locateComplaint(w.places)
	return true
}

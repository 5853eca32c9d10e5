package diagnose

import "strings"

var (
	jestTitle = lazy(`^\s*● (?P<name>.+)`)
	jestSuite = lazy(`^ ?(FAIL|PASS) +(?:\S+ +)*?(\S+\.\w+)(?: \(.*\))?$`)
	nodeFrame = lazy(`^\s+at \S`)
)

func jest() *recogniser {
	return &recogniser{
		needles: []string{"● "},
		head:    jestTitle,
		read: func(w *window, f *finding) bool {
			// The bullet also stands before console output, and in other tools' lists.
			suite := jestSuite.match(w.text(w.back(jestSuite.is)))
			if f.Name == "Console" || suite == nil || suite[1] != "FAIL" {
				return false
			}
			end := w.until(1, func(text string) bool { return !indentedOrBlank(text) || jestTitle.is(text) || jestSuite.is(text) })
			w.takeStack(f, 0, end, nodeFrame)
			// A file that does not compile is named outside the stack, and after a page of advice.
			for i, l := range f.lines {
				if f.locate(w.places, babelPlace, l.text) {
					f.focus = i
				}
			}
			if f.locateFirst(w.places); f.File == "" {
				f.File = suite[2]
			}
			return true
		},
	}
}

var babelPlace = lazy(`SyntaxError: ([^:]+): .*\((\d+):\d+\)`)

// nodeError is an uncaught exception, or a failure under a runner that prints one.
func nodeError() *recogniser {
	return &recogniser{
		needles: []string{"Error: ", "Error ["},
		head:    lazy(`^\s*(?P<name>\w*Error(?: \[\w+\])?: .*)`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			const longestMessage = 30
			stack := w.until(1, nodeFrame.is)
			if !w.has(stack) || stack > longestMessage {
				return false
			}
			// Node first quotes the line, under its place and over a caret.
			from := 0
			if strings.HasSuffix(w.text(-2), "^") && f.locate(w.places, fileAndLine, w.text(-4)) {
				from = -4
			}
			w.takeStack(f, from, w.while(stack, nodeFrame.is), nodeFrame)
			return true
		},
	}
}

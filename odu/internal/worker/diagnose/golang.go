package diagnose

import (
	"slices"
	"strings"
)

const goPackageNeedle = "FAIL\t"

// failedGoPackage reads the line that follows a package's failures. It is what
// tells which of several files with one name a test's bare file name means.
func failedGoPackage(text string) (string, bool) {
	rest, ok := strings.CutPrefix(text, goPackageNeedle)
	name, _, _ := strings.Cut(strings.ReplaceAll(rest, " ", "\t"), "\t")
	return name, ok
}

var (
	goMessage   = lazy(`^\s+([^\s:]+\.go):(\d+):(?: |$)`)
	goAssertion = lazy(`(?i)\b(?:want|wanted|expected|mismatch)\b|\.go:\d+:$`)
	goComplaint = lazy(`(?i)\b(?:not|no|never|got|error|fail\w*|unexpected|missing|should|must|timed out)\b|n't\b`)
	goSpeaker   = lazy(`^=== (RUN|CONT|NAME|PAUSE) +(\S*)|^\s*--- [A-Z]+: |^(?:ok|FAIL|PASS)\b`)
	goFrame     = lazy(`^\s+(\S.*\.(?:go|s)):(\d+)(?: \+0x\w+.*)?$`)
)

func goTest() *recogniser {
	return &recogniser{
		needles: []string{"--- FAIL: "},
		head:    lazy(`^\s*--- FAIL: (?P<name>\S+)`),
		read: func(w *window, f *finding) bool {
			depth := indentOf(w.text(0))
			end := w.while(1, func(text string) bool {
				return indentOf(text) > depth && !goSpeaker.is(text) || text == "got:" || text == "want:"
			})
			if w.text(1) == "got:" { // an example's output is not indented
				end = w.until(1, goSpeaker.is)
			}
			w.take(f, 0, 1)
			takeVerboseOutput(w, f)
			w.take(f, 1, end)
			if goPanicHead.is(w.text(end)) {
				f.focus = len(f.lines)
				takeGoPanic(w, f, end)
				return true
			}
			// Logs and failures look alike. The first that compares is a failure, else the last that complains, else the last.
			complained := false
			for i, l := range f.lines {
				compares, complains := goAssertion.is(l.text), goComplaint.is(l.text)
				if (compares || complains || !complained) && f.locate(w.places, goMessage, l.text) {
					if f.focus, complained = i, complains; compares {
						break
					}
				}
			}
			// A parent with nothing to say only repeats that its subtests failed.
			subtests := w.while(end, indented)
			for i := end; i < subtests; i++ {
				if strings.Contains(w.text(i), "--- FAIL: "+f.Name+"/") {
					return len(f.lines) > 1
				}
			}
			return true
		},
	}
}

var goLogLine = lazy(`(?:^|\s)([^\s:]+\.go):(\d+): `)

// goPackage is a test program that ended with no test failing, as after log.Fatal or os.Exit.
func goPackage() *recogniser {
	return &recogniser{
		needles: []string{goPackageNeedle},
		head:    lazy(`^FAIL\t(?P<name>\S+)\t[\d.]+s$`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			f.hint = f.Name
			// The report starts at the last line that has a place, if one is near.
			from := 0
			for f.File == "" && from > -maxLeadIn && w.has(from-1) && !goSpeaker.is(w.text(from-1)) {
				from--
				f.locate(w.places, goLogLine, w.text(from))
			}
			w.take(f, from, 1)
			return true
		},
	}
}

// takeVerboseOutput adds what the test said under -v, which comes before its
// verdict and among the output of parallel tests.
func takeVerboseOutput(w *window, f *finding) {
	var spans [][2]int
	for i, end := -1, 0; w.has(i); i-- {
		text := w.text(i)
		if !strings.HasPrefix(text, "=== ") && !strings.Contains(text, "--- ") && !strings.HasPrefix(text, goPackageNeedle) {
			continue
		}
		m := goSpeaker.match(text)
		if m == nil {
			continue
		}
		if m[2] == f.Name {
			spans = append(spans, [2]int{i + 1, end})
		}
		if end = i; m[1] == "RUN" && m[2] == f.Name || m[0] == "FAIL" {
			break
		}
	}
	for _, span := range slices.Backward(spans) {
		// The race detector's report is a finding of its own.
		for i := span[0]; i < span[1]; i++ {
			if strings.HasPrefix(w.text(i+1), goRaceNeedle) {
				i = w.until(i+1, goRaceBorder)
			} else {
				w.take(f, i, i+1)
			}
		}
	}
}

var goPanicHead = lazy(`^(?P<name>(?:panic|fatal error): .*)`)

func goPanic() *recogniser {
	return &recogniser{
		needles: []string{"panic: ", "fatal error: "},
		head:    goPanicHead,
		read:    func(w *window, f *finding) bool { return takeGoPanic(w, f, 0) },
	}
}

// takeGoPanic adds the panic at line i and the goroutine that matters: the
// first, or after a timeout the first that runs a test.
func takeGoPanic(w *window, f *finding, i int) bool {
	const longestMessage = 50
	starts := func(text string) bool { return strings.HasPrefix(text, "goroutine ") }
	stack := w.until(i, starts)
	if !w.has(stack) || stack-i > longestMessage {
		w.take(f, i, i+1)
		return false
	}
	w.take(f, i, stack)
	if strings.Contains(w.text(i), "test timed out") {
		if running := strings.Fields(w.text(i + 2)); len(running) > 0 {
			f.Name = running[0]
		}
		test, _, _ := strings.Cut(f.Name, "/")
		if at := w.until(stack, func(text string) bool {
			return strings.Contains(text, "."+test+"(") || strings.Contains(text, "."+test+".func")
		}); w.has(at) {
			for stack = at; !starts(w.text(stack)); {
				stack--
			}
		}
	}
	end := w.until(stack+1, func(text string) bool {
		return blank(text) || goSpeaker.is(text) || strings.HasPrefix(text, "exit status")
	})
	takeGoStack(w, f, stack, end)
	return true
}

// takeGoStack leaves out the frames, two lines each, that are not in the checkout.
func takeGoStack(w *window, f *finding, from, end int) {
	for i := from; i < end; i++ {
		if !goFrame.is(w.text(i + 1)) {
			w.take(f, i, i+1)
			continue
		}
		frame := finding{hint: f.hint}
		if i++; frame.locate(w.places, goFrame, w.text(i)) {
			w.take(f, i-1, i+1)
		}
		if f.File == "" {
			f.File, f.Line = frame.File, frame.Line
		}
	}
}

const goRaceNeedle = "WARNING: DATA RACE"

func goRaceBorder(text string) bool { return strings.HasPrefix(text, "=====") }

func goRace() *recogniser {
	return &recogniser{
		needles: []string{goRaceNeedle},
		head:    lazy(`^WARNING: (?P<name>DATA RACE)`),
		read: func(w *window, f *finding) bool {
			takeGoStack(w, f, 0, w.until(1, goRaceBorder))
			return true
		},
	}
}

// goCompiler also reads go vet and the linters that print as it does.
func goCompiler() *recogniser {
	return &recogniser{
		head: lazy(`^(?:vet: )?(?P<file>[^\s:][^:]*\.go):(?P<line>\d+):\d+: (?P<name>.+)`),
		read: func(w *window, f *finding) bool {
			if title := w.back(func(text string) bool { return !indented(text) && !strings.Contains(text, ".go:") }); strings.HasPrefix(w.text(title), "# ") {
				f.hint, _, _ = strings.Cut(strings.Trim(w.text(title), "# []"), " ")
			}
			w.take(f, 0, w.while(1, indented))
			return true
		},
	}
}

// goModule is a go.mod or go.work that does not parse.
func goModule() *recogniser {
	return &recogniser{
		needles: []string{"go.mod:", "go.work:"},
		head:    lazy(`^(?P<file>(?:[^\s:][^:]*/)?go\.(?:mod|work)):(?P<line>\d+)(?::\d+)?: (?P<name>.+)`),
		read:    takeHead,
	}
}

package diagnose

import (
	"slices"
	"strings"
)

const (
	goPackageNeedle = "FAIL\t"
	goRaceNeedle    = "WARNING: DATA RACE"
)

var (
	goMessage   = lazy(`^\s+([^\s:]+\.go):(\d+):(?: |$)`)
	goLogLine   = lazy(`(?:^|\s)([^\s:]+\.go):(\d+): `)
	goAssertion = lazy(`(?i)\b(?:want|wanted|expected|mismatch)\b|\.go:\d+:$`)
	goComplaint = lazy(`(?i)\b(?:not|no|never|got|error|fail\w*|unexpected|missing|should|must|timed out)\b|n't\b`)
	goSpeaker   = lazy(`^=== (RUN|CONT|NAME|PAUSE) +(\S*)|^\s*--- [A-Z]+: |^(?:ok|FAIL|PASS)\b`)
	goFrame     = lazy(`^\s+(\S.*\.(?:go|s)):(\d+)(?: \+0x\w+.*)?$`)
	goPanicHead = lazy(`^(?P<name>(?:panic|fatal error): .*)`)
	// goFuzzPanic is a panic that the fuzzer caught, and logs as a message.
	goFuzzPanic = lazy(`^\s+testing\.go:\d+: panic: `)
)

func goTools() []*recogniser {
	return []*recogniser{{
		needles: []string{"--- FAIL: "},
		head:    lazy(`^\s*--- FAIL: (?P<name>\S+)`),
		read:    readGoTest,
	}, {
		needles: []string{"panic: ", "fatal error: "},
		head:    goPanicHead,
		read:    func(w *window, f *finding) bool { return takeGoPanic(w, f, 0) },
	}, {
		needles: []string{goRaceNeedle},
		head:    lazy(`^WARNING: (?P<name>DATA RACE)`),
		read: func(w *window, f *finding) bool {
			takeGoStack(w, f, 0, w.until(1, goRaceBorder))
			return true
		},
	}, { // the compiler, go vet and the linters that print as it does
		head: lazy(`^(?:vet: )?(?P<file>[^\s:][^:]*\.go):(?P<line>\d+):\d+: (?P<name>.+)`),
		read: readGoCompiler,
	}, { // a go.mod or go.work that does not parse
		needles: []string{"go.mod:", "go.work:"},
		head:    lazy(`^(?P<file>(?:[^\s:][^:]*/)?go\.(?:mod|work)):(?P<line>\d+)(?::\d+)?: (?P<name>.+)`),
		read:    oneLine,
	}, { // a test program that ended with no test failing, as after log.Fatal or os.Exit
		needles: []string{goPackageNeedle},
		head:    lazy(`^FAIL\t(?P<name>\S+)\t[\d.]+s$`),
		rank:    summary,
		read:    readGoExit,
	}}
}

// failedGoPackage reads the line that follows a package's failures. It is what
// tells which of several files with one name a test's bare file name means.
func failedGoPackage(text string) (string, bool) {
	rest, ok := strings.CutPrefix(text, goPackageNeedle)
	if !ok {
		return "", false
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(rest, " ", "\t"), "\t")
	return name, true
}

func readGoTest(w *window, f *finding) bool {
	depth := indentOf(w.text(0))
	end := w.while(1, func(text string) bool { return indentOf(text) > depth && !goSpeaker.is(text) })
	if w.text(1) == "got:" { // an example's output is not indented
		end = w.until(1, goSpeaker.is)
	}
	w.take(f, 0, 1)
	takeVerboseOutput(w, f)
	if goFuzzPanic.is(w.text(1)) {
		takeGoStack(w, f, 1, end)
		return true
	}
	w.take(f, 1, end)
	if goPanicHead.is(w.text(end)) {
		f.focus = len(f.lines)
		takeGoPanic(w, f, end)
		return true
	}
	hasFailedSubtest := takeAfterSubtests(w, f, end)
	f.locateGoMessage(w.places)
	// A parent with nothing to say only repeats that its subtests failed.
	return !hasFailedSubtest || f.File != ""
}

// takeAfterSubtests adds what a test said between and after its subtests'
// reports, which start at line i. It reports whether one of them failed.
func takeAfterSubtests(w *window, f *finding, i int) (failed bool) {
	const step = 4
	own := strings.Repeat(" ", indentOf(w.text(0))+step)
	through := f.through
	speaking := false
	for ; strings.HasPrefix(w.text(i), own) || w.has(i) && w.text(i) == ""; i++ {
		text := w.text(i)
		failed = failed || strings.Contains(text, "--- FAIL: "+f.Name)
		if indentOf(text) == len(own) {
			speaking = goMessage.is(text)
		}
		if speaking {
			w.take(f, i, i+1)
		}
	}
	f.through = through // the subtests are still to be read
	if failed {
		f.listedAfter = w.number(i - 1)
	}
	return failed
}

// locateGoMessage picks the message that failed the test. Logs and failures look
// alike: the first that compares is a failure, else the last that complains, else the last.
func (f *finding) locateGoMessage(places *placer) {
	complained := false
	for i, l := range f.lines {
		compares, complains := goAssertion.is(l.text), goComplaint.is(l.text)
		if complained && !compares && !complains {
			continue
		}
		if !f.locate(places, goMessage, l.text) {
			continue
		}
		f.focus, complained = i, complains
		if compares {
			return
		}
	}
}

// readGoExit starts the report at the last line that has a place, if one is near.
func readGoExit(w *window, f *finding) bool {
	f.hint = f.Name
	from := 0
	for f.File == "" && from > -maxLeadIn && w.has(from-1) && !goSpeaker.is(w.text(from-1)) {
		from--
		f.locate(w.places, goLogLine, w.text(from))
	}
	w.take(f, from, 1)
	return true
}

// takeVerboseOutput adds what the test said under -v, which comes before its
// verdict and among the output of parallel tests.
func takeVerboseOutput(w *window, f *finding) {
	type span struct{ from, end int }
	var spans []span
	end := 0
	for i := -1; w.has(i); i-- {
		text := w.text(i)
		mayBeSpeaker := strings.HasPrefix(text, "=== ") || strings.Contains(text, "--- ") ||
			strings.HasPrefix(text, goPackageNeedle)
		if !mayBeSpeaker || !goSpeaker.is(text) {
			continue
		}
		m := goSpeaker.match(text)
		if m[2] == f.Name {
			spans = append(spans, span{i + 1, end})
		}
		end = i
		if m[1] == "RUN" && m[2] == f.Name || m[0] == "FAIL" {
			break
		}
	}
	for _, s := range slices.Backward(spans) {
		for i := s.from; i < s.end; i++ {
			// The race detector's report is a finding of its own.
			if strings.HasPrefix(w.text(i+1), goRaceNeedle) {
				i = w.until(i+1, goRaceBorder)
			} else {
				w.take(f, i, i+1)
			}
		}
	}
}

// takeGoPanic adds the panic at line i and the goroutine that matters: the
// first, or after a timeout the first that runs a test.
func takeGoPanic(w *window, f *finding, i int) bool {
	const longestMessage = 50
	startsStack := startsWith("goroutine ")
	stack := w.until(i, startsStack)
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
		call := w.until(stack, func(text string) bool {
			return strings.Contains(text, "."+test+"(") || strings.Contains(text, "."+test+".func")
		})
		if w.has(call) {
			stack = call
			for !startsStack(w.text(stack)) {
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
		var frame finding
		if frame.locate(w.places, goFrame, w.text(i+1)) {
			w.take(f, i, i+2)
		} else {
			w.leaveOut(f, i, i+2)
		}
		if f.File == "" {
			f.File, f.Line = frame.File, frame.Line
		}
		i++
	}
}

func goRaceBorder(text string) bool { return strings.HasPrefix(text, "=====") }

func readGoCompiler(w *window, f *finding) bool {
	title := w.text(w.back(func(text string) bool { return !indented(text) && !strings.Contains(text, ".go:") }))
	if strings.HasPrefix(title, "# ") {
		f.hint, _, _ = strings.Cut(strings.Trim(title, "# []"), " ")
	}
	w.take(f, 0, w.while(1, indented))
	return true
}

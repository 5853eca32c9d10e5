package diagnose

import (
	"slices"
	"strings"
)

var (
	nodeFrame = lazy(`^\s+at \S`)

	jestTitle  = lazy(`^\s*● (?P<name>.+)`)
	jestSuite  = lazy(`^ ?(FAIL|PASS) +(?:\S+ +)*?(\S+\.\w+)(?: \(.*\))?$`)
	babelPlace = lazy(`SyntaxError: ([^:]+): .*\((\d+):\d+\)`)

	vitestTitle = anyOf(
		`^ FAIL  +(?P<name>.+ (?:> .+|\[ .+ \]))$`,
		`^⎯+ (?P<name>Unhandled Rejection|Uncaught Exception|Unhandled Error|Startup Error) ⎯+$`,
	)
	vitestFrame = lazy(`^ ❯ |^\s+at \S`)

	bunResult = lazy(`^(?:\((?:pass|fail|skip|todo)\)|[✓✗»✎]) `)
	bunFile   = lazy(`^(?:::group::)?(\S+\.[cm]?[jt]sx?):$`)
	bunError  = lazy(`^(?:error|\w*Error): `)
)

func javaScriptRunners() []*recogniser {
	return []*recogniser{{
		needles: []string{"● "},
		head:    jestTitle,
		read:    readJest,
	}, {
		needles: []string{"FAIL  ", "⎯ Un", "⎯ Startup"},
		head:    vitestTitle,
		read:    readVitest,
	}, { // Mocha and Cypress
		needles: afterEachDigit(" failing"),
		head:    lazy(`^\s+\d+ failing$`),
		item:    lazy(`^\s{1,4}\d+\) (?P<name>.+)`),
		read:    readMocha,
	}, { // Playwright
		head: lazy(`^  \d+\) (?:\[.+\] › )?\S+:\d+:\d+ › (?P<name>.+?)[ ─]*$`),
		read: shape{end: lazy(`^  \d+ (?:failed|flaky|interrupted)$|^\[\d+/\d+\] |^    Retry #`)}.readUnlessFlaky,
	}, { // node --test, with the spec reporter
		needles: []string{"✖ failing tests:"},
		head:    lazy(`^✖ failing tests:$`),
		item:    lazy(`^test at \S`),
		read:    shape{name: lazy(`^✖ (.+?)(?: \([\d.]+ms\))?$`), end: lazy(`^[^\s✖]`)}.read,
	}, { // deno test
		needles: []string{"=> ./", "=> ../", "=> http", "=> ext:", "(uncaught error)"},
		head:    lazy(`^(?P<name>\S.*?) (?:=> \S+:\d+:\d+|\(uncaught error\))$`),
		read:    shape{next: lazy(`^error: `), end: lazy(`^ FAILURES$`)}.read,
	}, {
		needles: []string{"(fail) ", "✗ "},
		head:    lazy(`^(?:\(fail\)|✗) (?P<name>.+?)(?: \[[\d.]+m?s\])?$`),
		read:    readBun,
	}, { // Bun, for a file that does not load
		needles: []string{"# Unhandled error between tests"},
		head:    lazy(`^# (?P<name>Unhandled error between tests)$`),
		read: func(w *window, f *finding) bool {
			w.takeStack(f, 0, w.until(2, startsWith("-----")), nodeFrame)
			f.locateBunFile(w)
			return true
		},
	}, { // AVA, which lists the failures and then reports on each under its name
		needles: []string{"✘ [fail]: "},
		head:    lazy(`^  ✘ \[fail\]: (?P<name>.+)`),
		read:    readAVA,
	}}
}

func readJest(w *window, f *finding) bool {
	// The bullet also stands before console output, and in other tools' lists.
	suite := jestSuite.match(w.text(w.back(jestSuite.is)))
	if f.Name == "Console" || suite == nil || suite[1] != "FAIL" {
		return false
	}
	end := w.until(1, func(text string) bool {
		return !indentedOrBlank(text) || jestTitle.is(text) || jestSuite.is(text)
	})
	w.takeStack(f, 0, end, nodeFrame)
	// A file that does not compile is named outside the stack, and after a page of advice.
	for i, l := range f.lines {
		if f.locate(w.places, babelPlace, l.text) {
			f.focus = i
		}
	}
	f.locateFirst(w.places)
	if f.File == "" {
		f.File = suite[2]
	}
	return true
}

func readVitest(w *window, f *finding) bool {
	// Tests that fail alike are listed together, over one report.
	report := w.while(1, vitestTitle.is)
	w.take(f, 0, 1)
	w.takeStack(f, report, w.until(report, startsWith("⎯⎯")), vitestFrame)
	f.locateFirst(w.places) // a file that does not compile has no stack
	if report > 1 {
		f.through = f.lines[0].number
	}
	return true
}

// readMocha joins the name, which has a line for each suite and ends with a colon.
func readMocha(w *window, f *finding) bool {
	const deepest = 12
	for i := 1; i < deepest && !strings.HasSuffix(f.Name, ":") && indented(w.text(i)); i++ {
		f.Name += " " + strings.TrimSpace(w.text(i))
	}
	f.Name = strings.TrimSuffix(f.Name, ":")
	// A message's own lines are not indented, so the report ends with its stack.
	end := shape{}.endIn(w)
	stack := w.until(1, nodeFrame.is)
	if stack < end {
		end = min(end, w.while(stack, indentedOrBlank))
	}
	w.takeStack(f, 0, end, nodeFrame)
	f.locateFirst(w.places)
	for _, l := range f.lines {
		if m := mochaTimeout.match(l.text); m != nil && f.File == "" {
			f.File = m[1]
		}
	}
	return true
}

// mochaTimeout has the test's file, and no line.
var mochaTimeout = lazy(`Timeout of \d+ms exceeded\..* \((/.+)\)$`)

var playwrightCount = lazy(`^  \d+ (failed|flaky|interrupted|skipped|did not run|passed)\b`)

// readUnlessFlaky is read for Playwright, which also reports on the tests that passed when retried.
func (s shape) readUnlessFlaky(w *window, f *finding) bool {
	_, title, _ := strings.Cut(strings.TrimRight(w.text(0), " ─"), ") ")
	flaky := w.until(1, func(text string) bool { return playwrightCount.is(text) && strings.HasSuffix(text, "flaky") })
	for i := flaky + 1; strings.HasPrefix(w.text(i), "    "); i++ {
		listed := strings.Trim(w.text(i), " ─")
		if title == listed || strings.HasPrefix(title, listed+" › ") {
			return false
		}
	}
	return s.read(w, f)
}

// readBun reads a report that stands above the test's name.
func readBun(w *window, f *finding) bool {
	above := w.back(func(text string) bool {
		return bunResult.is(text) || bunFile.is(text) || strings.HasSuffix(text, " failed:")
	})
	timedOut := strings.HasPrefix(w.text(1), "  ^ ")
	w.take(f, 0, 1)
	w.takeStack(f, above+1, 0, nodeFrame)
	f.focus = slices.IndexFunc(f.lines, func(l line) bool { return bunError.is(l.text) })
	// Without an error, this is the list that ends a long run, or another tool's cross.
	if f.focus < 0 && !timedOut || w.back(bunFile.is) == 0 {
		return false
	}
	f.focus = max(f.focus, 0)
	if timedOut {
		w.take(f, 1, 2)
	}
	f.locateBunFile(w)
	return true
}

// locateBunFile gives a finding without a place the file whose tests were running.
func (f *finding) locateBunFile(w *window) {
	m := bunFile.match(w.text(w.back(bunFile.is)))
	if m != nil && f.File == "" {
		f.File = m[1]
	}
}

func readAVA(w *window, f *finding) bool {
	list := w.until(1, func(text string) bool { return text == "  ─" })
	// The listed name may be followed by the message.
	title := w.until(list, func(text string) bool {
		name := strings.TrimPrefix(text, "  ")
		return name != "" && (f.Name == name || strings.HasPrefix(f.Name, name+" "))
	})
	if !w.has(title) {
		return oneLine(w, f)
	}
	f.Name = w.text(title)
	end := title + 1
	for w.has(end) && w.text(end) != "  ─" && !blank(w.text(end)+w.text(end+1)+w.text(end+2)) {
		end++
	}
	w.takeStack(f, title, end, nodeFrame)
	f.locateFirst(w.places)
	f.through = w.number(0) // the rest of the list is still to be read
	return true
}

package diagnose

import (
	"slices"
	"strings"
)

var (
	pytestTitle = lazy(`^_+ (?P<name>[^_ ].*|_[^ ].*) _+$`)
	// pytestSection knows the titles, since a test's own output may have rules of "=" too.
	pytestSection = lazy(`^=+ (FAILURES|ERRORS|X?PASSES|XFAILURES|test session starts|warnings summary|` +
		`short test summary info|slowest .*durations|tests coverage).* =+$`)
	// pythonFunction names the function of a frame, or the one whose source pytest quotes.
	pythonFunction  = lazy(`(?:^    (?:async )?def |:\d+: in |, line \d+, in )(\w+)`)
	pythonAssertion = lazy(`^(?:E\s+)?AssertionError\b|^E\s+assert `)
	pytestEnd       = lazy(`^(?:={3,} |-{3,} (?:Captured|generated|coverage)|!{3,} )`)
	pytestPlace     = lazy(`^(?:E\s+File "|file )?([^\s:"][^:"]*\.py)(?::|"?, line )(\d+)(?::|$)`)
	pythonFrame     = lazy(`^[\s|]+File "(.+)", line (\d+)`)
	pythonChain     = lazy(`^(?:During handling of the above|The above exception was the direct cause)`)
	unittestRule    = lazy(`^(?:={70}|-{70})$`)
)

func pythonTools() []*recogniser {
	return []*recogniser{{
		needles: []string{" ___", "_ test", "_ Test", "_ ERROR"},
		head:    pytestTitle,
		read:    readPytest,
	}, { // pytest, before any test is collected
		needles: []string{"while loading conftest "},
		head:    lazy(`^(?P<name>\w+ while loading conftest) `),
		read: func(w *window, f *finding) bool {
			w.take(f, 0, w.while(1, func(text string) bool {
				return indented(text) || strings.HasPrefix(text, "E ") || strings.Contains(text, ": in ")
			}))
			f.readTraceback(w.places)
			return true
		},
	}, {
		needles: []string{".py::"},
		head:    lazy(`^(?:FAILED|ERROR) (?P<name>(?P<file>[^\s:]+\.py)::\S+)`),
		rank:    summary,
		read:    readPytestSummary,
	}, { // unittest, Django and nose. The rule is the head because the word ERROR is all over logs.
		needles: []string{strings.Repeat("=", 70)},
		head:    lazy(`^={70}$`),
		read:    readUnittest,
	}, { // doctest
		needles: []string{"iled example:"},
		head:    lazy(`^Failed example:$`),
		rank:    summary,
		read: func(w *window, f *finding) bool {
			_, f.Name, _ = strings.Cut(w.text(-1), ", in ")
			w.take(f, -1, w.until(1, startsWith("*****")))
			f.locateFirst(w.places)
			return true
		},
	}, { // an uncaught exception
		needles: []string{"Traceback (most recent call last)"},
		head:    lazy(`^Traceback \(most recent call last\):`),
		rank:    crash,
		read:    readPythonTraceback,
	}, { // a script that does not parse, for which Python prints no traceback's title
		needles: []string{"SyntaxError: ", "IndentationError: ", "TabError: "},
		head:    lazy(`^(?P<name>(?:Syntax|Indentation|Tab)Error: .+)`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			const quoted = 2 // the line, and a mark under it
			frame := w.back(pythonFrame.is)
			if frame < -1-quoted || !f.locate(w.places, pythonFrame, w.text(frame)) {
				return false
			}
			w.take(f, frame, 1)
			return true
		},
	}, { // formatters that only name the file: Ruff and Black
		needles: []string{"ould reformat"},
		head:    lazy(`^(?P<name>[Ww]ould reformat):? (?P<file>.+)$`),
		rank:    summary,
		read:    inCheckout(oneLine),
	}}
}

func readPytest(w *window, f *finding) bool {
	section := w.text(w.back(pytestSection.is))
	inSection := pytestSection.is(section)
	if inSection && !strings.Contains(section, " FAILURES ") && !strings.Contains(section, " ERRORS ") {
		return false
	}
	w.take(f, 0, w.until(1, func(text string) bool { return pytestTitle.is(text) || pytestEnd.is(text) }))
	f.readTraceback(w.places)
	return f.File != "" || f.focus > 0 || inSection
}

// readTraceback finds the innermost frame of the checkout and the last exception, with which a traceback ends.
// For a failed assertion it passes over a helper such as assert_equal, whose line is the same for every test.
func (f *finding) readTraceback(places *placer) {
	native := false // among the frames of a traceback in Python's own form
	asserted := slices.ContainsFunc(f.lines, func(l line) bool { return pythonAssertion.is(l.text) })
	inHelper := false
	for i, l := range f.lines {
		if m := pythonFunction.match(l.text); m != nil {
			inHelper = asserted && strings.HasPrefix(strings.TrimLeft(m[1], "_"), "assert")
		}
		var frame finding
		found := frame.locate(places, pytestPlace, l.text) || frame.locate(places, pythonFrame, l.text)
		if found && (!inHelper || f.File == "") {
			f.File, f.Line = frame.File, frame.Line
		}
		startsError := i > 0 && strings.HasPrefix(l.text, "E  ") && !strings.HasPrefix(f.lines[i-1].text, "E")
		if startsError || native && !indented(l.text) {
			f.focus = i
		}
		native = pythonFrame.is(l.text) || native && indented(l.text)
	}
}

// readPytestSummary reads all that --tb=no leaves. Before it, --tb=line has a line for each failure, in the same order.
func readPytestSummary(w *window, f *finding) bool {
	w.take(f, 0, 1)
	var places []int
	earlier := 0
	for i := w.back(contains("= FAILURES =")); i < 0; i++ {
		if strings.HasPrefix(w.text(i), "FAILED ") {
			earlier++
		} else if pytestPlace.is(w.text(i)) {
			places = append(places, i)
		}
	}
	if earlier >= len(places) || !strings.HasPrefix(w.text(0), "FAILED ") {
		return true
	}
	own := places[earlier]
	if f.locate(w.places, pytestPlace, w.text(own)) {
		w.take(f, own, own+1)
	}
	return true
}

var unittestTitle = lazy(`^(?:ERROR|FAIL|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: (.+)`)

func readUnittest(w *window, f *finding) bool {
	title := unittestTitle.match(w.text(1))
	if title == nil {
		return false
	}
	f.Name = title[1]
	// A rule follows the title and the first line of the test's docstring.
	body := min(w.until(2, unittestRule.is), 3) + 1
	w.take(f, 1, 2)
	w.leaveOut(f, 0, 1)
	w.leaveOut(f, body-1, body)
	end := w.until(body, func(text string) bool {
		return text == "Stdout:" || text == "Stderr:" || unittestRule.is(text)
	})
	takePythonStack(w, f, body, end)
	f.readTraceback(w.places)
	return true
}

// takePythonStack leaves out the frames, each with the source that it quotes, that are not in the checkout.
func takePythonStack(w *window, f *finding, from, end int) {
	foreign := false
	for i := from; i < end; i++ {
		text := w.text(i)
		if pythonFrame.is(text) {
			foreign = !f.locate(w.places, pythonFrame, text)
		}
		foreign = foreign && indented(text)
		if foreign {
			w.leaveOut(f, i, i+1)
		} else {
			w.take(f, i, i+1)
		}
	}
}

func readPythonTraceback(w *window, f *finding) bool {
	exception := w.while(1, indented)
	takePythonStack(w, f, 0, exception)
	f.Name, f.focus = w.text(exception), len(f.lines)
	f.wraps = pythonChain.is(w.text(-2))
	w.take(f, exception, w.while(exception+1, indented))
	return true
}

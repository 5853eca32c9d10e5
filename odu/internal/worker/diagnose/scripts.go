package diagnose

import "strings"

// scriptRunners knows Ruby, PHP, Elixir and Lua. PHPUnit's list is JUnit's, in jvm.go.
func scriptRunners() []*recogniser {
	return []*recogniser{{ // RSpec and Jasmine
		needles: []string{"ilures:"},
		head:    lazy(`^Failures:$`),
		item:    lazy(`^ {0,2}\d+\) (?P<name>.+)`),
		read:    shape{end: lazy(`^(?:Finished in |\d+ specs?, |Pending:$|Top \d+ slowest)`)}.read,
	}, { // RSpec, outside an example
		needles: []string{"An error occurred "},
		head:    lazy(`^(?P<name>An error occurred (?:while loading|in an? ) ?.+)\.$`),
		read:    shape{end: lazy(`^(?:Finished in |No examples found|Run options)`)}.read,
	}, { // Minitest, and Rails, which does not number the failures
		needles: []string{"Failure:", "Error:"},
		head:    lazy(`^(?:\s+\d+\) )?(?:Failure|Error):$`),
		read:    readMinitest,
	}, { // test-unit
		needles: []string{"Failure:", "Error:"},
		head:    lazy(`^(?:Failure|Error): (?P<name>test.*?\([\w:]+\))`),
		read:    shape{end: lazy(`^=====`)}.read,
	}, { // an uncaught exception in Ruby
		needles: []string{":in `", ":in '"},
		head:    lazy("^[^\\s:][^:]*:\\d+:in [`'][^']*': (?P<name>.+)"),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			const longestMessage = 12
			f.locateAny(w.places, w.text(0))
			stack := w.until(1, anyFrame.is)
			if stack > longestMessage {
				return oneLine(w, f)
			}
			w.takeStack(f, 0, w.while(stack, anyFrame.is), anyFrame)
			return true
		},
	}, { // phpunit --testdox
		needles: []string{" ✘ "},
		head:    lazy(`^ ✘ (?P<name>.+)`),
		read:    shape{next: lazy(`^   [│┐]`), indented: true}.read,
	}, { // PHP
		needles: []string{"Fatal error: ", "Parse error: "},
		head:    lazy(`^(?:PHP )?(?P<name>(?:Fatal|Parse) error: .+?)(?: in /.+(?::| on line )\d+)?$`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			f.locateAny(w.places, w.text(0))
			return shape{end: lazy(`^(?:[^S# ]|$)`)}.read(w, f)
		},
	}, { // ExUnit
		needles: []string{") test ", ") doctest ", ") property ", ": failure on setup_all"},
		head:    lazy(`^\s+\d+\) (?P<name>(?:test|doctest|property) .+ \([\w.]+\)|[\w.]+: failure on setup_all.*)$`),
		read:    shape{indented: true}.read,
	}, { // an exception in Elixir, or an error of its compiler
		needles: []string{"** ("},
		head:    lazy(`^\*\* (?P<name>\([\w.]+\) .+)`),
		rank:    crash,
		read: placed(func(w *window, f *finding) bool {
			f.locateAny(w.places, w.text(0))
			return shape{indented: true}.read(w, f)
		}),
	}, { // an uncaught error in Lua
		needles: []string{"stack traceback:"},
		head:    lazy(`^stack traceback:$`),
		rank:    crash,
		read: func(w *window, f *finding) bool {
			f.Name = w.text(-1)
			w.take(f, -1, w.while(1, indented))
			f.locateFirst(w.places)
			return true
		},
	}, { // Busted
		needles: []string{"ure -> ", "ror -> ", "ure → ", "ror → "},
		head:    lazy(`^(?:Failure|Error) (?:->|→) \S+ @ \d+$`),
		read: func(w *window, f *finding) bool {
			f.Name = w.text(1)
			f.locateAny(w.places, w.text(2)) // the head has where the test starts
			return shape{end: emptyLine}.read(w, f)
		},
	}}
}

var minitestTitle = lazy(`^(\S.*#.+?)(?: \[(.+):(\d+)\])?:$`)

func readMinitest(w *window, f *finding) bool {
	title := minitestTitle.match(w.text(1))
	if title == nil {
		return false
	}
	f.Name = title[1]
	f.locateAt(w.places, w.text(1), strings.TrimPrefix(title[2], w.places.Workspace+"/"), title[3])
	return shape{end: lazy(`^(?:\d+ (?:runs|tests), |(?:bin/)?rails test |Finished in |\s+\d+\) Skipped:)`)}.read(w, f)
}

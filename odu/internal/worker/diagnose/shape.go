package diagnose

import "strings"

// longestReport bounds, in lines, a report whose end does not come.
const longestReport = 2000

// A shape describes a report that runs from its head to an end, which most do.
// Its read method serves as a recogniser's. The place is that of the head, else
// the innermost frame of the checkout, else the first place that the report names.
type shape struct {
	// next, if set, must match the line after the head.
	next pattern
	// end matches the first line after the report, and last its own last line.
	end, last pattern
	// indented ends the report at the first line that is no deeper than the head.
	indented bool
	// name finds the name in the report, if the head has none. title finds it in
	// the nearest line above. Each has one group.
	name, title pattern
	// focus matches the line that states the cause, if that may be far down.
	focus pattern
}

func (s shape) read(w *window, f *finding) bool {
	if s.next != nil && !s.next.is(w.text(1)) {
		return false
	}
	end := s.endIn(w)
	if s.title != nil {
		above := w.back(s.title.is)
		if above < 0 {
			f.Name = s.title.match(w.text(above))[1]
		}
	}
	w.takeStack(f, 0, end, anyFrame)
	for i, l := range f.lines {
		if f.Name == "" && s.name.is(l.text) {
			f.Name = s.name.match(l.text)[1]
		}
		if f.focus == 0 && s.focus.is(l.text) {
			f.focus = i
		}
	}
	f.locateFirst(w.places)
	return true
}

// endIn returns the index of the first line after the report.
func (s shape) endIn(w *window) int {
	depth := indentOf(w.text(0))
	end := 1
	for ; w.has(end) && end < longestReport; end++ {
		text := w.text(end)
		if s.last.is(text) {
			return end + 1
		}
		outdented := s.indented && !blank(text) && indentOf(text) <= depth
		if outdented || s.end.is(text) || w.startsReport(text) || strings.HasPrefix(text, justFailed) {
			break
		}
	}
	return end
}

// oneLine reads a report that is only its head.
func oneLine(w *window, f *finding) bool {
	w.take(f, 0, 1)
	return true
}

// inCheckout makes a reader refuse a head that names no file of the checkout.
func inCheckout(read func(*window, *finding) bool) func(*window, *finding) bool {
	return func(w *window, f *finding) bool { return w.places.knows(f.File) && read(w, f) }
}

// placed makes a reader refuse a report in which it finds no place of the checkout.
func placed(read func(*window, *finding) bool) func(*window, *finding) bool {
	return func(w *window, f *finding) bool { return read(w, f) && w.places.knows(f.File) }
}

var emptyLine = lazy(`^\s*$`)

// anyFrame matches a line of a stack trace that lists the innermost call first.
var anyFrame = anyOf(
	`^\s+at \S`,                               // JavaScript, Java, .NET
	`^\s+[\w$./<>-]+\(\w+\.\w+:\d+\)$`,        // JUnit's console
	`^\s*# \S+:\d+(?::in |$)`,                 // RSpec
	"^\\s+(?:from )?\\S+:\\d+:in [`']",        // Ruby
	`^\s*#\d+ `,                               // PHP, sanitizers, Dart
	`^[\s│]*/[^:]+:\d+$`,                      // PHPUnit
	`^\s+(?:\(.+\) )?\S+\.(?:exs?|erl):\d+: `, // Elixir
	`^==\d+== +(?:at|by) 0x`,                  // Valgrind
	`^in (?:function|call from) `,             // Erlang
	`^\s*\S+\.\w+ \d+:\d+  `,                  // Dart, Sass
)

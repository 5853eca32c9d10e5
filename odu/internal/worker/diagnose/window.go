package diagnose

import (
	"bytes"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// reach is how far before and after its head a report is read, in bytes.
const reach = 256 << 10

// A line is a log line as plain text, without its prefix.
type line struct {
	text   string
	number int64 // 0 when it is not from the log
}

// A window holds one source's lines around a head, which is line 0. Earlier
// lines have negative indexes.
type window struct {
	path   string
	places *placer

	lines  []line
	head   int
	loaded logfile.Position
	source source
	// starts matches the first line of the kind of report that is being read.
	starts pattern
}

// centre makes the line at a position line 0. Heads come in order, so one read
// serves those that are close together.
func (w *window) centre(at logfile.Position, from source) error {
	loaded := w.lines != nil && from == w.source && at.Offset >= w.loaded.Offset && at.Offset <= w.loaded.Offset+reach
	if !loaded {
		start := max(0, at.Offset-reach)
		page, err := logfile.Read(w.path, start, at.Offset-start+2*reach, false, false)
		if err != nil {
			return err
		}
		before := page.Data[:min(int(at.Offset-start), len(page.Data))]
		w.loaded, w.source = at, from
		w.split(page.Data, at.Line-int64(bytes.Count(before, []byte("\n"))))
	}
	w.head, _ = slices.BinarySearchFunc(w.lines, at.Line, func(l line, n int64) int { return int(l.number - n) })
	return nil
}

// loadEnd holds the end of the log, whose last line and size are given, with the first of those lines as line 0.
func (w *window) loadEnd(end logfile.Position) error {
	page, err := logfile.Read(w.path, -crashReach, crashReach, false, false)
	if err != nil {
		return err
	}
	data := bytes.TrimSuffix(page.Data, []byte("\n"))
	w.loaded, w.source, w.head = end, "", 0
	w.split(data, end.Line-int64(bytes.Count(data, []byte("\n"))))
	if page.Offset > 0 {
		w.head = 1 // the first line is only the end of one
	}
	return nil
}

// split keeps the lines of data that are from w's source. The first has the given number.
func (w *window) split(data []byte, number int64) {
	var scratch []byte
	w.lines = w.lines[:0]
	for raw := range bytes.Lines(logfile.StripEscapes(&scratch, data)) {
		text := logfile.Clip(logfile.LastFrame(bytes.TrimSuffix(raw, []byte("\n"))), 0, maxLine)
		label := w.source
		if w.source != "" {
			label, text = splitPrefix(text)
		}
		if label == w.source || number == w.loaded.Line {
			w.lines = append(w.lines, line{strings.TrimRight(text, " "), number})
		}
		number++
	}
}

// startsReport reports whether text starts another report of the kind that is being read.
func (w *window) startsReport(text string) bool { return w.starts.is(text) }

// number returns the number in the log of line i, which the window must have.
func (w *window) number(i int) int64 { return w.lines[w.head+i].number }

func (w *window) has(i int) bool { return w.head+i >= 0 && w.head+i < len(w.lines) }

// text returns line i, or nothing outside the window.
func (w *window) text(i int) string {
	if !w.has(i) {
		return ""
	}
	return w.lines[w.head+i].text
}

// while returns the first index from i on at which ok fails or the window ends.
func (w *window) while(i int, ok func(string) bool) int {
	for w.has(i) && ok(w.text(i)) {
		i++
	}
	return i
}

// until returns the first index from i on at which stop holds or the window ends.
func (w *window) until(i int, stop func(string) bool) int {
	return w.while(i, func(text string) bool { return !stop(text) })
}

// back returns the nearest index before the head at which ok holds, or 0.
func (w *window) back(ok func(string) bool) int {
	for i := -1; w.has(i); i-- {
		if ok(w.text(i)) {
			return i
		}
	}
	return 0
}

// take adds lines from up to end to f's report.
func (w *window) take(f *finding, from, end int) {
	for i := from; i < end && w.has(i); i++ {
		l := w.lines[w.head+i]
		f.through = max(f.through, l.number)
		if !blank(l.text) {
			f.lines = append(f.lines, l)
		}
	}
}

// leaveOut notes that lines from up to end are frames outside the checkout.
func (w *window) leaveOut(f *finding, from, end int) {
	for i := from; i < end && w.has(i); i++ {
		f.through = max(f.through, w.number(i))
		f.foreign = append(f.foreign, w.number(i))
	}
}

// takeStack is take for a report that holds a stack trace, whose lines match
// frame. It leaves out frames outside the checkout, and sets f's place to the
// first frame inside.
func (w *window) takeStack(f *finding, from, end int, frame pattern) {
	for i := from; i < end; i++ {
		var here finding
		if i != 0 && frame.is(w.text(i)) && !here.locateAny(w.places, w.text(i)) {
			w.leaveOut(f, i, i+1)
			continue
		}
		w.take(f, i, i+1)
		if f.File == "" {
			f.File, f.Line = here.File, here.Line
		}
	}
}

package diagnose

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// tailReach is how far back the tail looks for text among progress bars and colour.
const tailReach = 1 << 20

// A tail is the last lines of a log that fit in an excerpt.
type tail struct {
	lines []line
	// cut says that the log has more.
	cut bool
}

// readTail reads the end of a log whose last line has the given number.
func readTail(path string, number int64, places *placer) (tail, error) {
	page, err := logfile.Read(path, -tailReach, tailReach, true, false)
	if err != nil {
		return tail{}, err
	}
	var t tail
	var scratch []byte
	room := MaxExcerpt
	rest := page.Data
	for ; len(rest) > 0; number-- {
		start := logfile.LineStart(rest, len(rest)-1)
		frame := logfile.LastFrame(logfile.StripEscapes(&scratch, bytes.TrimSuffix(rest[start:], []byte("\n"))))
		text := places.relative(bothEnds(frame))
		room -= len(text) + 1
		if room < 0 {
			break
		}
		t.cut = t.cut || len(frame) > maxLine
		rest = rest[:start]
		if len(t.lines) > 0 || !blank(text) {
			t.lines = append(t.lines, line{text, number})
		}
	}
	slices.Reverse(t.lines)
	t.cut = t.cut || page.Offset > 0 || len(rest) > 0
	return t, nil
}

// bothEnds shortens a long line in its middle: output without a newline runs
// into whatever is said next, so the end matters too.
func bothEnds(frame []byte) string {
	if len(frame) <= maxLine {
		return logfile.Text(frame)
	}
	return strings.TrimSuffix(logfile.Clip(frame, 0, maxLine/2), gap) + logfile.Clip(frame, len(frame), maxLine/2)
}

func (t tail) size() int { return len(joinLines(t.lines)) + 1 }

// diagnosis is the answer when no report was recognised.
func (t tail) diagnosis() Diagnosis {
	if len(t.lines) == 0 {
		return Diagnosis{Source: api.FromNothing}
	}
	return Diagnosis{Source: api.FromTail, Excerpt: joinLines(t.lines), Line: t.lines[0].number, Truncated: t.cut}
}

var failedOnLine = lazy("error: [Rr]ecipe `[^`]+` failed on line (\\d+)")

// failedLine returns the line of the justfile that just blames, or 0.
func (t tail) failedLine() int {
	for _, l := range slices.Backward(t.lines) {
		if m := failedOnLine.match(l.text); m != nil {
			number, _ := strconv.Atoi(m[1])
			return number
		}
	}
	return 0
}

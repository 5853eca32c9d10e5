package logfile

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

const (
	// MaxMatches is the most that one page holds.
	MaxMatches = 1000
	// MaxContext is the most lines shown on each side of a match.
	MaxContext = 10
	// MaxText is how many bytes of a line are shown.
	MaxText = 400

	contextReach = 64 << 10 // how far from a match its context may lie
)

// A Query asks for one page of matches.
type Query struct {
	Pattern *Pattern
	// From is the zero Position, or the Next of the page before.
	From Position
	// Context is the number of lines on each side, at most MaxContext.
	Context int
	// Limit is the most matches to return, from 1 to MaxMatches.
	Limit int
	// Bytes, unless 0, ends the page once its text has that size.
	Bytes int
	// Deadline, unless zero, ends the page early, even with no match.
	Deadline time.Time
}

// A Match is one line, as plain text cut to MaxText bytes around the match.
type Match struct {
	Position
	Text          string
	Before, After []string
}

// Found is one page of matches.
type Found struct {
	Matches []Match
	// Bytes is the size of their text, context included.
	Bytes int
	// Next is where to go on, or nil at the end of the log.
	Next *Position
}

// Search returns the lines that match, in order. Lines are matched without
// their escape sequences, and each frame of a progress bar by itself.
func Search(ctx context.Context, path string, q Query) (Found, error) {
	var found Found
	var scratch []byte
	var matched int64 // the last line that did; it may come again as another piece
	for block, err := range Blocks(ctx, path, q.From) {
		if err != nil {
			return Found{}, err
		}
		if !q.Deadline.IsZero() && block.Offset == block.Start.Offset && block.Offset > q.From.Offset && time.Now().After(q.Deadline) {
			found.Next = &block.Start
			break
		}
		text := StripEscapes(&scratch, block.Data)
		for filter := q.Pattern.filter(text); ; {
			start, shown := q.Pattern.firstLine(text, filter)
			if start < 0 {
				break
			}
			var end int
			block, _, end = block.Take(text, start)
			if block.Start.Line != matched {
				if len(found.Matches) >= max(1, min(q.Limit, MaxMatches)) || q.Bytes > 0 && found.Bytes >= q.Bytes {
					found.Next = &block.Start
					return found, nil
				}
				matched = block.Start.Line
				m := Match{Position: block.Start, Text: shown}
				if err := m.addContext(path, block.Next().Offset, min(q.Context, MaxContext)); err != nil {
					return Found{}, err
				}
				found.Matches = append(found.Matches, m)
				for _, line := range slices.Concat(m.Before, []string{m.Text}, m.After) {
					found.Bytes += len(line)
				}
			}
			block, text = block.Next(), text[end:]
		}
	}
	return found, nil
}

// firstLine returns the index of the first line of text that matches and how
// to show it, or -1.
func (p *Pattern) firstLine(text []byte, filter *literal.Set) (start int, shown string) {
	for end := 0; end < len(text); start = end {
		if filter != nil {
			i, _ := filter.Index(text[start:])
			if i < 0 {
				break
			}
			start += LineStart(text[start:], i)
		}
		end = lineEnd(text, start)
		for line := bytes.TrimSuffix(text[start:end], newline); ; {
			line = bytes.TrimRight(line, "\r")
			frame := LastFrame(line)
			if at := p.re.FindIndex(frame); at != nil {
				return start, Clip(frame, at[0], MaxText)
			}
			if line = line[:len(line)-len(frame)]; len(line) == 0 {
				break
			}
		}
	}
	return -1, ""
}

// addContext reads n lines on each side of the match, whose line ends at end.
func (m *Match) addContext(path string, end int64, n int) error {
	if n <= 0 {
		return nil
	}
	from := max(0, m.Offset-contextReach)
	before, err := Read(path, from, m.Offset-from, false, false)
	if err != nil {
		return err
	}
	after, err := Read(path, end-1, contextReach, false, false)
	if err != nil {
		return err
	}
	var scratch []byte
	show := func(line []byte) string {
		return Clip(LastFrame(StripEscapes(&scratch, bytes.TrimSuffix(line, newline))), 0, MaxText)
	}
	for data := before.Data; len(data) > 0 && len(m.Before) < n; {
		i := LineStart(data, len(data)-1)
		if i == 0 && from > 0 {
			break
		}
		m.Before, data = append(m.Before, show(data[i:])), data[:i]
	}
	slices.Reverse(m.Before)
	for line := range bytes.Lines(after.Data[lineEnd(after.Data, 0):]) {
		if m.After = append(m.After, show(line)); len(m.After) == n {
			break
		}
	}
	return nil
}

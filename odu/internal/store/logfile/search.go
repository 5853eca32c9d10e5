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
	var lastMatched int64 // a very long line comes in pieces, and matches only once
	for block, err := range Blocks(ctx, path, q.From) {
		if err != nil {
			return Found{}, err
		}
		if q.isLate(block) {
			found.Next = &block.Start
			break
		}
		text := StripEscapes(&scratch, block.Data)
		filter := q.Pattern.filter(text)
		for {
			start, shown := q.Pattern.firstLine(text, filter)
			if start < 0 {
				break
			}
			rest, _, end := block.Take(text, start)
			block, text = rest.Next(), text[end:]
			if rest.Start.Line == lastMatched {
				continue
			}
			if q.isFull(found) {
				found.Next = &rest.Start
				return found, nil
			}
			lastMatched = rest.Start.Line
			m := Match{Position: rest.Start, Text: shown}
			if err := m.addContext(path, block.Offset, min(q.Context, MaxContext)); err != nil {
				return Found{}, err
			}
			found.add(m)
		}
	}
	return found, nil
}

// isLate reports whether the page should end before block. It ends only at a
// line's start, and only after some progress.
func (q Query) isLate(block Block) bool {
	canEnd := block.Offset == block.Start.Offset && block.Offset > q.From.Offset
	return canEnd && !q.Deadline.IsZero() && time.Now().After(q.Deadline)
}

func (q Query) isFull(found Found) bool {
	return len(found.Matches) >= max(1, min(q.Limit, MaxMatches)) || q.Bytes > 0 && found.Bytes >= q.Bytes
}

func (f *Found) add(m Match) {
	f.Matches = append(f.Matches, m)
	for _, line := range slices.Concat(m.Before, []string{m.Text}, m.After) {
		f.Bytes += len(line)
	}
}

// firstLine returns the index of the first line of text that matches and how
// to show it, or -1.
func (p *Pattern) firstLine(text []byte, filter *literal.Set) (start int, shown string) {
	for start < len(text) {
		if filter != nil {
			i, _ := filter.Index(text[start:])
			if i < 0 {
				break
			}
			start += LineStart(text[start:], i)
		}
		end := lineEnd(text, start)
		if shown, ok := p.matchFrames(bytes.TrimSuffix(text[start:end], newline)); ok {
			return start, shown
		}
		start = end
	}
	return -1, ""
}

// matchFrames tries each frame of a line that redraws itself, the last first.
func (p *Pattern) matchFrames(line []byte) (shown string, ok bool) {
	for {
		line = bytes.TrimRight(line, "\r")
		frame := LastFrame(line)
		if at := p.re.FindIndex(frame); at != nil {
			return Clip(frame, at[0], MaxText), true
		}
		line = line[:len(line)-len(frame)]
		if len(line) == 0 {
			return "", false
		}
	}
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
		m.Before = append(m.Before, show(data[i:]))
		data = data[:i]
	}
	slices.Reverse(m.Before)
	for line := range bytes.Lines(after.Data[lineEnd(after.Data, 0):]) {
		m.After = append(m.After, show(line))
		if len(m.After) == n {
			break
		}
	}
	return nil
}

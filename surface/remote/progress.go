package remote

import (
	"strings"
	"sync"
	"unicode"
)

const (
	maxLine   = 1000
	keptLines = 30
	toldLines = 3
)

// progress is a connection's phase and the end of its command's stderr.
type progress struct {
	report func(Event)

	mu      sync.Mutex
	phase   Phase
	partial []byte
	lines   []string
}

func (p *progress) enter(phase Phase) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.phase = phase
	if p.report != nil {
		p.report(Event{Phase: phase})
	}
}

func (p *progress) current() Phase {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.phase
}

// Write takes stderr.
func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range text {
		if b != '\n' {
			if len(p.partial) < maxLine {
				p.partial = append(p.partial, b)
			}
			continue
		}
		line := p.keep(string(p.partial))
		if line != "" && p.report != nil {
			p.report(Event{Phase: p.phase, Line: line})
		}
		p.partial = p.partial[:0]
	}
	return len(text), nil
}

func (p *progress) flush() { _, _ = p.Write([]byte("\n")) } // never fails

// remember keeps a line of stdout's chatter, which may turn out to be the explanation.
func (p *progress) remember(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keep(line[:min(len(line), maxLine)])
}

// keep drops control characters, since the line is bound for somebody's terminal.
func (p *progress) keep(line string) string {
	line = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line))
	if line != "" {
		p.lines = append(p.lines[max(0, len(p.lines)-keptLines+1):], line)
	}
	return line
}

func (p *progress) all() string { return p.tail(keptLines) }

// lastWords is the end of an error message: "" or a colon and the last lines.
func (p *progress) lastWords() string {
	if words := p.tail(toldLines); words != "" {
		return ": " + words
	}
	return ""
}

func (p *progress) tail(n int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines[max(0, len(p.lines)-n):], " / ")
}

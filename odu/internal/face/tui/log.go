package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
)

const (
	// readGap batches a flood of output into a few screens a second.
	readGap    = 80 * time.Millisecond
	maxMatches = 10_000
)

type pageMsg struct {
	api.LogPage
	in    api.LogInput
	asked int
	err   error
}

// showSelected opens the selected node's log: at the diagnosis if it has one,
// else at the end.
func (m *model) showSelected() tea.Cmd {
	n, _ := m.selected()
	p := &m.pane
	diagnosed := n.Failure != nil && n.Failure.ExcerptSource == api.FromReporter && n.Failure.ExcerptLine > 0
	if n.StartedAt == nil && !n.Status.Red() {
		n.LogKey = ""
	}
	// Whoever was following the log when the recipe failed wants the cause next.
	justFailed := diagnosed && !p.diagnosed && p.follow
	if n.LogKey == p.key && !justFailed {
		return nil
	}
	if p.stop != nil {
		p.stop()
	}
	*p = pane{key: n.LogKey, width: p.width, height: p.height, asked: p.asked + 1, follow: !diagnosed}
	p.diagnosed = diagnosed
	m.search.matches = nil
	switch {
	case p.key == "":
		return nil
	case diagnosed:
		return m.read(api.LogInput{Line: n.Failure.ExcerptLine, Limit: 1})
	}
	return m.read(api.LogInput{Offset: -window})
}

// read replaces the read in flight.
func (m *model) read(in api.LogInput) tea.Cmd {
	p := &m.pane
	if p.key == "" {
		return nil
	}
	if p.stop != nil {
		p.stop()
	}
	ctx, stop := context.WithCancel(m.ctx)
	p.stop = stop
	p.asked++
	asked := p.asked
	in.Key, in.Base64 = p.key, true
	if in.Limit == 0 {
		in.Limit = window
	}
	return func() tea.Msg {
		defer stop()
		if in.WaitMs > 0 {
			time.Sleep(readGap)
		}
		page, err := client.ReadLog(ctx, m.Client, in)
		return pageMsg{page, in, asked, err}
	}
}

func (m *model) onPage(msg pageMsg) tea.Cmd {
	p, more := &m.pane, msg.in.WaitMs > 0
	switch {
	case msg.asked != p.asked:
		return nil
	case msg.err != nil:
		m.notice = complaint(msg.err)
		return nil
	case msg.in.Line > 0:
		return m.around(msg.Offset)
	case more && p.follow && !msg.EOF: // the recipe writes faster than anyone reads
		return m.read(api.LogInput{Offset: -window})
	}
	p.take(msg.LogPage, more)
	if p.open && (p.follow || msg.EOF && len(p.data) <= window) {
		return m.read(api.LogInput{Offset: p.end(), WaitMs: api.DefaultDeadlineMs})
	}
	return nil
}

// around shows the line at an offset at the top, and reads what is on both sides.
func (m *model) around(offset int64) tea.Cmd {
	m.pane.follow, m.pane.top = false, offset
	return m.read(api.LogInput{Offset: max(offset-window/2, 0)})
}

func (m *model) jump(offset int64) tea.Cmd {
	m.auto = false
	return m.around(offset)
}

func (m *model) tail() tea.Cmd {
	m.pane.follow = true
	return m.read(api.LogInput{Offset: -window})
}

func (m *model) scroll(rows int) tea.Cmd {
	p := &m.pane
	m.auto = false
	switch {
	case !p.scroll(rows):
	case rows < 0 && p.start > 0:
		return m.around(p.top)
	case rows > 0 && p.end() >= p.size:
		return m.tail()
	case rows > 0: // far enough to get past a line longer than the window
		return m.around(max(p.top, p.end()-window/4))
	}
	return nil
}

// search is a search for plain text, in any case, through the whole stored log.
type search struct {
	typing  bool
	query   string
	pattern *regexp.Regexp
	// matches are the offsets of the lines, and at is the one shown.
	matches []int64
	at      int
}

type matchesMsg struct {
	key     string
	pattern *regexp.Regexp
	offsets []int64
	err     error
}

func (m *model) find() tea.Cmd {
	s := &m.search
	if s.query == "" || m.pane.key == "" {
		return nil
	}
	var err error
	s.pattern, err = regexp.Compile("(?i)" + regexp.QuoteMeta(s.query))
	if err != nil {
		m.notice = complaint(err)
		return nil
	}
	m.notice = "searching"
	found := matchesMsg{key: m.pane.key, pattern: s.pattern}
	return func() tea.Msg {
		in := api.SearchInput{Key: found.key, Pattern: found.pattern.String(), Limit: 1000}
		for len(found.offsets) < maxMatches {
			var page api.Matches
			page, found.err = client.Call(m.ctx, m.Client, api.LogSearch, in)
			for _, match := range page.Matches {
				found.offsets = append(found.offsets, match.Offset)
			}
			if page.Next == nil {
				break
			}
			in.After = *page.Next
		}
		return found
	}
}

func (m *model) onMatches(msg matchesMsg) tea.Cmd {
	s := &m.search
	switch {
	case msg.key != m.pane.key || msg.pattern != s.pattern:
	case msg.err != nil:
		m.notice = complaint(msg.err)
	case len(msg.offsets) == 0:
		m.notice = fmt.Sprintf("no match for %q", s.query)
	default:
		s.matches, s.at = msg.offsets, 0
		if !m.pane.follow {
			s.at, _ = slices.BinarySearch(s.matches, m.pane.top)
		}
		return m.nextMatch(0)
	}
	return nil
}

func (m *model) nextMatch(step int) tea.Cmd {
	s := &m.search
	if len(s.matches) == 0 {
		return m.find()
	}
	s.at = (s.at + step + len(s.matches)) % len(s.matches)
	m.notice = fmt.Sprintf("%q: match %d of %d", s.query, s.at+1, len(s.matches))
	if len(s.matches) >= maxMatches {
		m.notice += " or more"
	}
	return m.jump(s.matches[s.at])
}

package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

const (
	// headerRows are the title and the progress bar.
	headerRows = 2
	// otherRows are the log's title, the notice and the keys.
	otherRows = 3
)

// layout is how many rows the two large parts get.
type layout struct{ matrix, log int }

func (m *model) layout() layout {
	room := m.height - headerRows - otherRows
	grid := min(headRows+len(m.matrix.names), max(room/2+1, headRows+1))
	return layout{grid, max(room-grid, 1)}
}

func (m *model) View() tea.View {
	v, rows := m.Run, m.layout()
	lines := []string{m.title(), bar(m.last.progress(v.Nodes), m.width)}
	lines = append(lines, m.matrix.render(v, m.last, m.width, rows.matrix)...)
	lines = append(lines, m.logTitle())
	log := m.logRows()
	lines = append(lines, log[:min(len(log), rows.log)]...)
	for len(lines) < m.height-2 {
		lines = append(lines, "")
	}
	lines = append(lines, m.noticeLine(), m.keysLine())
	lines = lines[:max(min(len(lines), m.height), 0)]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen, view.MouseMode = true, tea.MouseModeCellMotion
	return view
}

// spread puts left and right at the ends of a line. Left gives way.
func spread(left, right string, width int) string {
	return fit(left, width-ansi.StringWidth(right)-1) + " " + right
}

func (m *model) title() string {
	v := m.Run
	result := v.Result()
	word, style := text.Standing(v.Run, result)
	// After a save, the verdict on the screen is of the files as they were.
	if m.refused != "" {
		word, style = "not checked", text.Red
	} else if m.Checks != nil && m.following != v.Run.RunID {
		word, style = "starting", text.Cyan
	}
	right := style.Of(word) + " " + text.Duration(text.Elapsed(v.Run))
	if m.last.whole > 0 && !v.Done {
		right += text.Dim.Of(" of ~" + text.Duration(m.last.whole))
	}
	c := result.Counts
	right += fmt.Sprintf("  %d/%d", c.Total-c.Pending-c.Running, c.Total)
	if red := c.Red(); red > 0 {
		right += "  " + text.Red.Of(fmt.Sprintf("✗ %d", red))
	}
	place := text.Inline(text.Join(" · ", v.Run.Repo, v.Run.Branch))
	return spread(text.Bold.Of(text.Title(v.Run))+"  "+text.Dim.Of(place), right, m.width)
}

func (m *model) logTitle() string {
	n, _ := m.selected()
	p := &m.pane
	var attempt, position string
	if n.Attempt.Attempt > 1 {
		attempt = fmt.Sprintf("attempt %d", n.Attempt.Attempt)
	}
	switch {
	case !p.loaded:
	case p.follow && p.open:
		position = "following"
	case p.follow:
		position = "end"
	default:
		position = fmt.Sprintf("paused at %d%%", p.top*100/max(p.size, 1))
	}
	if p.cut {
		position += ", incomplete log"
	}
	if position != "" {
		position = " " + position + " "
	}
	reuse := n.RanBecause
	if n.ReusedFrom != nil {
		reuse = text.Reused(*n.ReusedFrom)
	}
	standing := text.Join(" · ", string(n.Status), text.Ending(n.Attempt), text.Stall(n.Stall, n.UsualMs))
	if f := n.Failure; f != nil && f.History != nil && f.History.Kind != api.HistoryUnknown {
		standing += " · " + string(f.History.Kind)
	}
	facts := text.Join(" · ", text.NodeName(m.Run.Run, m.matrix.selected()), standing, attempt, n.Host, reuse)
	left := " " + text.Inline(facts) + " "
	left = ansi.Truncate(left, max(m.width-len(position)-4, 0), "… ")
	rule := strings.Repeat("─", max(m.width-ansi.StringWidth(left+position)-4, 0))
	return text.Dim.Of("──") + text.Bold.Of(left) + text.Dim.Of(rule+position+"──")
}

func (m *model) logRows() []string {
	v := m.Run
	n, ok := m.selected()
	var note string
	switch {
	case m.help:
		return strings.Split(keyHelp+m.quitMeans(), "\n")
	case m.refused != "":
		var rows []string
		for line := range strings.Lines(ansi.Wrap(ansi.Strip(m.refused), m.width, "")) {
			rows = append(rows, text.Inline(strings.TrimRight(line, "\n")))
		}
		return rows
	case len(m.pane.lines) > 0:
		return m.pane.render(m.search.pattern)
	case !ok && len(v.Nodes) > 0:
		note = "This recipe does not run on this platform."
	case n.Status == api.Pending && n.ReadyAt != 0:
		note = "Waiting for a free job or a lock."
	case n.Status == api.Pending || n.Status == api.Skipped:
		var needs []string
		for _, id := range n.Needs {
			if need, _ := v.Node(id); !need.Status.Passed() {
				name, _ := api.SplitNodeID(id)
				needs = append(needs, fmt.Sprintf("%s (%s)", name, need.Status))
			}
		}
		if len(needs) > 0 {
			note = "Needs " + strings.Join(needs, ", ") + "."
		}
	case m.pane.open:
		note = "No output yet."
	case m.pane.loaded:
		note = "No output."
	}
	return []string{text.Dim.Of(text.Inline(note))}
}

func (m *model) noticeLine() string {
	debt := m.Run.Debt
	switch {
	case m.search.typing:
		return "/" + text.Inline(m.search.query) + text.Reverse.Of(" ")
	case len(debt) == 0:
		return m.notice
	}
	owed := text.Count(len(debt), "GitHub status", "GitHub statuses") + " owed"
	if m.notice == "" {
		return text.Yellow.Of(owed + ": " + text.Inline(debt[0].LastError))
	}
	return spread(m.notice, text.Yellow.Of(owed), m.width)
}

func (m *model) quitMeans() string {
	if m.Checks != nil {
		return "stop watching"
	}
	if m.Owner {
		return "cancel the run"
	}
	return "leave"
}

func (m *model) keysLine() string {
	if m.search.typing {
		return text.Dim.Of("Enter search the whole log  Esc give up")
	}
	keys := "r rerun  c cancel  f follow  / search  ? keys  "
	if m.Owner {
		keys += "d detach  "
	}
	return text.Dim.Of(keys + "q " + m.quitMeans())
}

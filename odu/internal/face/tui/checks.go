package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// nextCheck waits for what comes of the next save.
func (m *model) nextCheck() tea.Cmd {
	if m.Checks == nil {
		return nil
	}
	return func() tea.Msg {
		select {
		case check, open := <-m.Checks:
			if open {
				return check
			}
			return tea.Quit()
		case <-m.ctx.Done():
			return nil
		}
	}
}

// onCheck moves the dashboard on to a new run, or says why there is none.
func (m *model) onCheck(check client.Check) tea.Cmd {
	m.notice, m.refused = text.Saved(check.Saved), ""
	if check.Refusal != nil {
		m.refused = check.Refusal.Message
		return m.nextCheck()
	}
	m.Owner, m.auto = !check.Joined, true
	run := m.Run.Run
	return tea.Batch(m.follow(check.RunID), m.nextCheck(), func() tea.Msg { return readLastRun(m.ctx, m.Client, run) })
}

// leaveSetup moves the selection to the last recipe, if a run ended too soon for it to move by itself.
func (m *model) leaveSetup() {
	n, _ := m.selected()
	if m.Run.Done && n.Kind == api.SetupNode && n.Status.Passed() {
		m.matrix.move(len(m.matrix.names)-1, m.matrix.column)
	}
}

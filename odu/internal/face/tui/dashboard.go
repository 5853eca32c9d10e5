// Package tui is the terminal dashboard: a run's recipes by platform above the
// log of one of them. It reaches runs only through package api.
package tui

import (
	"context"
	"io"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/surface"
)

// Options says what to show, and where.
type Options struct {
	Client *surface.Client
	// Run is the run so far. The dashboard keeps it current until Run returns.
	Run *client.View
	// Owner says that quitting will cancel the run.
	Owner bool
	// Checks, if set, brings the runs to show next. The dashboard then stays open until it is closed.
	Checks <-chan client.Check
	In     io.Reader
	Out    io.Writer
	Env    []string
}

// Ending says why the dashboard closed.
type Ending int

// Quit is q, Ctrl-C, Ctrl-D or the end of the context. Detached leaves the run going.
const (
	Finished Ending = iota
	Quit
	Detached
)

// Run shows the dashboard until the run ends or the user leaves, and restores the screen.
func Run(ctx context.Context, o Options) (Ending, error) {
	inner, stop := context.WithCancel(ctx)
	defer stop()
	m := &model{Options: o, ctx: inner, auto: true, ending: Quit}
	p := tea.NewProgram(m, tea.WithInput(o.In), tea.WithOutput(o.Out), tea.WithEnvironment(o.Env),
		tea.WithColorProfile(colorprofile.Env(o.Env)), tea.WithoutSignalHandler(), tea.WithFPS(30))
	m.send = p.Send
	context.AfterFunc(inner, p.Quit)
	if _, err := p.Run(); err != nil {
		return Quit, err
	}
	return m.ending, m.err
}

type model struct {
	Options
	ctx  context.Context
	send func(tea.Msg)

	width, height int
	matrix        matrix
	pane          pane
	search        search
	last          lastRun
	// auto moves the selection to what matters, until the user moves it.
	auto bool
	help bool
	// notice is the latest event, or the answer to the latest key.
	notice string
	// retries counts those not yet answered: one may turn out to be a new run.
	retries int
	// following is the run whose frames count, and ticking says that the clocks are moving.
	following string
	ticking   bool
	// refused says why the latest save could not be checked.
	refused string

	ending Ending
	err    error
}

type (
	frameMsg struct {
		runID string
		frame api.NodesFrame
		err   error
	}
	retriedMsg struct {
		api.Retried
		err error
	}
	noticeMsg string
	tickMsg   struct{}
)

func (m *model) Init() tea.Cmd {
	run := m.Run.Run
	return tea.Batch(m.follow(run.RunID), m.nextCheck(), func() tea.Msg { return readLastRun(m.ctx, m.Client, run) })
}

// tick moves the clocks on, for as long as the run goes on.
func (m *model) tick() tea.Cmd {
	if m.ticking || m.Run.Done {
		return nil
	}
	m.ticking = true
	return tea.Tick(200*time.Millisecond, func(time.Time) tea.Msg { return tickMsg{} })
}

func (m *model) follow(runID string) tea.Cmd {
	m.following = runID
	return func() tea.Msg {
		for frame, err := range client.Frames(m.ctx, m.Client, runID) {
			m.send(frameMsg{runID, frame, err})
		}
		return nil
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.update(msg)
	m.pane.resize(m.width, m.layout().log)
	return m, tea.Batch(cmd, m.showSelected(), m.tick())
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tickMsg:
		m.ticking = false
	case client.Check:
		return m.onCheck(msg)
	case lastRun:
		m.last = msg
	case noticeMsg:
		m.notice = string(msg)
	case frameMsg:
		return m.onFrame(msg)
	case retriedMsg:
		return m.onRetried(msg)
	case pageMsg:
		return m.onPage(msg)
	case matchesMsg:
		return m.onMatches(msg)
	case tea.KeyPressMsg:
		return m.onKey(msg)
	case tea.PasteMsg:
		if m.search.typing {
			m.search.query += text.Inline(msg.Content)
		}
	case tea.MouseWheelMsg:
		return m.onWheel(msg.Mouse())
	case tea.MouseClickMsg:
		if m.matrix.click(msg.X, msg.Y-headerRows, m.width, m.layout().matrix) {
			m.auto = false
		}
	}
	return nil
}

func (m *model) onFrame(msg frameMsg) tea.Cmd {
	if msg.runID != m.following {
		return nil
	}
	if msg.err != nil {
		if m.ctx.Err() == nil {
			m.err = msg.err
		}
		return tea.Quit
	}
	v := m.Run
	for _, n := range msg.frame.Nodes {
		if old, _ := v.Node(n.ID); n.Status.Red() && old.Status != n.Status {
			name := text.Inline(text.NodeName(msg.frame.Run, n.ID))
			m.notice = text.Red.Of(text.Join(", ", name+" "+string(n.Status), text.Ending(n.Attempt), where(n.Failure)))
		}
	}
	v.Apply(msg.frame)
	m.matrix.build(v, msg.frame.Kind == api.Snapshot)
	if m.auto {
		m.matrix.selectWhatMatters(v)
		m.leaveSetup()
	}
	return m.quitIfDone()
}

// where words the first place of a failure, or is "".
func where(f *api.Failure) string {
	if f == nil || text.FirstPlace(*f) == "" {
		return ""
	}
	return "at " + text.FirstPlace(*f)
}

func (m *model) quitIfDone() tea.Cmd {
	if !m.Run.Done || m.retries > 0 || m.Checks != nil {
		return nil
	}
	m.ending = Finished
	return tea.Quit
}

func (m *model) rerun() tea.Cmd {
	n, ok := m.selected()
	if !ok {
		return nil
	}
	in := api.RetryInput{RunID: m.Run.Run.RunID, Request: client.NewRequest(""), Selectors: []string{n.ID}}
	m.retries++
	m.notice = "rerunning " + text.Inline(text.NodeName(m.Run.Run, n.ID))
	return func() tea.Msg {
		out, err := client.Call(m.ctx, m.Client, api.RunRetry, in)
		return retriedMsg{out, err}
	}
}

func (m *model) onRetried(msg retriedMsg) tea.Cmd {
	m.retries--
	switch v := m.Run; {
	case msg.err != nil:
		m.notice = complaint(msg.err)
	case msg.Mode == api.RetryRelaunched || v.Done:
		v.Combined, v.Done = v.Combined || msg.Mode == api.RetryRelaunched, false
		return m.follow(msg.EffectiveRun)
	case msg.CheckoutChanged:
		m.notice = text.Yellow.Of("rerunning the content of this run, without your later edits")
	}
	return m.quitIfDone()
}

// cancel stops the selected node, or its platform's whole lane.
func (m *model) cancel(lane bool) tea.Cmd {
	n, ok := m.selected()
	if !ok {
		return nil
	}
	target, runID := n.ID, m.Run.Run.RunID
	if _, platform := api.SplitNodeID(n.ID); lane {
		target = "@" + platform
	}
	name := text.Inline(target)
	if !lane {
		name = text.Inline(text.NodeName(m.Run.Run, target))
	}
	m.notice = "cancelling " + name
	return func() tea.Msg {
		out, err := client.Cancel(m.ctx, m.Client, runID, target, client.NewRequest(""))
		switch {
		case err != nil:
			return noticeMsg(complaint(err))
		case out.Effective == api.Nothing:
			return noticeMsg(name + " has already ended")
		}
		return noticeMsg("cancelled " + name)
	}
}

func (m *model) selected() (api.Node, bool) { return m.Run.Node(m.matrix.selected()) }

func complaint(err error) string { return text.Red.Of(text.Inline(err.Error())) }

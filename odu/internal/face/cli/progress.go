package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/legacy"
)

// heartbeat is the longest silence, so that an outer CI sees signs of life.
const heartbeat = time.Minute

// progress prints a line for each transition of each node.
type progress struct {
	prose io.Writer
	// data, if set, takes the transitions as JSON.
	data io.Writer
	url  string
	// replay also prints what happened before the first frame.
	replay bool

	mu      sync.Mutex
	timer   *time.Timer
	run     api.Row
	printed map[string]api.Attempt
	queues  map[string]int
}

// transition is an attempt as it stood at a time.
type transition struct {
	at      int64
	node    string
	attempt api.Attempt
	failure *api.Failure
}

func (p *progress) print(frame api.NodesFrame) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var prose, data bytes.Buffer
	p.run = frame.Run
	if p.printed == nil {
		p.printed, p.queues = map[string]api.Attempt{}, map[string]int{}
		fmt.Fprintln(&prose, text.Join("  ", text.Bold.Of(text.Title(p.run))+onThisMachine(p.run.HostsSource), p.url))
	}
	stalls := p.newStalls(frame.Nodes)
	for _, t := range p.transitions(frame.Nodes) {
		if p.data == nil || t.failure != nil {
			prose.WriteString(nodeLine(t.node, t.attempt) + "\n")
		}
		if t.failure != nil {
			prose.WriteString(excerpt(*t.failure, math.MaxInt))
		}
		if p.data != nil {
			if err := p.writeJSON(&data, t); err != nil {
				return err
			}
		}
	}
	prose.WriteString(stalls)
	for _, lane := range frame.Lanes {
		if lane.Phase == api.LaneQueued && lane.Position > 0 && lane.Position != p.queues[lane.Setup] {
			p.queues[lane.Setup] = lane.Position
			prose.WriteString(queueLine(lane))
		}
	}
	p.replay = true
	if data.Len() > 0 {
		if _, err := data.WriteTo(p.data); err != nil {
			return err
		}
	}
	if prose.Len() == 0 {
		return nil
	}
	p.timer.Reset(heartbeat)
	_, err := prose.WriteTo(p.prose)
	return err
}

// newStalls has a line for each node that shows a new sign of hanging.
func (p *progress) newStalls(nodes []api.Node) string {
	var lines strings.Builder
	for _, n := range nodes {
		was := p.printed[n.ID]
		if (n.Overdue && !was.Overdue) || (n.SilentSince != 0 && n.SilentSince != was.SilentSince) {
			lines.WriteString(nodeLine(n.ID, n.Attempt) + "\n")
		}
	}
	return lines.String()
}

// printInherited adds the results of earlier runs that still stand, so that the
// JSON lines bear out the exit. In prose the summary has them.
func (p *progress) printInherited(v *client.View) error {
	for _, n := range v.Nodes {
		if p.data != nil && v.Inherited(n.ID) {
			if err := p.writeJSON(p.data, transition{node: n.ID, attempt: n.Attempt}); err != nil {
				return err
			}
		}
	}
	return nil
}

// transitions lists what has happened since the last frame, in order. A frame
// may cover many steps of a node, as when the reader was slow.
func (p *progress) transitions(nodes []api.Node) []transition {
	var list []transition
	for _, n := range nodes {
		last := p.printed[n.ID]
		p.printed[n.ID] = n.Attempt
		for _, a := range n.Attempts {
			if a.Attempt < last.Attempt || !p.replay && a.Attempt != n.Attempt.Attempt {
				continue
			}
			was := api.Pending
			if a.Attempt == last.Attempt {
				was = last.Status
			}
			end := transition{at: math.MaxInt64, node: n.ID, attempt: a}
			if a.StartedAt != nil {
				if was == api.Pending && (p.replay || a.Status == api.Running) {
					start := api.Attempt{Attempt: a.Attempt, Status: api.Running, Host: a.Host, LogKey: a.LogKey}
					list = append(list, transition{at: *a.StartedAt, node: n.ID, attempt: start})
				}
				end.at = *a.StartedAt + *cmp.Or(a.DurationMs, new(int64))
			}
			if a.Attempt == n.Attempt.Attempt {
				end.failure = n.Failure
			}
			if a.Status.Done() && a.Status != was {
				list = append(list, end)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b transition) int { return cmp.Compare(a.at, b.at) })
	return list
}

func (p *progress) writeJSON(w io.Writer, t transition) error {
	line, err := json.Marshal(legacy.NewTransition(p.run, t.node, t.attempt))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

func (p *progress) startHeartbeat() (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stopped := false
	p.timer = time.AfterFunc(heartbeat, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if stopped {
			return
		}
		var running []string
		for id, a := range p.printed {
			if a.Status == api.Running {
				running = append(running, text.Inline(id))
			}
		}
		slices.Sort(running)
		state := string(p.run.State) + " after " + text.Duration(text.Elapsed(p.run))
		line := "… still " + text.Join(": ", state, strings.Join(running, ", "))
		fmt.Fprintln(p.prose, text.Dim.Of(line))
		p.timer.Reset(heartbeat)
	})
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		stopped = true
		p.timer.Stop()
	}
}

func onThisMachine(hostsSource string) string {
	if hostsSource == "default" {
		return " on this machine"
	}
	return ""
}

// nodeLine describes where an attempt stands.
func nodeLine(id string, a api.Attempt) string {
	glyph, style := text.Look(a.Status)
	return text.Join("  ", style.Of(fmt.Sprintf("%s %-9s", glyph, a.Status))+" "+text.Inline(id), details(a),
		text.RanBecause(a.Reuse))
}

func details(a api.Attempt) string {
	parts := []string{text.Ending(a), text.Stall(a.Stall, a.UsualMs)}
	if a.ReusedFrom != nil {
		parts = append(parts, text.Reused(*a.ReusedFrom))
	} else if a.DurationMs != nil && a.Status != api.Skipped {
		parts = append(parts, text.Duration(*a.DurationMs))
	}
	if a.Attempt > 1 {
		parts = append(parts, fmt.Sprintf("attempt %d", a.Attempt))
	}
	if a.Host != "" && a.Host != "localhost" {
		parts = append(parts, "on "+text.Inline(a.Host))
	}
	return text.Join(", ", parts...)
}

func queueLine(lane api.Lane) string {
	pool := strings.Join(lane.Pool, " or ")
	return text.Inline(fmt.Sprintf("◦ %s is %s, for a slot on %s", lane.Platform, text.Lane(lane), pool)) + "\n"
}

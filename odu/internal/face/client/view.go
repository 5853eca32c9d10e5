package client

import (
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
	"github.com/odu-ci/odu/surface"
)

// View is a run as its frames have told it so far. It is for one goroutine.
type View struct {
	// Combined makes the view speak for the checkout: a relaunched retry is
	// shown together with the runs before it. Set it before the first Apply.
	Combined bool

	Run   api.Row
	Done  bool
	Nodes []api.Node
	Lanes []api.Lane
	Debt  []api.Debt

	index     map[string]int
	inherited map[string]bool
}

// Read gives a run's view as it is now.
func Read(ctx context.Context, c *surface.Client, runID string, combined bool) (*View, error) {
	v := &View{Combined: combined}
	for frame, err := range Frames(ctx, c, runID) {
		if err != nil {
			return nil, err
		}
		v.Apply(frame)
		break
	}
	return v, nil
}

// Apply takes in the next frame.
func (v *View) Apply(frame api.NodesFrame) {
	v.Run, v.Done, v.Lanes, v.Debt = frame.Run, frame.Done, frame.Lanes, frame.Debt
	if frame.Kind == api.Snapshot {
		v.Nodes, v.index, v.inherited = nil, map[string]int{}, map[string]bool{}
		if v.Combined {
			for _, n := range frame.Inherited {
				v.put(n)
				v.inherited[n.ID] = true
			}
		}
	}
	for _, n := range frame.Nodes {
		v.put(n)
		delete(v.inherited, n.ID)
	}
}

func (v *View) put(n api.Node) {
	if i, ok := v.index[n.ID]; ok {
		v.Nodes[i] = n
		return
	}
	v.index[n.ID] = len(v.Nodes)
	v.Nodes = append(v.Nodes, n)
}

// Node looks a node up by its id.
func (v *View) Node(id string) (api.Node, bool) {
	i, ok := v.index[id]
	if !ok {
		return api.Node{}, false
	}
	return v.Nodes[i], true
}

// Inherited reports whether a node's result is from an earlier run in the chain of retries.
func (v *View) Inherited(id string) bool { return v.inherited[id] }

// Match lists the nodes that a selector may mean, for a command that needs one node.
func (v *View) Match(text string) []api.Node { return selector.ClosestNodes(text, v.Nodes) }

// Result is the service's verdict on a run, or on its chain of retries.
type Result struct {
	Passed, FullScope bool
	// Outcome is "" until the run has settled.
	Outcome api.Outcome
	Counts  api.Counts
}

// ResultOf gives a run's own result, or with combined that of its chain of retries.
func ResultOf(run api.Row, combined bool) Result {
	if c := run.Combined; combined && c != nil {
		return Result{c.Passed && run.Settled, c.FullScope, c.Outcome, c.Counts}
	}
	r := Result{Passed: run.Passed, FullScope: run.FullScope, Counts: run.Counts}
	if run.Outcome != nil {
		r.Outcome = *run.Outcome
	}
	return r
}

// Result is the verdict on what the view shows.
func (v *View) Result() Result { return ResultOf(v.Run, v.Combined) }

// Red reports whether this run itself has a failure to act on. An earlier run's
// does not count, or nobody could wait for its retry.
func (v *View) Red() bool { return v.Run.Counts.Red() > 0 }

// With lists the ids of the nodes that stand at one of the statuses.
func (v *View) With(statuses ...api.Status) []string {
	var ids []string
	for _, n := range v.Nodes {
		if slices.Contains(statuses, n.Status) {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

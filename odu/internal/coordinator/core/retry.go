package core

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

type retryStage int

const (
	asked     retryStage = iota
	occupying            // it waits for the checkout
	accepted
	stopping // it waits for the old attempts to end
	refused
)

// retrying stops the attempts that a retry covers, and then gives their nodes new ones.
type retrying struct {
	Retry
	stage   retryStage
	wanted  []string
	closure retry.Closure
	kills   int // those not answered yet
}

// retrying is the retry that is being carried out, or nil.
func (r *Run) retrying() *retrying {
	if len(r.requests) == 0 {
		return nil
	}
	t, _ := r.requests[0].(*retrying)
	return t
}

// paused reports whether a retry is stopping nodes. Their dependants must not be skipped for that,
// nor their lanes closed.
func (r *Run) paused() bool {
	t := r.retrying()
	return t != nil && t.stage == stopping
}

func (in Occupied) apply(r *Run) {
	t := r.retrying()
	t.stage = accepted
	if in.Err != nil {
		t.refuse(r, in.Err)
	}
}

func (Killed) apply(r *Run) { r.retrying().kills-- }

func (t *retrying) advance(r *Run) bool {
	if t.stage == asked {
		t.check(r)
	}
	if t.stage == accepted {
		t.stopAttempts(r)
	}
	if t.stage != stopping {
		return t.stage == refused
	}
	// A lane that moves meanwhile gives its nodes new attempts, but starts none of them.
	// A recipe that is counting its shards finishes first, since the reset may take one of them.
	counting := slices.ContainsFunc(r.splits, func(s *split) bool { return s.recipe.activity != idle })
	if t.kills > 0 || counting || r.anyBusy(t.closure.All()) {
		return false
	}
	r.reset(t.Request.RequestID, t.closure)
	r.do(Answer{Call: t.Call})
	return true
}

// refuse answers without a change. With no error, the journal tells the caller what became of its request.
func (t *retrying) refuse(r *Run, err error) {
	t.stage = refused
	r.do(Answer{Call: t.Call, Err: err})
}

func (t *retrying) check(r *Run) {
	_, repeated := r.results.Request(t.Request.RequestID)
	closed := r.results.Settled && (r.leaving || !r.Manifest.Options.Linger)
	if repeated || closed {
		t.refuse(r, nil)
		return
	}
	var err error
	t.wanted, err = retry.Wanted(r.results.Own(), t.Request)
	switch {
	case err != nil:
		t.refuse(r, r.explainRefusal(t.Request, err))
	case r.results.Settled:
		t.stage = occupying
		r.do(Occupy{})
	default:
		t.stage = accepted
	}
}

// explainRefusal rewords a refusal that comes of asking a live relaunch for a node that it left out.
func (r *Run) explainRefusal(in api.RetryInput, refusal error) error {
	m := r.Manifest
	if m.Lineage == nil || in.ExpectAttempt != nil || (in.Selector == "" && len(in.Selectors) == 0) {
		return refusal
	}
	if _, err := retry.Wanted(m.Lineage.Results, in); err != nil {
		return refusal
	}
	const message = "run %s retries other nodes and is still going; wait for it to settle and ask again"
	return api.Refuse(api.BadInput, message, m.ID).Suggest("odu", "wait", "--settle", "--run", m.ID)
}

// stopAttempts ends the attempts that the retry replaces, and what they left in the background.
func (t *retrying) stopAttempts(r *Run) {
	t.stage, t.closure = stopping, retry.Close(r.results.Own(), t.wanted)
	for _, id := range t.closure.All() {
		n := r.nodes[id]
		r.leaveLineIfWaiting(n)
		if latest := r.latest(n); n.activity != idle {
			r.end(n, api.Cancelled)
		} else if latest.Status.Done() && n.session.usable() {
			t.kills++
			r.do(Kill{Slot: n.session.ID, Node: id, Attempt: latest.Attempt})
		}
	}
}

// reset gives nodes new attempts, along with the setups and the prerequisites whose workspace is gone.
func (r *Run) reset(requestID string, closure retry.Closure) {
	again := map[*node]bool{}
	tasks := map[*lane][]string{}
	for _, id := range closure.All() {
		n := r.nodes[id]
		again[n] = true
		tasks[n.lane] = append(tasks[n.lane], n.task.ID)
	}
	for l := range tasks {
		// A lost session is left to its move, which sets the lane up again.
		closed := l.session == nil || (l.session.releasing && l.session.loss == nil)
		if closed && r.status(l.setup).Done() {
			again[l.setup] = true
		}
		for _, n := range r.leftBehind(l, tasks[l], again) {
			again[n] = true
		}
	}

	event := &run.Retry{RequestID: requestID, Roots: closure.Roots, Dependants: closure.Dependants}
	for _, folded := range r.results.Nodes {
		n, latest := r.nodes[folded.ID], folded.Latest()
		// What still runs here is a sharded recipe, which will count its shards' new results.
		if !again[n] || latest.Status == api.Running {
			continue
		}
		attempt := api.NodeAttempt{Node: n.id, Attempt: latest.Attempt}
		if latest.Status.Done() {
			attempt.Attempt++
			n.lane.unfinished++
		}
		event.Attempts = append(event.Attempts, attempt)
	}
	r.record(run.Event{Retry: event})
	for _, attempt := range event.Attempts {
		r.post(r.nodes[attempt.Node])
	}
	for l := range tasks {
		if l.graph != nil {
			r.reschedule(l)
		}
	}
}

// leftBehind lists what must run again before these tasks of the lane, because
// it passed in a workspace that the lane no longer has. again is what will anyway.
func (r *Run) leftBehind(l *lane, tasks []string, again map[*node]bool) []*node {
	if l.graph == nil || r.Manifest.Mode == api.InPlace {
		return nil
	}
	passed := func(n *node) bool { return r.status(n) == api.OK }
	gone := func(n *node) bool { return passed(n) && (!l.session.usable() || n.session != l.session) }
	var nodes []*node
	for _, task := range l.graph.Replay(tasks).Tasks {
		n := l.byTask[task.ID]
		if n.split == nil {
			if gone(n) {
				nodes = append(nodes, n)
			}
			continue
		}
		// Of a sharded recipe, only the first shard leaves files here, and only a dependant needs them.
		first := n.split.shards[0]
		mayPass := again[n] || passed(n) || !r.status(n).Done()
		if mayPass && gone(first) && l.comesBeforeOthers(task.ID, tasks) {
			nodes = append(nodes, n, first)
		}
	}
	return nodes
}

// comesBeforeOthers reports whether any other of the tasks needs this one to have run.
func (l *lane) comesBeforeOthers(task string, tasks []string) bool {
	others := slices.DeleteFunc(slices.Clone(tasks), func(id string) bool { return id == task })
	return slices.ContainsFunc(l.graph.Replay(others).Tasks, func(t pipeline.Task) bool { return t.ID == task })
}

package core

import (
	"errors"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// lane is a graph and, while it has something to run, a session to run it in.
type lane struct {
	workspace string // the path of its latest
	plan      run.LanePlan
	setup     *node
	// graph is nil until the first setup has resolved it. byTask has a node for each of its tasks.
	graph      *pipeline.Graph
	byTask     map[string]*node
	scheduler  *pipeline.Scheduler
	nodes      []*node
	unfinished int
	ranks      map[string]rank // by task
	lastPass   ending          // since the last retry

	session   *session
	lostHosts []string

	// Only a shard's own lane has these.
	main     *lane
	reserved *session // taken when the shards were counted, for the first setup
	merged   bool     // no slot was free, so the shard runs in main's workspace
}

func (r *Run) addLane(setupID string, plan run.LanePlan, main *lane) *lane {
	l := &lane{plan: plan, main: main, byTask: map[string]*node{}}
	l.setup = r.addNode(l, setupID, pipeline.Task{})
	r.lanes = append(r.lanes, l)
	return l
}

func (r *Run) setPhase(l *lane, phase api.LanePhase, host string, position int) {
	platform := l.plan.Platform
	r.record(run.Event{Lane: &api.Lane{
		Setup: l.setup.id, Platform: platform, Pool: r.Pools[platform], Phase: phase, Host: host, Position: position,
		Workspace: l.workspace,
	}})
}

// advanceLane sets a lane up, starts and skips what its graph says, or gives its slot back.
func (r *Run) advanceLane(l *lane) {
	switch s, setup := l.session, r.status(l.setup); {
	case s != nil && !s.usable():
	case s != nil && l.unfinished == 0:
		r.releaseWhenQuiet(s) // a shard of a cancelled recipe may still be stopping there
	case l.unfinished == 0 || setup == api.Running:
	case setup == api.Pending:
		// A shard's lane takes only a slot that is free after its main lane has one.
		if l.main == nil || l.main.session.usable() {
			r.setUp(l)
		}
	case setup != api.OK:
		r.endAll(l.nodes, api.Skipped)
	case s != nil:
		r.followGraph(l)
		r.askForLocks(s)
	}
}

func (r *Run) followGraph(l *lane) {
	start, skip := l.scheduler.Next()
	for _, task := range skip {
		r.end(l.byTask[task], api.Skipped)
	}
	for _, task := range start {
		n := l.byTask[task]
		if n.split != nil {
			r.startSplit(n.split)
		} else if r.untouched(n) {
			r.joinLine(n, l.session)
		}
	}
}

// reschedule gives the lane a scheduler that starts from its nodes' present results.
func (r *Run) reschedule(l *lane) {
	done := map[string]bool{}
	for task, n := range l.byTask {
		if status := r.status(n); status.Done() {
			done[task] = status == api.OK
		}
		if n.split != nil {
			n.split.ready = false
		}
	}
	l.scheduler, l.lastPass = pipeline.NewScheduler(l.graph, done), ending{}
}

func (r *Run) setUp(l *lane) {
	l.merged = false
	r.start(l.setup, run.Started{})
	setUp := SetUp{
		Work: r.work(l.setup), Plan: l.plan, ForShard: l.main != nil,
		Avoid: slices.Clone(l.lostHosts), Resolve: l.graph == nil,
	}
	if s := l.reserved; s != nil {
		// The slot is the setup's until that ends, and then it comes back like any other.
		setUp.Reserved, l.reserved = &s.Slot, nil
		delete(r.sessions, s.ID)
	}
	r.do(setUp)
}

func (in SetupProgress) apply(r *Run) {
	r.setPhase(r.working[in.Ticket].lane, in.Phase, in.Host, in.Position)
}

func (in SetupEnded) apply(r *Run) {
	setup := r.redeem(in.Ticket)
	l, result := setup.lane, in.Result
	if setup.stopAs != "" {
		result.Status = api.Cancelled
	}
	if in.Slot == nil {
		l.merged = result.Status.Passed()
		r.setPhase(l, api.LaneClosed, "", 0)
		r.finish(setup, result)
		return
	}
	l.session, l.workspace = r.addSession(*in.Slot, l), in.Workspace
	if !result.Status.Passed() {
		for _, plan := range in.Shards {
			for _, slot := range plan.Slots {
				r.release(r.addSession(slot, nil))
			}
		}
		if in.LinkLost && result.Status == api.Errored {
			l.session.loss = errors.New(result.Diagnosis.Excerpt)
		}
		l.session.interrupt(setup, result)
		r.release(l.session)
		return
	}
	if l.graph == nil {
		r.addGraph(l, in.Graph, in.Shards)
	}
	r.reschedule(l)
	r.setPhase(l, api.LaneRunning, in.Slot.Host, 0)
	r.finish(setup, result)
}

// addGraph makes and journals the nodes of a platform: its main lane's, and those of its shards' lanes.
func (r *Run) addGraph(l *lane, graph *pipeline.Graph, shards []ShardPlan) {
	platform := l.plan.Platform
	l.graph, l.ranks = graph, r.rankTasks(graph, platform)
	var specs []run.NodeSpec
	for _, task := range graph.Tasks {
		n := r.addNode(l, api.NodeID(task.ID, platform), task)
		l.byTask[task.ID] = n
		spec := run.NodeSpec{ID: n.id, Kind: api.RecipeNode, Needs: l.needs(task)}
		i := slices.IndexFunc(shards, func(plan ShardPlan) bool { return plan.Task == task.ID })
		if i >= 0 && shards[i].Total > 1 {
			specs = append(specs, r.addSplit(n, shards[i])...)
			for _, shard := range n.split.shards {
				spec.Needs = append(spec.Needs, shard.id)
			}
		}
		specs = append(specs, spec)
	}
	r.record(run.Event{Graph: &run.Graph{Platform: platform, Nodes: specs, Pipeline: graph}})
}

// needs names the nodes that one of the lane's tasks waits for.
func (l *lane) needs(task pipeline.Task) []string {
	if len(task.Needs) == 0 {
		return []string{l.setup.id}
	}
	ids := make([]string, len(task.Needs))
	for i, need := range task.Needs {
		ids[i] = l.byTask[need].id
	}
	return ids
}

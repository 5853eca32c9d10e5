package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// split is a sharded recipe. Its own node runs nothing: it counts its shards' results.
type split struct {
	recipe *node
	shards []*node
	// parts has the shards, and all the nodes of their own lanes.
	parts []*node
	// ready says that the main lane has run the prerequisites. A recipe that is
	// running stops being ready while one of them is retried.
	ready bool
}

// addSplit makes the nodes of a recipe's shards and of their lanes.
func (r *Run) addSplit(recipe *node, plan ShardPlan) []run.NodeSpec {
	main, platform := recipe.lane, recipe.lane.plan.Platform
	s := &split{recipe: recipe}
	recipe.split = s
	r.splits = append(r.splits, s)
	graph := main.graph.Replay([]string{plan.Task})
	var specs []run.NodeSpec
	for i, index := range plan.Indices {
		shard := &api.Shard{Of: recipe.id, Index: index, Total: plan.Total}
		name := run.ShardName(plan.Task, index, plan.Total)
		add := func(l *lane, name string, task pipeline.Task, kind api.NodeKind) *node {
			n := r.addNode(l, api.NodeID(name, platform), task)
			s.parts = append(s.parts, n)
			specs = append(specs, run.NodeSpec{ID: n.id, Kind: kind, Needs: l.needs(task), Shard: shard})
			if kind == api.ShardNode {
				n.shard = shard
				s.shards = append(s.shards, n)
			}
			return n
		}
		if i == 0 || i > len(plan.Slots) {
			add(main, name, recipe.task, api.ShardNode)
			continue
		}
		l := r.addLane(api.NodeID(name+"::"+api.SetupName, platform), main.plan, main)
		l.graph, l.ranks = graph, main.ranks
		l.reserved = r.addSession(plan.Slots[i-1], nil)
		s.parts = append(s.parts, l.setup)
		specs = append(specs, run.NodeSpec{ID: l.setup.id, Kind: api.SetupNode, Shard: shard})
		for _, task := range graph.Tasks {
			if task.ID == plan.Task {
				l.byTask[task.ID] = add(l, name, task, api.ShardNode)
			} else {
				l.byTask[task.ID] = add(l, name+"::"+task.ID, task, api.SupportNode)
			}
		}
	}
	return specs
}

// startSplit is called when the main lane has run the recipe's prerequisites.
func (r *Run) startSplit(s *split) {
	s.ready = true
	if l := s.recipe.lane; r.untouched(s.recipe) {
		r.start(s.recipe, run.Started{Host: l.session.Host, WaitedFor: madeReady(l)})
	}
}

// advanceSplit starts the shards that run on the main lane, and ends the recipe
// when all have ended. A shard's own lane never waits for the main one, which
// may have lost its host and be waiting for that very slot.
func (r *Run) advanceSplit(s *split) {
	main := s.recipe.lane.session
	switch status := r.status(s.recipe); {
	case status == api.Skipped:
		r.endAll(s.parts, api.Skipped)
		return
	case status.Done():
		r.endAll(s.parts, api.Cancelled)
		return
	case !s.ready || !main.usable() || s.recipe.activity != idle:
		return
	}
	mainIsBusy := slices.ContainsFunc(s.shards, func(n *node) bool { return n.activity != idle && n.session == main })
	for _, n := range s.parts {
		switch {
		case !r.untouched(n):
		case n.shard == nil && n.lane.merged && n != n.lane.setup:
			// The recipe is ready, so the main lane has run this prerequisite where the shard will run.
			r.end(n, api.OK)
		case n.shard != nil && r.runsOnMain(n) && !mainIsBusy:
			mainIsBusy = true
			r.joinLine(n, main)
			r.askForLocks(main)
		}
	}
	if !slices.ContainsFunc(s.parts, func(n *node) bool { return !r.status(n).Done() }) {
		s.recipe.session = main
		r.do(r.tally(s))
	}
}

func (r *Run) runsOnMain(shard *node) bool {
	l := shard.lane
	return l.main == nil || (l.merged && r.status(l.setup) == api.OK)
}

// tally works out a sharded recipe's result, and the log that explains it. The
// recipe passes only if every shard of the total has.
func (r *Run) tally(s *split) WriteLog {
	var log strings.Builder
	var here, earlier api.Counts
	passed := 0
	for _, n := range s.parts {
		latest := r.latest(n)
		here.Add(latest.Status, 1)
		if n.shard != nil && latest.Status.Passed() {
			passed++
		}
		if n.shard != nil || latest.Status.Red() {
			fmt.Fprintln(&log, resultLine(n.id, *latest))
		}
	}
	var unpassed []string
	for _, n := range r.earlierShards(s) {
		earlier.Add(n.Status, 1)
		if !n.Status.Passed() {
			unpassed = append(unpassed, n.ID)
		}
		fmt.Fprintln(&log, resultLine(n.ID, n.Attempt), "in an earlier run")
	}

	result := run.Finished{Status: api.Cancelled}
	switch {
	case here.Errored+earlier.Errored > 0:
		result.Status = api.Errored
	case here.Failed+earlier.Failed > 0:
		result.Status = api.Failed
	case passed+earlier.OK == s.shards[0].shard.Total:
		result.Status = api.OK
	}
	if result.Status.Red() && here.Errored+here.Failed == 0 {
		const message = "These shards did not pass in the earlier run and were not retried: "
		result.Diagnosis = diagnose.Message(message + strings.Join(unpassed, ", "))
	}
	return WriteLog{Work: r.work(s.recipe), Text: log.String(), Result: result}
}

// earlierShards gives the results that a relaunched retry keeps of the shards that it does not run again.
func (r *Run) earlierShards(s *split) []api.Node {
	if r.Manifest.Lineage == nil {
		return nil
	}
	var shards []api.Node
	for _, n := range r.Manifest.Lineage.Results.Nodes {
		if n.Kind == api.ShardNode && n.Shard.Of == s.recipe.id && r.nodes[n.ID] == nil {
			shards = append(shards, n)
		}
	}
	return shards
}

func resultLine(id string, a api.Attempt) string {
	if a.Host == "" {
		return fmt.Sprintf("%s: %s", id, a.Status)
	}
	return fmt.Sprintf("%s: %s on %s", id, a.Status, a.Host)
}

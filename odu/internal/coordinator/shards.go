package coordinator

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/venue"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// shardPlan is how one recipe is split. The first shard runs on the main lane,
// the next ones each on a slot, and any that are left on the main lane in turn.
type shardPlan struct {
	task    pipeline.Task
	total   int
	indices []int
	slots   []*venue.Slot
}

// split is a sharded recipe. Its own node runs nothing: it counts its shards' results.
type split struct {
	recipe *job
	shards []*job
	// parts has the shards, and all the nodes of their own lanes.
	parts []*job
	// ready says that the main lane has run the prerequisites. A recipe that is
	// running stops being ready while one of them is retried.
	ready bool
}

// planShards fixes each sharded recipe's total from the slots that are free
// now, or from the run that is being retried. It never queues: the main lane
// holds a slot already.
func (c *coordinator) planShards(ctx context.Context, l *lane, graph *pipeline.Graph, log io.Writer) []shardPlan {
	var plans []shardPlan
	wanted := 0
	for _, task := range graph.Tasks {
		plan := shardPlan{task: task, total: task.Shards}
		if recorded, ok := l.plan.Partitions[task.ID]; ok || len(l.plan.Replay) > 0 {
			plan.total, plan.indices = recorded.Total, recorded.Only
		}
		if plan.total < 2 || c.Manifest.Mode == api.InPlace {
			continue
		}
		if len(plan.indices) == 0 {
			for i := range plan.total {
				plan.indices = append(plan.indices, i)
			}
		}
		plans, wanted = append(plans, plan), wanted+len(plan.indices)-1
	}
	for slots := c.freeSlots(ctx, l, wanted); len(slots) > 0; {
		for i := range plans {
			if plan := &plans[i]; len(slots) > 0 && len(plan.slots) < len(plan.indices)-1 {
				plan.slots, slots = append(plan.slots, slots[0]), slots[1:]
			}
		}
	}
	for i := range plans {
		plan := &plans[i]
		if _, recorded := l.plan.Partitions[plan.task.ID]; !recorded {
			plan.total = 1 + len(plan.slots)
			plan.indices = plan.indices[:plan.total]
		}
		fmt.Fprintf(log, "%s: shards: %d, slots: %d\n", plan.task.ID, plan.total, 1+len(plan.slots))
	}
	return slices.DeleteFunc(plans, func(plan shardPlan) bool { return plan.total < 2 })
}

// freeSlots takes up to n slots, side by side, since each may cost an ssh connection.
func (c *coordinator) freeSlots(ctx context.Context, l *lane, n int) []*venue.Slot {
	pool, capacity := c.plan.Pools[l.plan.Platform], 0
	for _, host := range pool {
		capacity += host.Slots
	}
	slots := make([]*venue.Slot, max(0, min(n, capacity-1)))
	var taking sync.WaitGroup
	for i := range slots {
		taking.Go(func() {
			// A slot that is busy or out of reach only makes the total smaller.
			slots[i], _ = c.broker.Acquire(ctx, venue.Request{Platform: l.plan.Platform, Pool: pool, NoWait: true, Narrate: io.Discard})
		})
	}
	taking.Wait()
	return slices.DeleteFunc(slots, func(slot *venue.Slot) bool { return slot == nil })
}

// addSplit makes the nodes of a recipe's shards and of their lanes.
func (c *coordinator) addSplit(recipe *job, plan shardPlan) (specs []run.NodeSpec) {
	main, platform := recipe.lane, recipe.lane.plan.Platform
	s := &split{recipe: recipe}
	recipe.split, c.splits = s, append(c.splits, s)
	graph := main.graph.Replay([]string{plan.task.ID})
	for i, index := range plan.indices {
		shard := &api.Shard{Of: recipe.id, Index: index, Total: plan.total}
		name := fmt.Sprintf("%s[%d-of-%d]", plan.task.ID, index+1, plan.total)
		add := func(l *lane, name string, task pipeline.Task, kind api.NodeKind) *job {
			j := c.addJob(l, api.NodeID(name, platform), task)
			s.parts, specs = append(s.parts, j), append(specs, run.NodeSpec{ID: j.id, Kind: kind, Needs: l.needs(task), Shard: shard})
			if kind == api.ShardNode {
				j.shard, s.shards = shard, append(s.shards, j)
			}
			return j
		}
		if i == 0 || i > len(plan.slots) {
			add(main, name, plan.task, api.ShardNode)
			continue
		}
		l := c.addLane(api.NodeID(name+"::"+api.SetupName, platform), main.plan, main)
		l.graph, l.reserved = graph, plan.slots[i-1]
		c.sessions++
		s.parts, specs = append(s.parts, l.setup), append(specs, run.NodeSpec{ID: l.setup.id, Kind: api.SetupNode, Shard: shard})
		for _, task := range graph.Tasks {
			if task.ID == plan.task.ID {
				l.byTask[task.ID] = add(l, name, task, api.ShardNode)
			} else {
				l.byTask[task.ID] = add(l, name+"::"+task.ID, task, api.SupportNode)
			}
		}
	}
	return specs
}

// advanceSplit starts the shards that run on the main lane, and ends the recipe
// when all have ended. A shard's own lane never waits for the main one, which
// may have lost its host and be waiting for that very slot.
func (c *coordinator) advanceSplit(s *split) {
	main := s.recipe.lane.session
	switch status := c.status(s.recipe.id); {
	case status == api.Skipped:
		c.endAll(s.parts, api.Skipped)
		return
	case status.Done():
		c.endAll(s.parts, api.Cancelled)
		return
	case !s.ready || main == nil || main.ctx.Err() != nil:
		return
	}
	mainBusy := slices.ContainsFunc(s.shards, func(j *job) bool { return j.stop != nil && j.ranOn == main })
	ended := true
	for _, j := range s.parts {
		status := c.status(j.id)
		switch ended = ended && status.Done(); {
		case status != api.Pending || j.stop != nil:
		case j.shard == nil && j.lane.merged:
			// The recipe is running, so the main lane has run this prerequisite in the workspace that the shard will use.
			c.end(j, api.OK)
		case (j.lane == s.recipe.lane || j.lane.merged) && !mainBusy:
			mainBusy = true
			c.launch(j, main)
		}
	}
	if ended {
		c.finish(c.tally(s))
	}
}

// tally is a sharded recipe's result, which its log explains. It passes only if
// every shard of the total has.
func (c *coordinator) tally(s *split) *run.Finished {
	path := c.logPath(s.recipe)
	log := logfile.Create(path)
	var here, earlier api.Counts
	passed := 0
	for _, j := range s.parts {
		latest := c.journal.Node(j.id).Latest()
		if here.Add(latest.Status, 1); j.shard != nil && latest.Status == api.OK {
			passed++
		}
		if j.shard != nil || latest.Status.Red() {
			fmt.Fprintln(log, resultLine(j.id, *latest))
		}
	}
	var unpassed []string
	if l := c.Manifest.Lineage; l != nil {
		for _, n := range l.Results.Nodes {
			if n.Kind != api.ShardNode || n.Shard.Of != s.recipe.id || c.jobs[n.ID] != nil {
				continue
			}
			if earlier.Add(n.Status, 1); n.Status != api.OK {
				unpassed = append(unpassed, n.ID)
			}
			fmt.Fprintln(log, resultLine(n.ID, n.Attempt), "in an earlier run")
		}
	}
	sealed, err := log.Seal()
	if err != nil {
		return errored(s.recipe, err)
	}
	c.copyLog(s.recipe, path)
	f := &run.Finished{Node: s.recipe.id, Status: api.Cancelled, LogBytes: sealed.Bytes, LogComplete: sealed.Complete}
	switch {
	case here.Errored+earlier.Errored > 0:
		f.Status = api.Errored
	case here.Failed+earlier.Failed > 0:
		f.Status = api.Failed
	case passed+earlier.OK == s.shards[0].shard.Total:
		f.Status = api.OK
	}
	if f.Status.Red() && here.Errored+here.Failed == 0 {
		f.Diagnosis = diagnose.Message("These shards did not pass in the earlier run and were not retried: " + strings.Join(unpassed, ", "))
	}
	return f
}

func resultLine(id string, a api.Attempt) string {
	if a.Host == "" {
		return fmt.Sprintf("%s: %s", id, a.Status)
	}
	return fmt.Sprintf("%s: %s on %s", id, a.Status, a.Host)
}

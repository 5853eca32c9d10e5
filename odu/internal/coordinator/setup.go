package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/venue"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// opening is one attempt at a lane's setup. Its goroutine owns it.
type opening struct {
	lane    *lane
	log     *logfile.Writer
	path    string // of the log
	avoid   []string
	resolve bool // the lane has no graph yet

	slot   *venue.Slot
	worker *worker.Lane
	graph  *pipeline.Graph
	shards []shardPlan
}

// open starts a lane's setup node.
func (c *coordinator) open(l *lane) {
	ctx, stop := context.WithCancelCause(c.ctx)
	l.setup.stop, l.merged = stop, false
	c.start(l.setup, "", 0)
	c.sessions++
	path := c.logPath(l.setup)
	o := &opening{lane: l, path: path, log: logfile.Create(path), avoid: slices.Clone(l.lost), resolve: l.graph == nil, slot: l.reserved}
	if l.reserved != nil {
		l.reserved = nil
		c.sessions--
	}
	go func() {
		defer stop(nil)
		err := c.provision(ctx, o)
		merged := l.main != nil && errors.Is(err, venue.ErrBusy)
		if merged {
			err = nil
			fmt.Fprintln(o.log, "No slot is free, so this shard takes its turn in the main lane's workspace.")
		}
		if err != nil {
			fmt.Fprintf(o.log, "[odu] %v\n", firstCause(ctx, err))
		}
		sealed, sealErr := o.log.Seal()
		c.copyLog(l.setup, path)
		result := &run.Finished{Node: l.setup.id, Status: api.OK}
		if err = firstCause(ctx, errors.Join(err, sealErr)); err != nil {
			result = errored(l.setup, err)
		}
		result.LogBytes, result.LogComplete = sealed.Bytes, sealed.Complete
		if err != nil || merged {
			c.closeUnused(o, result)
		} else {
			c.step(func() { c.opened(ctx, o, result) })
		}
	}()
}

// firstCause prefers the reason that ctx ended to whatever error that led to.
func firstCause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// provision takes a slot, prepares a workspace there and, the first time, resolves the graph.
func (c *coordinator) provision(ctx context.Context, o *opening) (err error) {
	l, m := o.lane, c.Manifest
	if o.slot == nil {
		o.slot, err = c.broker.Acquire(ctx, venue.Request{Platform: l.plan.Platform, Pool: c.plan.Pools[l.plan.Platform],
			NoWait: m.Options.NoWait || l.main != nil, Avoid: o.avoid, Narrate: o.log,
			Queued: func(position int) {
				phase := api.LaneQueued
				if position == 0 {
					phase = api.LaneProvisioning
				}
				c.step(func() { c.setPhase(l, phase, "", position) })
			}})
		if err != nil {
			return err
		}
	}
	host := o.slot.Host
	c.step(func() { c.setPhase(l, api.LaneProvisioning, host.Name, 0) })
	o.worker, err = o.slot.Link.Open(ctx, worker.Spec{
		RunID: m.ID, Platform: l.plan.Platform, Store: Store(c.Folders), Content: c.plan.Content,
		Checkout: m.RepoRoot, Dir: m.Dir, Justfile: c.plan.Justfile, InPlace: m.Mode == api.InPlace, NoStrict: m.Mode == api.WorkingTree,
		Root: m.Scope.Root, Wrap: host.Wrap, Env: c.Env, PassEnv: host.PassEnv, LocksDir: c.Folders.Locks(),
		LaneLog: filepath.Join(filepath.Dir(o.path), "lane.log"),
	}, o.log)
	if err != nil || !o.resolve {
		return err
	}
	if o.graph, err = o.worker.Graph.Select(l.plan.Selectors, m.Scope.NoDeps); err != nil {
		return err
	}
	if len(l.plan.Replay) > 0 {
		o.graph = o.graph.Replay(l.plan.Replay)
	}
	describe(o.log, o.graph)
	o.shards = c.planShards(ctx, l, o.graph, o.log)
	return nil
}

func describe(log io.Writer, graph *pipeline.Graph) {
	for _, task := range graph.Tasks {
		if task.Whole {
			fmt.Fprintf(log, "%s runs as one node, with its dependencies: %s\n", task.ID, task.Why)
		}
	}
}

// opened puts a provisioned lane to work.
func (c *coordinator) opened(ctx context.Context, o *opening, result *run.Finished) {
	l := o.lane
	if as, ok := stoppedAs(ctx); ok { // since the log was sealed
		result.Status = as
		go c.closeUnused(o, result)
		return
	}
	linkCtx, linkEnded := context.WithCancelCause(c.ctx)
	l.session = &session{slot: o.slot, worker: o.worker, gate: o.slot.Jobs(c.Manifest.Options.Jobs, o.worker.CPUs), ctx: linkCtx}
	go c.watch(l, l.session, linkEnded)
	if o.resolve {
		c.addGraph(l, o.graph, o.shards)
	}
	c.schedule(l)
	c.setPhase(l, api.LaneRunning, o.slot.Host.Name, 0)
	c.finish(result)
}

// closeUnused ends a setup that leaves its lane without a workspace of its own.
func (c *coordinator) closeUnused(o *opening, result *run.Finished) {
	var host venue.Host
	lost := false
	for _, plan := range o.shards {
		for _, slot := range plan.slots {
			slot.Release()
		}
	}
	if o.slot != nil {
		host, lost = o.slot.Host, result.Status == api.Errored && o.slot.Link.Err() != nil
		o.slot.Release()
	}
	c.step(func() {
		c.sessions--
		if lost {
			c.abandon(o.lane, host, []*run.Finished{result}, errors.New(result.Diagnosis.Excerpt))
			return
		}
		o.lane.merged = result.Status == api.OK
		c.setPhase(o.lane, api.LaneClosed, host.Name, 0)
		c.finish(result)
	})
}

// addGraph makes and journals the nodes of a platform: its main lane's, and those of its shards' lanes.
func (c *coordinator) addGraph(l *lane, graph *pipeline.Graph, shards []shardPlan) {
	platform := l.plan.Platform
	l.graph = graph
	var specs []run.NodeSpec
	for _, task := range graph.Tasks {
		j := c.addJob(l, api.NodeID(task.ID, platform), task)
		l.byTask[task.ID] = j
		spec := run.NodeSpec{ID: j.id, Kind: api.RecipeNode, Needs: l.needs(task)}
		if i := slices.IndexFunc(shards, func(plan shardPlan) bool { return plan.task.ID == task.ID }); i >= 0 {
			specs = append(specs, c.addSplit(j, shards[i])...)
			for _, shard := range j.split.shards {
				spec.Needs = append(spec.Needs, shard.id)
			}
		}
		specs = append(specs, spec)
	}
	c.journal.Add(run.Event{Graph: &run.Graph{Platform: platform, Nodes: specs, Pipeline: graph}})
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

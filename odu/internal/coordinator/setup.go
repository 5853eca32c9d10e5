package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/jobs"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// setup is one attempt at a lane's setup node. Its goroutine owns it.
type setup struct {
	core.SetUp
	log     io.Writer
	logPath string

	// These are filled in as far as it gets.
	slot   *slot
	graph  *pipeline.Graph
	shards []core.ShardPlan
}

func (c *coordinator) setUp(ctx context.Context, e core.SetUp, logPath string) {
	log := logfile.Create(logPath)
	s := &setup{SetUp: e, log: log, logPath: logPath}
	result := run.Finished{Status: api.OK}
	err := c.provision(ctx, s)
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(log, "[odu] cancelled")
		result.Status = api.Cancelled
	case e.ForShard && errors.Is(err, slots.ErrBusy):
		fmt.Fprintln(log, "No slot is free, so this shard takes its turn in the main lane's workspace.")
	case err != nil:
		fmt.Fprintf(log, "[odu] %v\n", err)
		result = core.Errored(err)
	}
	result = c.seal(e.Node, log, logPath, result)
	ended := core.SetupEnded{Ticket: e.Ticket, Result: result, Graph: s.graph, Shards: s.shards}
	if s.slot == nil {
		c.handle(ended)
		return
	}
	ended.Slot, ended.LinkLost = &s.slot.ref, s.slot.Link.Err() != nil
	if s.slot.lane != nil {
		ended.Workspace = s.slot.lane.Workspace
	}
	c.handle(ended)
	go c.reportLoss(s.slot)
}

// provision takes a slot, prepares a workspace there and, the first time, resolves the graph.
func (c *coordinator) provision(ctx context.Context, s *setup) error {
	err := c.takeSlot(ctx, s)
	if err != nil {
		return err
	}
	slot := s.slot
	c.handle(core.SetupProgress{Ticket: s.Ticket, Phase: api.LaneProvisioning, Host: slot.Host.Name})
	slot.lane, err = slot.Link.Open(ctx, c.laneSpec(s), s.log)
	if err != nil {
		return err
	}
	limits := slot.JobLimits(c.Manifest.Options.Jobs, slot.lane.CPUs)
	slot.jobs, err = jobs.New(limits, func(waited bool, err error) {
		c.handle(core.JobGranted{Slot: slot.ref.ID, Waited: waited, Err: err})
	})
	if err != nil || !s.Resolve {
		return err
	}
	return c.resolve(ctx, s)
}

func (c *coordinator) takeSlot(ctx context.Context, s *setup) (err error) {
	if s.Reserved != nil {
		s.slot = c.slot(s.Reserved.ID)
		return nil
	}
	s.slot, err = c.acquire(ctx, slots.Request{
		Platform: s.Plan.Platform, NoWait: c.Manifest.Options.NoWait || s.ForShard, Avoid: s.Avoid, Narrate: s.log,
		Queued: func(position int) {
			phase := api.LaneQueued
			if position == 0 {
				phase = api.LaneProvisioning
			}
			c.handle(core.SetupProgress{Ticket: s.Ticket, Phase: phase, Position: position})
		},
	})
	return err
}

func (c *coordinator) laneSpec(s *setup) worker.Spec {
	spec := LaneSpec(c.Handoff, c.plan, s.Plan, s.slot.Host)
	spec.LaneLog = filepath.Join(filepath.Dir(s.logPath), "lane.log")
	spec.Label = WorkspaceLabel(c.Manifest.ID, s.Node, s.Attempt)
	return spec
}

// WorkspaceLabel names the workspace that an attempt of a setup node makes.
func WorkspaceLabel(runID, setup string, attempt int) string {
	return fmt.Sprintf("%s %s %d", runID, setup, attempt)
}

// LaneSpec says what a lane of h's run runs on.
func LaneSpec(h Handoff, plan Plan, lane run.LanePlan, host hosts.Host) worker.Spec {
	m := h.Manifest
	return worker.Spec{
		RunID:     m.ID,
		Platform:  lane.Platform,
		Store:     Store(h.Folders),
		Content:   plan.Content,
		Checkout:  m.RepoRoot,
		Dir:       m.Dir,
		Justfile:  plan.Justfile,
		InPlace:   m.Mode == api.InPlace,
		NoStrict:  m.Mode == api.WorkingTree,
		Root:      m.Scope.Root,
		Wrap:      host.Wrap,
		Selectors: lane.Selectors,
		Args:      m.Scope.Args,
		Env:       h.Env,
		PassEnv:   host.PassEnv,
		LocksDir:  h.Folders.Locks(),

		RecordsDir: h.Folders.Records(),
		RunName:    api.Label(m.SHA, m.Seq),
		NoCache:    m.Options.NoCache,
		Retry:      m.Lineage != nil,
	}
}

// resolve narrows the lane's pipeline to what the run asks for, and takes the slots for its shards.
func (c *coordinator) resolve(ctx context.Context, s *setup) error {
	graph, err := s.slot.lane.Graph.Select(s.Plan.Selectors, c.Manifest.Scope.NoDeps)
	if err != nil {
		return err
	}
	if len(s.Plan.Replay) > 0 {
		graph = graph.Replay(s.Plan.Replay)
	}
	for _, task := range graph.Tasks {
		if task.Whole {
			fmt.Fprintf(s.log, "%s runs as one node, with its dependencies: %s\n", task.ID, task.Why)
		}
	}
	s.graph = graph
	s.shards = core.PlanShards(c.Manifest, s.Plan, graph, func(most int) []core.Slot {
		return c.acquireFree(ctx, s.Plan.Platform, most)
	})
	for _, plan := range s.shards {
		fmt.Fprintf(s.log, "%s: shards: %d, slots: %d\n", plan.Task, plan.Total, 1+len(plan.Slots))
	}
	return nil
}

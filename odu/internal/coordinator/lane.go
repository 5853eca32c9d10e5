package coordinator

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/fleet/venue"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// maxMoves is how often a lane that loses its host tries another slot.
const maxMoves = 2

// lane is a graph and, while it has something to run, a workspace to run it in.
type lane struct {
	plan  run.LanePlan
	setup *job
	// graph is nil until the first setup has resolved it. byTask has a job for each of its tasks.
	graph     *pipeline.Graph
	byTask    map[string]*job
	scheduler *pipeline.Scheduler
	jobs      []*job
	left      int // its unfinished jobs

	session *session
	lost    []string // the hosts that it has lost

	// Only a shard's own lane has these.
	main     *lane
	reserved *venue.Slot // taken when the shards were counted, for the first setup
	merged   bool        // no slot was free, so the shard runs in main's workspace
}

// session is a lane's time on one slot.
type session struct {
	slot   *venue.Slot
	worker *worker.Lane
	gate   *venue.Gate
	// ctx ends when the link to the worker does.
	ctx     context.Context
	working sync.WaitGroup
	// casualties are the attempts that ended with the link. They are journalled
	// together with the lane's move, so that a move wakes no waiter.
	casualties []*run.Finished
}

func (c *coordinator) addLane(setupID string, plan run.LanePlan, main *lane) *lane {
	l := &lane{plan: plan, main: main, byTask: map[string]*job{}}
	l.setup = c.addJob(l, setupID, pipeline.Task{})
	c.lanes = append(c.lanes, l)
	return l
}

func (c *coordinator) setPhase(l *lane, phase api.LanePhase, host string, position int) {
	state := &api.Lane{Setup: l.setup.id, Platform: l.plan.Platform, Phase: phase, Host: host, Position: position}
	for _, host := range c.plan.Pools[l.plan.Platform] {
		state.Pool = append(state.Pool, host.Name)
	}
	c.journal.Add(run.Event{Lane: state})
}

// advanceLane sets a lane up, starts and skips what its graph says, or gives its slot back.
func (c *coordinator) advanceLane(l *lane) {
	switch setup := c.status(l.setup.id); {
	case l.left == 0:
		if s := l.session; s != nil && s.ctx.Err() == nil {
			l.session = nil
			go c.release(s.slot, func() {
				if l.left == 0 {
					c.setPhase(l, api.LaneClosed, s.slot.Host.Name, 0)
				}
			})
		}
	case setup == api.Pending:
		// A shard's lane takes only a slot that is free after its main lane has one.
		if l.main == nil || l.main.session != nil {
			c.open(l)
		}
	case setup == api.Running:
	case setup != api.OK:
		c.endAll(l.jobs, api.Skipped)
	case l.session != nil && l.session.ctx.Err() == nil:
		start, skip := l.scheduler.Next()
		for _, task := range skip {
			c.end(l.byTask[task], api.Skipped)
		}
		for _, task := range start {
			switch j := l.byTask[task]; {
			case j.split != nil:
				if j.split.ready = true; c.status(j.id) == api.Pending {
					c.start(j, l.session.slot.Host.Name, 0)
				}
			case j.stop == nil && c.status(j.id) == api.Pending:
				c.launch(j, l.session)
			}
		}
	}
}

// schedule gives the lane a scheduler that starts from its nodes' present results.
func (c *coordinator) schedule(l *lane) {
	done := map[string]bool{}
	for task, j := range l.byTask {
		if status := c.status(j.id); status.Done() {
			done[task] = status == api.OK
		}
		if j.split != nil {
			j.split.ready = false
		}
	}
	l.scheduler = pipeline.NewScheduler(l.graph, done)
}

// leftBehind lists what must run again before these tasks of the lane, because
// it passed in a workspace that the lane no longer has. in is what will anyway.
func (c *coordinator) leftBehind(l *lane, tasks []string, in map[string]bool) (jobs []*job) {
	if l.graph == nil || c.Manifest.Mode == api.InPlace {
		return nil
	}
	passed := func(j *job) bool { return c.status(j.id) == api.OK }
	gone := func(j *job) bool { return passed(j) && (l.session == nil || j.ranOn != l.session) }
	for _, task := range l.graph.Replay(tasks).Tasks {
		isTask := func(t pipeline.Task) bool { return t.ID == task.ID }
		switch j := l.byTask[task.ID]; {
		case j.split == nil:
			if gone(j) {
				jobs = append(jobs, j)
			}
		// Of a sharded recipe, only the first shard leaves files here, and only a dependant needs them.
		case (in[j.id] || passed(j)) && gone(j.split.shards[0]):
			others := slices.DeleteFunc(slices.Clone(tasks), func(id string) bool { return id == task.ID })
			if slices.ContainsFunc(l.graph.Replay(others).Tasks, isTask) {
				jobs = append(jobs, j, j.split.shards[0])
			}
		}
	}
	return jobs
}

// release gives a slot back, once its recipes are dead, and takes a step.
func (c *coordinator) release(slot *venue.Slot, then func()) {
	slot.Release()
	c.step(func() {
		c.sessions--
		then()
	})
}

// watch handles a worker that goes away while its lane still needs it.
func (c *coordinator) watch(l *lane, s *session, linkEnded context.CancelCauseFunc) {
	<-s.slot.Link.Done()
	c.mu.Lock()
	linkEnded(linkLoss(s.slot, s.slot.Link.Err()))
	needed := l.session == s
	c.mu.Unlock()
	if !needed {
		return
	}
	s.working.Wait()
	c.release(s.slot, func() {
		l.session = nil
		c.abandon(l, s.slot.Host, s.casualties, context.Cause(s.ctx))
	})
}

func linkLoss(slot *venue.Slot, cause error) error {
	if slot.Host.Local() {
		return fmt.Errorf("the lane's worker died: %w", cause)
	}
	return fmt.Errorf("the link to %s was lost: %w", slot.Host.Name, cause)
}

// abandon ends the attempts that a lost worker had, and moves the lane to
// another slot if it may. A loss is the machinery's fault, never a recipe's.
func (c *coordinator) abandon(l *lane, host venue.Host, casualties []*run.Finished, cause error) {
	var unfinished []string
	for _, f := range casualties {
		unfinished = append(unfinished, f.Node)
		c.finish(f)
	}
	for _, j := range l.jobs {
		if !c.status(j.id).Done() {
			unfinished = append(unfinished, j.id)
		}
	}
	c.setPhase(l, api.LaneClosed, host.Name, 0)
	if len(unfinished) == 0 {
		return
	}
	move := !host.Local() && len(l.lost) < maxMoves
	for _, id := range unfinished {
		// With no casualty, one waiting node has to carry the news.
		if j := c.jobs[id]; c.status(id) == api.Running || (!move && len(casualties) == 0 && id == unfinished[0]) {
			c.finish(errored(j, cause))
		} else if !move {
			c.end(j, api.Skipped)
		}
	}
	if move {
		l.lost = append(l.lost, host.Name)
		c.reset("", retry.Closure{Roots: slices.Clip(unfinished)})
	}
}

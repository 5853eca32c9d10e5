package coordinator

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
)

// Neither verb heeds its caller's context: once begun, a request is carried through.

func (c *coordinator) retry(_ context.Context, in api.RetryInput) (run.Ack, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	crashpoint.At("coordinator.asked")
	c.mu.Lock()
	_, repeated := c.journal.Request(in.RequestID)
	results, settled := c.journal.Own(), c.journal.Settled
	closed := settled && (c.leaving || !c.Manifest.Options.Linger)
	c.mu.Unlock()
	if repeated || closed {
		return c.sync()
	}
	wanted, err := retry.Wanted(results, in)
	if err != nil {
		return run.Ack{}, c.outsideThisRun(in, err)
	}
	if settled {
		if err := c.reoccupy(); err != nil {
			return run.Ack{}, err
		}
	}

	var closure retry.Closure
	c.step(func() {
		c.paused = true
		closure = retry.Close(c.journal.Own(), wanted)
	})
	if err := c.clear(closure.All()); err != nil {
		return run.Ack{}, err
	}
	c.step(func() {
		c.paused = false
		c.reset(in.RequestID, closure)
	})
	defer crashpoint.At("coordinator.journalled")
	return c.sync()
}

// outsideThisRun explains a refusal that comes of asking a live relaunch for a node that it left out.
func (c *coordinator) outsideThisRun(in api.RetryInput, refusal error) error {
	if l := c.Manifest.Lineage; l != nil && in.ExpectAttempt == nil && (in.Selector != "" || len(in.Selectors) > 0) {
		if _, err := retry.Wanted(l.Results, in); err == nil {
			return api.Refuse(api.BadInput, "run %s retries other nodes and is still going; wait for it to settle and ask again", c.Manifest.ID).
				Suggest("odu", "wait", "--settle", "--run", c.Manifest.ID)
		}
	}
	return refusal
}

// reoccupy takes the checkout again for a lingering run, which freed it when it settled.
func (c *coordinator) reoccupy() error {
	gate, err := c.catalog.Gate(c.ctx, c.Manifest.RepoRoot)
	if err != nil {
		return err
	}
	defer gate.Turn.Release()
	if other, err := gate.Occupy(c.Manifest.ID); err != nil {
		return err
	} else if other != "" {
		return api.Refuse(api.NotReplayable, "run %s is using the checkout now; wait for it to end, then retry", other)
	}
	c.step(func() { c.checkout = gate.Live })
	return nil
}

// clear stops the nodes' attempts, and kills what they left in the background.
func (c *coordinator) clear(ids []string) error {
	var killing sync.WaitGroup
	defer killing.Wait()
	c.step(func() {
		for _, id := range ids {
			j := c.jobs[id]
			if s, attempt := j.ranOn, c.journal.Node(id).Latest().Attempt; j.stop != nil {
				c.end(j, api.Cancelled)
			} else if s != nil && c.status(id).Done() {
				killing.Go(func() { _ = s.worker.Stop(s.ctx, id, attempt) }) // a worker that is gone has killed them
			}
		}
	})
	return c.await(c.ctx, func() bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return c.jobs[id].stop != nil })
	})
}

// reset gives nodes new attempts, along with the prerequisites whose workspace is gone.
func (c *coordinator) reset(requestID string, closure retry.Closure) {
	in := map[string]bool{}
	byLane := map[*lane][]string{}
	for _, id := range closure.All() {
		j := c.jobs[id]
		in[id], byLane[j.lane] = true, append(byLane[j.lane], j.task.ID)
	}
	for l, tasks := range byLane {
		if l.session == nil && c.status(l.setup.id).Done() {
			in[l.setup.id] = true
		}
		for _, j := range c.leftBehind(l, tasks, in) {
			in[j.id] = true
		}
	}

	event := &run.Retry{RequestID: requestID, Roots: closure.Roots, Dependants: closure.Dependants}
	for _, n := range c.journal.Nodes {
		// What still runs here is a sharded recipe, which will count its shards' new results.
		if latest := n.Latest(); in[n.ID] && latest.Status != api.Running {
			attempt := api.NodeAttempt{Node: n.ID, Attempt: latest.Attempt}
			if latest.Status.Done() {
				attempt.Attempt++
				c.jobs[n.ID].lane.left++
			}
			event.Attempts = append(event.Attempts, attempt)
		}
	}
	c.journal.Add(run.Event{Retry: event})
	for _, attempt := range event.Attempts {
		c.statuses.want(c.journal.Node(attempt.Node))
	}
	for l := range byLane {
		if l.graph != nil {
			c.schedule(l)
		}
	}
}

// cancel answers once what it covers has stopped and, for the whole run, once that has settled.
func (c *coordinator) cancel(_ context.Context, in api.CancelInput) (run.Ack, error) {
	if err := c.stopScope(in); err != nil {
		return run.Ack{}, err
	}
	if in.Scope.Kind == api.CancelRun {
		// A retry may have got in since, and is not ours to wait for.
		if err := c.await(c.ctx, func() bool { return c.journal.Settled || c.journal.Unfinished() > 0 }); err != nil {
			return run.Ack{}, err
		}
		return c.leave(c.ctx, struct{}{})
	}
	return c.sync()
}

func (c *coordinator) stopScope(in api.CancelInput) (err error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	crashpoint.At("coordinator.asked")
	var ids []string
	endScope := func() {
		ids, err = retry.Cancels(c.journal.Own(), in.Scope)
		for _, id := range ids {
			c.end(c.jobs[id], api.Cancelled)
		}
	}
	c.step(func() {
		if _, repeated := c.journal.Request(in.RequestID); (repeated && in.RequestID != "") || c.journal.Settled {
			return
		}
		if ids, err = retry.Cancels(c.journal.Own(), in.Scope); err == nil {
			c.journal.Add(run.Event{Cancel: describeCancel(in, ids)})
			endScope()
		}
	})
	defer crashpoint.At("coordinator.journalled")
	// A lane that moves at this moment gives its nodes new attempts, which are covered too.
	for err == nil && len(ids) > 0 {
		nudge(c.urgent)
		if err = c.await(c.ctx, func() bool {
			return !slices.ContainsFunc(ids, func(id string) bool { return c.jobs[id].stopping })
		}); err == nil {
			c.step(endScope)
		}
	}
	return err
}

func describeCancel(in api.CancelInput, ids []string) *run.Cancel {
	event := &run.Cancel{RequestID: in.RequestID, Effective: api.Effect(in.Scope.Kind)}
	switch {
	case len(ids) == 0:
		event.Effective, event.Detail = api.Nothing, "it had already ended"
	case len(ids) == 1:
		event.Detail = "cancelled " + ids[0]
	default:
		event.Detail = fmt.Sprintf("cancelled %d nodes", len(ids))
	}
	return event
}

package coordinator

import (
	"context"
	"time"

	"github.com/odu-ci/odu/odu/internal/store/run"
)

// syncEvery batches the syncs of ordinary progress. What wakes a waiter is synced at once.
const syncEvery = 25 * time.Millisecond

// write journals the events of one step together. The caller holds c.mu.
func (c *coordinator) write(events []run.Event) error {
	if len(events) == 0 {
		return nil
	}
	for _, e := range events {
		c.journal.Add(e)
	}
	if err := c.journal.Flush(); err != nil {
		return err
	}
	for _, e := range events {
		if e.Settled && c.copies != nil {
			c.copies.Result(c.journal.Row(), c.journal.Results().Nodes, c.journal.Debt)
		}
		if e.Settled {
			notify(c.settled)
		}
		if e.Cancel != nil || (e.Finished != nil && e.Finished.Status.Red()) {
			notify(c.urgent)
		}
	}
	notify(c.dirty)
	return nil
}

// notify leaves a signal in a channel with room for one, unless one is there already.
func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// keepSynced syncs the journal as it grows.
func (c *coordinator) keepSynced() {
	for range c.dirty {
		if _, err := c.sync(); err != nil {
			return
		}
		select {
		case <-c.urgent:
		case <-time.After(syncEvery):
		}
	}
}

// sync puts the journal on the disk, and only then tells the service how far it goes.
func (c *coordinator) sync() (run.Ack, error) {
	c.mu.Lock()
	seq := c.journal.Seq
	c.mu.Unlock()
	if seq > c.synced.Get() {
		if err := c.journal.Sync(); err != nil {
			c.fail(err)
		}
	}
	if c.ctx.Err() != nil {
		return run.Ack{}, context.Cause(c.ctx)
	}
	c.synced.Update(func(known int64) int64 { return max(known, seq) })
	return run.Ack{Seq: seq}, nil
}

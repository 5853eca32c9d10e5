package coordinator

import (
	"context"
	"time"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
)

// lingerFor is how long a settled run in the checkout itself stays open to retries.
const lingerFor = 30 * time.Minute

// live settles the run each time that it has nothing left to do, and returns when it is time to exit.
func (c *coordinator) live() error {
	for {
		if err := c.await(c.ctx, c.idle); err != nil {
			return err
		}
		if !c.settle() {
			continue
		}
		if _, err := c.sync(); err != nil {
			return err
		}
		if !c.Manifest.Options.Linger {
			c.statuses.payOff()
			return context.Cause(c.ctx)
		}
		if !c.linger() {
			return context.Cause(c.ctx)
		}
	}
}

func (c *coordinator) idle() bool { return c.journal.Unfinished() == 0 && c.sessions == 0 }

// settle reports false if a retry got in first. One that comes later finds the run settled.
func (c *coordinator) settle() bool {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.mu.Lock()
	idle := c.idle()
	c.mu.Unlock()
	if !idle {
		return false
	}
	crashpoint.At("coordinator.settling")
	c.statuses.catchUp()
	c.step(func() {
		c.checkout.Release()
		c.journal.Add(run.Event{Settled: true})
		if c.plan.CIFiles && c.journal.Flush() == nil {
			c.copies.Result(c.journal.Row(), c.journal.Results().Nodes, c.journal.Debt)
		}
	})
	return true
}

// linger waits for a retry, and reports whether one came.
func (c *coordinator) linger() (retried bool) {
	ctx, cancel := context.WithTimeout(c.ctx, lingerFor)
	defer cancel()
	_ = c.await(ctx, func() bool { return c.leaving || !c.journal.Settled }) // the time may run out
	c.turn.Lock()
	defer c.turn.Unlock()
	c.step(func() {
		retried = !c.journal.Settled
		c.leaving = !retried
	})
	return retried
}

func (c *coordinator) leave(context.Context, struct{}) (run.Ack, error) {
	c.step(func() { c.leaving = c.leaving || c.journal.Settled })
	return c.sync()
}

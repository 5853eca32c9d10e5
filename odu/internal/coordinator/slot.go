package coordinator

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/fleet/jobs"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// slot is what stands behind one of the core's slots.
type slot struct {
	*slots.Slot
	ref core.Slot
	// These are set by the lane's setup, before the core hears that it has ended.
	lane *worker.Lane
	jobs *jobs.Limiter
}

// acquire takes a slot. The caller must hand it to the core, which gives it back.
func (c *coordinator) acquire(ctx context.Context, request slots.Request) (*slot, error) {
	request.Pool = c.plan.Pools[request.Platform]
	taken, err := c.broker.Acquire(ctx, request)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	s := &slot{Slot: taken}
	s.ref = core.Slot{ID: core.SlotID(c.lastID), Host: s.Host.Name, Local: s.Host.Local()}
	c.slots[s.ref.ID] = s
	return s, nil
}

// acquireFree takes up to n of the slots that are free now, side by side, since each may cost an ssh connection.
func (c *coordinator) acquireFree(ctx context.Context, platform string, n int) []core.Slot {
	others := -1 // the main lane has one
	for _, host := range c.plan.Pools[platform] {
		others += host.Slots
	}
	free := make([]core.Slot, max(0, min(n, others)))
	var taking sync.WaitGroup
	for i := range free {
		taking.Go(func() {
			// A slot that is busy or out of reach only makes the total smaller.
			s, err := c.acquire(ctx, slots.Request{Platform: platform, NoWait: true, Narrate: io.Discard})
			if err == nil {
				free[i] = s.ref
			}
		})
	}
	taking.Wait()
	return slices.DeleteFunc(free, func(s core.Slot) bool { return s.ID == 0 })
}

func (c *coordinator) slot(id core.SlotID) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.slots[id]
}

func (c *coordinator) release(s *slot) {
	c.keepChanges(s)
	s.EndWorker()
	s.jobs.Close()
	s.Release()
	c.handle(core.Released{Slot: s.ref.ID})
}

// reportLoss waits for the slot's link to end, and tells the core why it did.
func (c *coordinator) reportLoss(s *slot) {
	<-s.Link.Done()
	cause := fmt.Errorf("the link to %s was lost: %w", s.Host.Name, s.Link.Err())
	if s.Host.Local() {
		cause = fmt.Errorf("the lane's worker died: %w", s.Link.Err())
	}
	c.handle(core.LinkLost{Slot: s.ref.ID, Cause: cause})
}

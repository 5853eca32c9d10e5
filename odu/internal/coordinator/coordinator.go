package coordinator

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/venue"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

// syncEvery batches the syncs of ordinary progress. What wakes a waiter is synced at once.
const syncEvery = 25 * time.Millisecond

// coordinator changes its state only in steps. Slow work happens between
// steps, in goroutines that end with a step of their own.
type coordinator struct {
	Handoff
	plan     Plan
	catalog  *history.Catalog
	broker   *venue.Broker
	statuses *statuses
	copies   Copies // set if plan.CIFiles
	files    func() []string
	listener net.Listener
	synced   *surface.CellState[int64]

	// ctx ends, with the cause, when the coordinator cannot go on.
	ctx  context.Context
	fail context.CancelCauseFunc

	// turn orders retries, cancellations and settlement, each of which takes several steps.
	turn sync.Mutex
	// dirty and urgent ask announce for a sync.
	dirty, urgent chan struct{}

	mu       sync.Mutex // guards the rest, and the lanes and jobs
	journal  *history.Journal
	changed  chan struct{} // closed after each step
	lanes    []*lane
	splits   []*split
	jobs     map[string]*job // by node id
	sessions int             // slots held, or being given back
	paused   bool            // a retry is stopping nodes, so nothing may start, be skipped or close
	leaving  bool
	checkout *filelock.Lock
}

func newCoordinator(h Handoff, plan Plan, catalog *history.Catalog, journal *history.Journal) *coordinator {
	m := h.Manifest
	c := &coordinator{Handoff: h, plan: plan, catalog: catalog, journal: journal, jobs: map[string]*job{},
		changed: make(chan struct{}), dirty: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	c.ctx, c.fail = context.WithCancelCause(context.Background())
	c.broker = &venue.Broker{State: h.Folders.Root, Self: h.Self, Install: h.Install, Env: h.Env,
		Label: api.Label(m.SHA, m.Seq), Checkout: m.RepoRoot,
		Nested: catalog.Owned(h.Env.Get("ODU_RUN_ID")), RunLock: journal.Lock()}
	c.statuses = newStatuses(c)
	c.files = sync.OnceValue(func() []string {
		files, _ := Store(h.Folders).Files(c.ctx, h.Env, plan.Content) // without them, paths stay as the log has them
		return files
	})
	for _, plan := range m.Lanes {
		c.addLane(run.SetupID(plan.Platform), plan, nil)
	}
	return c
}

func (c *coordinator) failIf(err error) {
	if err != nil {
		c.fail(err)
	}
}

// step makes a change, does all that follows from it, and writes the events
// together, so that nobody sees a part of them.
func (c *coordinator) step(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	for seq := int64(-1); seq != c.journal.Seq && !c.paused && c.ctx.Err() == nil; {
		seq = c.journal.Seq
		for _, l := range c.lanes {
			c.advanceLane(l)
		}
		for _, s := range c.splits {
			c.advanceSplit(s)
		}
	}
	c.failIf(c.journal.Flush())
	nudge(c.dirty)
	close(c.changed)
	c.changed = make(chan struct{})
}

// await blocks until done, which may read the state, returns true.
func (c *coordinator) await(ctx context.Context, done func() bool) error {
	for {
		c.mu.Lock()
		ok, changed := done(), c.changed
		c.mu.Unlock()
		if ok {
			return context.Cause(c.ctx)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (c *coordinator) status(id string) api.Status { return c.journal.Node(id).Latest().Status }

// announce syncs the journal and only then tells the service how far it goes.
func (c *coordinator) announce() {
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

func (c *coordinator) sync() (run.Ack, error) {
	c.mu.Lock()
	seq := c.journal.Seq
	c.mu.Unlock()
	if seq > c.synced.Get() {
		c.failIf(c.journal.Sync())
	}
	if c.ctx.Err() != nil {
		return run.Ack{}, context.Cause(c.ctx)
	}
	c.synced.Update(func(known int64) int64 { return max(known, seq) })
	return run.Ack{Seq: seq}, nil
}

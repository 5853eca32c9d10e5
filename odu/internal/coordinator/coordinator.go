package coordinator

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/fleet/hold"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

// coordinator is the shell around a run's core. Slow effects run in goroutines that end with an input.
type coordinator struct {
	Handoff
	plan     Plan
	catalog  *history.Catalog
	broker   *slots.Broker
	statuses *statuses
	copies   Copies // set if plan.CIFiles
	files    func() []string
	listener net.Listener
	synced   *surface.CellState[int64]

	// ctx ends, with the cause, when the coordinator cannot go on.
	ctx  context.Context
	fail context.CancelCauseFunc
	// leaving also ends when the core says to exit.
	leaving context.Context
	leave   context.CancelFunc
	// dirty and urgent ask for a sync of the journal, and settled says that the run has.
	dirty, urgent, settled chan struct{}

	mu        sync.Mutex // guards the rest
	core      *core.Run
	journal   *history.Journal
	slots     map[core.SlotID]*slot
	stops     map[core.Ticket]context.CancelFunc
	answers   map[core.Call]chan error
	lastID    int // of a slot or a call
	checkout  *filelock.Lock
	timedUpTo int64 // the last event that the pipeline's timings have
}

func newCoordinator(h Handoff, plan Plan, catalog *history.Catalog, journal *history.Journal) *coordinator {
	m := h.Manifest
	config := core.Config{Manifest: m, Pools: map[string][]string{}, Past: readPast(h)}
	for platform, pool := range plan.Pools {
		config.Pools[platform] = pool.Names()
	}
	c := &coordinator{
		Handoff: h, plan: plan, catalog: catalog, journal: journal, core: core.New(config),
		dirty: make(chan struct{}, 1), urgent: make(chan struct{}, 1), settled: make(chan struct{}, 1),
		slots:   map[core.SlotID]*slot{},
		stops:   map[core.Ticket]context.CancelFunc{},
		answers: map[core.Call]chan error{},
	}
	c.ctx, c.fail = context.WithCancelCause(context.Background())
	c.leaving, c.leave = context.WithCancel(c.ctx)
	setting := slots.Setting{State: h.Folders.Root, Self: h.Self, Install: h.Install, Env: h.Env}
	c.broker = &slots.Broker{
		Setting: setting, Label: api.Label(m.SHA, m.Seq), Lender: hold.Checkout{Setting: setting, Root: m.RepoRoot},
		Nested: catalog.Owned(h.Env.Get("ODU_RUN_ID")), RunLock: journal.Lock(),
	}
	c.statuses = newStatuses(c)
	c.files = sync.OnceValue(c.testedFiles)
	return c
}

// handle takes the core through one step. No effect begins until the step's events are written.
func (c *coordinator) handle(in core.Input) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return
	}
	events, effects := c.core.Step(time.Now().UnixMilli(), in)
	if err := c.write(events); err != nil {
		c.fail(err)
		return
	}
	for _, effect := range effects {
		c.perform(effect)
	}
}

// perform starts an effect. The caller holds c.mu, so this must not wait, nor call handle.
func (c *coordinator) perform(effect core.Effect) {
	switch e := effect.(type) {
	case core.SetUp:
		c.spawn(e.Work, func(ctx context.Context, log string) { c.setUp(ctx, e, log) })
	case core.Start:
		s := c.slots[e.Slot]
		c.spawn(e.Work, func(ctx context.Context, log string) { c.runRecipe(ctx, e, s, log) })
	case core.WriteLog:
		c.spawn(e.Work, func(_ context.Context, log string) { c.writeLog(e, log) })
	case core.Lock:
		go c.lock(c.stoppable(e.Ticket), e, c.slots[e.Slot])
	case core.Stop:
		c.stop(e.Ticket)
	case core.AskForJob:
		c.slots[e.Slot].jobs.Ask()
	case core.ReturnJob:
		c.slots[e.Slot].jobs.Return()
	case core.Kill:
		go c.kill(e, c.slots[e.Slot])
	case core.Release:
		go c.release(c.slots[e.Slot])
		delete(c.slots, e.Slot)
	case core.Post:
		c.statuses.post(c.journal.Node(e.Node))
	case core.Occupy:
		go func() { c.handle(core.Occupied{Err: c.occupy()}) }()
	case core.Settle:
		go c.settle(c.checkout)
	case core.Answer:
		c.answers[e.Call] <- e.Err
		delete(c.answers, e.Call)
	case core.Exit:
		c.leave()
	}
}

// spawn carries out an attempt in a goroutine, and gives it the path of its log. The caller holds c.mu.
func (c *coordinator) spawn(w core.Work, do func(ctx context.Context, log string)) {
	ctx, log := c.stoppable(w.Ticket), c.journal.LogPath(c.journal.Node(w.Node), w.Attempt)
	go func() {
		do(ctx, log)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stop(w.Ticket) // only to forget it
	}()
}

// stoppable gives a context that ends when the ticket is stopped. The caller holds c.mu, as for stop.
func (c *coordinator) stoppable(ticket core.Ticket) context.Context {
	ctx, stop := context.WithCancel(c.ctx)
	c.stops[ticket] = stop
	return ctx
}

func (c *coordinator) stop(ticket core.Ticket) {
	if stop := c.stops[ticket]; stop != nil {
		stop()
		delete(c.stops, ticket)
	}
}

// copyLog leaves a sealed log where the checkout's scripts look for it.
func (c *coordinator) copyLog(node, path string) {
	if c.copies != nil {
		c.copies.Log(node, path)
	}
}

// ask gives the core a request, and answers once what came of it is on the disk.
// It takes no context of the caller's: once begun, a request is carried through.
func (c *coordinator) ask(request func(core.Call) core.Input) (run.Ack, error) {
	answer := make(chan error, 1)
	c.mu.Lock()
	c.lastID++
	call := core.Call(c.lastID)
	c.answers[call] = answer
	c.mu.Unlock()
	c.handle(request(call))
	select {
	case err := <-answer:
		if err != nil {
			return run.Ack{}, err
		}
	case <-c.ctx.Done():
	}
	return c.sync()
}

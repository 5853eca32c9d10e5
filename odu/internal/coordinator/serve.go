package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/core"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

const (
	// lingerFor is how long a settled run in the checkout itself stays open to retries.
	lingerFor       = 30 * time.Minute
	lookForRunEvery = time.Second
)

// serve runs until the run has settled and nothing is left to linger for. If
// the journal cannot be written it stops at once: the workers then kill their
// recipes, and the free lock tells everyone that the run is lost.
func (c *coordinator) serve() error {
	defer c.listener.Close()
	srv := surface.NewServer(run.Coordinator)
	c.synced = run.Synced.Serve(srv, 0)
	run.RetryLive.Serve(srv, c.retry)
	run.CancelLive.Serve(srv, c.cancel)
	run.Leave.Serve(srv, c.leaveIfSettled)
	go func() { c.fail(srv.Serve(context.Background(), c.listener, run.Exposure)) }()
	go c.keepSynced()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		c.awaitReasonToCancel(signals)
		// It fails only if the coordinator has.
		_, _ = c.cancel(c.ctx, api.CancelInput{Scope: api.CancelScope{Kind: api.CancelRun}})
	}()

	c.handle(core.Begin{})
	c.awaitEnd()
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	// Answers that are on their way get out before the lock says that we are gone.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := srv.Shutdown(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	c.listener.Close()
	c.mu.Lock() // for good: nothing may write after this
	return c.journal.Close()
}

// awaitReasonToCancel returns at a signal, or when the run has been removed from the state
// folder. Nobody could then read its verdict, or reach it to stop its recipes.
func (c *coordinator) awaitReasonToCancel(signals <-chan os.Signal) {
	// No notification tells of every way in which a folder, or one above it, can go.
	look := time.NewTicker(lookForRunEvery)
	defer look.Stop()
	for c.catalog.Has(c.Manifest.ID) {
		select {
		case <-signals:
			return
		case <-look.C:
		}
	}
	slog.Warn("the run is cancelled, as its folder is gone", "run", c.Manifest.ID)
}

// awaitEnd returns when it is time to exit.
func (c *coordinator) awaitEnd() {
	var lingered <-chan time.Time
	for {
		select {
		case <-c.settled:
			if _, err := c.sync(); err != nil {
				return
			}
			if !c.Manifest.Options.Linger {
				c.statuses.payOff()
				return
			}
			lingered = time.After(lingerFor)
		case <-lingered:
			_, _ = c.leaveIfSettled(c.ctx, struct{}{}) // it fails only if the coordinator has
		case <-c.leaving.Done():
			return
		}
	}
}

func (c *coordinator) retry(_ context.Context, in api.RetryInput) (run.Ack, error) {
	crashpoint.At("coordinator.asked")
	defer crashpoint.At("coordinator.journalled")
	return c.ask(func(call core.Call) core.Input { return core.Retry{Call: call, Request: in} })
}

func (c *coordinator) cancel(_ context.Context, in api.CancelInput) (run.Ack, error) {
	crashpoint.At("coordinator.asked")
	defer crashpoint.At("coordinator.journalled")
	return c.ask(func(call core.Call) core.Input { return core.Cancel{Call: call, Request: in} })
}

func (c *coordinator) leaveIfSettled(context.Context, struct{}) (run.Ack, error) {
	return c.ask(func(call core.Call) core.Input { return core.Leave{Call: call} })
}

// settle frees the checkout before the verdict is out, so that whoever hears it can start another run.
func (c *coordinator) settle(checkout *filelock.Lock) {
	crashpoint.At("coordinator.settling")
	c.statuses.catchUp()
	c.keepTimings()
	checkout.Release()
	c.handle(core.ReadyToSettle{})
}

func (c *coordinator) occupy() error {
	lock, err := c.catalog.LockPipeline(c.ctx, c.Manifest)
	if err != nil {
		return err
	}
	defer lock.Turn.Release()
	other, err := lock.Occupy(c.Manifest)
	if err != nil {
		return err
	}
	if other != "" {
		return api.Refuse(api.NotReplayable, "run %s is using the checkout now; wait for it to end, then retry", other)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checkout = lock.Live
	return nil
}

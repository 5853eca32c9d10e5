package registry

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface"
)

// A coordinator is stale once it has missed a heartbeat and then a redial.
const (
	heartbeatEvery   = 2 * time.Second
	heartbeatTimeout = 4 * time.Second
	redialPatience   = 3 * time.Second
)

// Run is one run's state, kept current. Any number of goroutines may use it.
type Run struct {
	// Manifest never changes.
	Manifest *run.Manifest
	// Coordinator reaches the run's coordinator. It is nil if the run had none when it was opened.
	Coordinator *surface.Client

	registry *Registry
	socket   string
	unowned  chan struct{}
	unsaved  atomic.Bool // it is lost, and the journal could not be made to say so

	mu      sync.RWMutex
	reader  *history.Reader
	changed chan struct{}
}

func newRun(registry *Registry, reader *history.Reader) *Run {
	return &Run{Manifest: reader.Manifest, registry: registry, reader: reader,
		changed: make(chan struct{}), unowned: make(chan struct{})}
}

// View lends the state to look, and returns a channel that closes at the next change.
func (r *Run) View(look func(*history.State)) <-chan struct{} {
	r.mu.RLock()
	defer r.mu.RUnlock()
	look(r.reader.State)
	return r.changed
}

// Unowned closes when nobody holds the run's lock, and its journal has been read to the end.
func (r *Run) Unowned() <-chan struct{} { return r.unowned }

// CatchUp reads the events that the coordinator has written and not yet announced.
func (r *Run) CatchUp() { r.update((*history.Reader).CatchUp) }

// Advance reads the events up to seq, which the coordinator has synced.
func (r *Run) Advance(seq int64) {
	r.update(func(reader *history.Reader) error {
		reader.Stale = false
		return reader.Advance(seq)
	})
}

func (r *Run) update(change func(*history.Reader) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.reader.State
	seq, stale, damage := s.Seq, s.Stale, s.Damage
	logUnlessDone("cannot bring a run up to date", r.Manifest.ID, change(r.reader))
	if s.Seq != seq || s.Stale != stale || s.Damage != damage {
		// The row goes first, so that whoever is woken finds the board agreeing.
		r.registry.put(s.Row())
		close(r.changed)
		r.changed = make(chan struct{})
	}
}

// attach publishes the run's row, and reports whether it has a writer to follow.
func (r *Run) attach() bool {
	catalog, id := r.registry.catalog, r.Manifest.ID
	r.registry.put(r.reader.Row())
	if _, summarised := catalog.Summary(id); summarised || r.reader.Damage != "" {
		r.CatchUp() // it may have ended since its journal was read
		close(r.unowned)
		return false
	}
	var err error
	r.socket, err = catalog.Socket(id)
	logUnlessDone("cannot name a coordinator's socket", id, err)
	lock, err := filelock.Try(catalog.LockPath(id))
	if errors.Is(err, filelock.ErrHeld) {
		heartbeat := surface.Heartbeat(heartbeatEvery, heartbeatTimeout)
		r.Coordinator = surface.NewClient(surface.DialUnix(r.socket), heartbeat)
		return true
	}
	r.finish(lock, err)
	return false
}

// follow waits on the run's lock, since only the kernel can prove its writer
// gone, and meanwhile reads the journal as far as the coordinator has synced it.
func (r *Run) follow() {
	registry, id := r.registry, r.Manifest.ID
	ctx, stop := context.WithCancel(registry.ctx)
	defer stop()
	defer r.Coordinator.Close()
	go r.listen(ctx)
	lock, err := filelock.Wait(ctx, registry.catalog.LockPath(id))
	if ctx.Err() != nil {
		lock.Release()
		return
	}
	unlock := registry.loading.lock(id)
	r.finish(lock, err)
	registry.retire(id)
	if !registry.catalog.Has(id) {
		registry.remove(id) // its folder was deleted while it ran
	}
	unlock()
	registry.ended()
}

func (r *Run) listen(ctx context.Context) {
	silence := time.AfterFunc(redialPatience, func() {
		r.update(func(reader *history.Reader) error {
			reader.Stale = true
			return reader.CatchUp()
		})
	})
	defer silence.Stop()
	for {
		heard := false
		for seq, err := range run.Synced.Watch(ctx, r.Coordinator) {
			if err == nil {
				heard = true
				silence.Stop()
				r.Advance(seq)
			}
		}
		if heard {
			silence.Reset(redialPatience)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// finish takes over from a writer that is gone, given the outcome of taking its lock.
func (r *Run) finish(lock *filelock.Lock, lockErr error) {
	defer close(r.unowned)
	r.update(func(reader *history.Reader) error {
		if lockErr != nil {
			// Nothing is proven, so nothing is declared lost. The next Open tries again.
			r.unsaved.Store(!reader.Final())
			reader.Stale = true
			return errors.Join(lockErr, reader.CatchUp())
		}
		_ = os.Remove(r.socket) // only a killed coordinator leaves it
		err := reader.Recover(lock)
		r.unsaved.Store(err != nil)
		return err
	})
}

// Row is the run's row.
func (r *Run) Row() (row api.Row) {
	r.View(func(s *history.State) { row = s.Row() })
	return row
}

// Package registry is the live index over the catalog: the board's rows, and
// the folded state of every run that is going on. It is derived, and learns of
// every change by notification.
package registry

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// recentRuns is how many finished runs stay folded, for those who page through their logs.
const recentRuns = 32

// Registry may be used by any number of goroutines.
type Registry struct {
	Board

	ctx     context.Context
	catalog *history.Catalog
	ended   func()
	// Index reads every run's row and follows the live ones. Only its first call does anything.
	Index func() error

	// loading orders the reading of each run from disk, so that a slow run holds up no other.
	loading keyedMutex

	mu     sync.Mutex // guards the rest, and is never held during I/O
	open   map[string]*Run
	recent []string // the open runs that have no writer, oldest first
}

// New makes a registry that follows runs until ctx ends. It keeps window up to
// date, and calls ended after each run that it followed has lost its writer.
func New(ctx context.Context, catalog *history.Catalog, window Window, ended func()) *Registry {
	r := &Registry{ctx: ctx, catalog: catalog, ended: ended, open: map[string]*Run{}}
	r.init(window)
	r.Index = sync.OnceValue(r.index)
	return r
}

func (r *Registry) index() error {
	ids, err := r.catalog.IDs()
	if err != nil {
		return err
	}
	rows := make([]*api.Row, len(ids))
	var readers errgroup.Group
	readers.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, id := range ids {
		readers.Go(func() error {
			if row, ok := r.catalog.Summary(id); ok {
				rows[i] = &row
			}
			return nil
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	r.load(rows)
	for i, id := range ids {
		if rows[i] == nil {
			r.Refresh(id)
		}
	}
	return nil
}

// Refresh reads a run again that may have changed with no coordinator to say so.
func (r *Registry) Refresh(id string) {
	defer r.loading.lock(id)()
	r.mu.Lock()
	if slices.Contains(r.recent, id) {
		r.evict(id)
	}
	r.mu.Unlock()
	if !r.catalog.Has(id) {
		r.remove(id)
		return
	}
	if row, ok := r.catalog.Summary(id); ok {
		r.put(row)
		return
	}
	if _, err := r.openLocked(id); err != nil {
		r.put(r.catalog.Unreadable(id, err))
	}
}

// Open gives a run, which it follows for as long as it has a writer. The
// refusals are those of history.Catalog.Read.
func (r *Registry) Open(id string) (*Run, error) {
	defer r.loading.lock(id)()
	return r.openLocked(id)
}

func (r *Registry) openLocked(id string) (*Run, error) {
	r.mu.Lock()
	known := r.open[id]
	if known != nil && known.unsaved.Load() {
		r.evict(id)
		known = nil
	}
	r.mu.Unlock()
	if known != nil {
		return known, nil
	}
	reader, err := r.catalog.Read(id)
	if err != nil {
		if !r.catalog.Has(id) {
			r.remove(id) // someone may have deleted its folder
		}
		return nil, err
	}
	opened := newRun(r, reader)
	hasWriter := opened.attach()
	r.mu.Lock()
	r.open[id] = opened
	r.mu.Unlock()
	if hasWriter {
		go opened.follow()
	} else {
		r.retire(id)
	}
	return opened, nil
}

// retire lets a run without a writer be evicted.
func (r *Registry) retire(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = append(r.recent, id)
	if len(r.recent) > recentRuns {
		r.evict(r.recent[0])
	}
}

// evict needs r.mu.
func (r *Registry) evict(id string) {
	delete(r.open, id)
	r.recent = slices.DeleteFunc(r.recent, func(other string) bool { return other == id })
}

// Find is a run's row, also for a run that the board has not heard of. The
// channel closes when any row changes.
func (r *Registry) Find(id string) (*api.Row, <-chan struct{}) {
	row, changed := r.row(id)
	if row != nil || !run.ValidID(id) || !r.catalog.Has(id) {
		return row, changed
	}
	r.Refresh(id)
	return r.row(id)
}

func logUnlessDone(what, id string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.Error(what, "run", id, "error", err)
	}
}

// Package registry is the live index over the catalog: the board's rows, and
// the folded state of every run that is going on. It is derived, and learns of
// every change by notification.
package registry

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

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

	mu     sync.Mutex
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
	_ = InParallel(len(ids), func(i int) error { // a run without a summary is no error
		if row, ok := r.catalog.Summary(ids[i]); ok {
			rows[i] = &row
		}
		return nil
	})
	r.load(rows)
	for i, id := range ids {
		if rows[i] == nil {
			r.Refresh(id)
		}
	}
	return nil
}

// Watch finds the runs that other processes create or change from now on.
func (r *Registry) Watch() error {
	dir := r.catalog.Announcements()
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	context.AfterFunc(r.ctx, func() { watcher.Close() })
	if err := watcher.Add(dir); err != nil {
		return err
	}
	drain := func(look func(id string)) {
		entries, _ := os.ReadDir(dir) // with the folder gone there is nothing to find
		for _, entry := range entries {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // at worst we look twice
			look(entry.Name())
		}
	}
	drain(func(string) {}) // Index sees these
	go func() {
		for {
			select {
			case event, ok := <-watcher.Events:
				if !ok {
					return
				} else if event.Has(fsnotify.Remove) {
					continue
				}
			case <-watcher.Errors: // events were dropped, but their files are there
			}
			drain(r.Refresh)
		}
	}()
	return nil
}

// Refresh reads a run again that may have changed with no coordinator to say so.
func (r *Registry) Refresh(id string) {
	r.mu.Lock()
	if slices.Contains(r.recent, id) {
		r.evict(id)
	}
	r.mu.Unlock()
	if !r.catalog.Has(id) {
		r.remove(id)
	} else if row, ok := r.catalog.Summary(id); ok {
		r.put(row)
	} else if _, err := r.Open(id); err != nil {
		r.put(r.catalog.Unreadable(id, err))
	}
}

// Open gives a run, which it follows for as long as it has a writer. The
// refusals are those of history.Catalog.Read.
func (r *Registry) Open(id string) (*Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.open[id]; known != nil && !known.unsaved.Load() {
		return known, nil
	}
	r.evict(id)
	reader, err := r.catalog.Read(id)
	if err != nil {
		return nil, err
	}
	opened := newRun(r, reader)
	r.open[id] = opened
	if opened.attach() {
		go opened.follow()
	} else {
		r.retire(id)
	}
	return opened, nil
}

// Glance lends look the state behind a row. Unlike Open it does not keep a run
// that has ended, so many can be read at once, and push no other out.
func (r *Registry) Glance(row *api.Row, look func(*history.State)) error {
	if state, ok := r.catalog.Replay(row); ok {
		look(state)
		return nil
	}
	opened, err := r.Open(row.RunID)
	if err == nil {
		opened.View(look)
	}
	return err
}

// retire lets a run without a writer be evicted. It needs r.mu.
func (r *Registry) retire(id string) {
	if r.recent = append(r.recent, id); len(r.recent) > recentRuns {
		r.evict(r.recent[0])
	}
}

func (r *Registry) evict(id string) {
	delete(r.open, id)
	r.recent = slices.DeleteFunc(r.recent, func(other string) bool { return other == id })
}

// Find is a run's row, also for a run that the board has not heard of. The
// channel closes when any row changes.
func (r *Registry) Find(id string) (*api.Row, <-chan struct{}) {
	if row, changed := r.row(id); row != nil || !run.ValidID(id) || !r.catalog.Has(id) {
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

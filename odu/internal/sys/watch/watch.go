// Package watch tells when a file that may not exist yet has changed.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// Files shares one kernel watcher among any number of goroutines, because a
// user may have only a few of those.
type Files struct {
	watcher func() (*fsnotify.Watcher, error)

	mu      sync.Mutex
	waiting map[string]map[chan struct{}]bool // by folder
}

// New makes a Files that works until ctx ends. It costs nothing until it is used.
func New(ctx context.Context) *Files {
	f := &Files{waiting: map[string]map[chan struct{}]bool{}}
	f.watcher = sync.OnceValues(func() (*fsnotify.Watcher, error) {
		watcher, err := fsnotify.NewWatcher()
		if err == nil {
			context.AfterFunc(ctx, func() { watcher.Close() })
			go f.dispatch(watcher)
		}
		return watcher, err
	})
	return f
}

// Next returns a channel that receives when path may have changed, or a folder
// on the way to it has appeared. Look at the file after calling Next, and call
// stop when done.
func (f *Files) Next(path string) (changed <-chan struct{}, stop func(), err error) {
	watcher, err := f.watcher()
	if err != nil {
		return nil, nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	dir, missing, err := watchNearest(watcher, filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	signal := make(chan struct{}, 1)
	if missing != "" && exists(missing) {
		signal <- struct{}{} // it appeared before its parent was watched
	}
	if f.waiting[dir] == nil {
		f.waiting[dir] = map[chan struct{}]bool{}
	}
	f.waiting[dir][signal] = true
	return signal, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.waiting[dir], signal)
		if len(f.waiting[dir]) == 0 {
			delete(f.waiting, dir)
			_ = watcher.Remove(dir) // the folder may be gone
		}
	}, nil
}

// watchNearest watches dir, or else the nearest folder above it that exists.
// missing is the next folder on the way down to dir, or "" if dir is watched.
func watchNearest(watcher *fsnotify.Watcher, dir string) (watched, missing string, err error) {
	for {
		err := watcher.Add(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			return dir, missing, err
		}
		missing = dir
		dir = filepath.Dir(dir)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f *Files) dispatch(watcher *fsnotify.Watcher) {
	for {
		select {
		case event, ok := <-watcher.Events:
			if !ok {
				return
			}
			f.wake(func(dir string) bool { return dir == filepath.Dir(event.Name) })
		case <-watcher.Errors: // events were dropped, so anything may have changed
			f.wake(func(string) bool { return true })
		}
	}
}

func (f *Files) wake(affected func(dir string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for dir, signals := range f.waiting {
		if !affected(dir) {
			continue
		}
		for signal := range signals {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}
}

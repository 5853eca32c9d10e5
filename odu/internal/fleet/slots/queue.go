package slots

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/fleet/watchlock"
)

// A queue is the line for one pool: a folder of locks, named in order of
// arrival. Each waiter watches the one before it and notifies the next when it moves up.
type queue struct {
	dir    string
	name   string // ours, once we have joined
	ticket *watchlock.Lock
}

// ahead counts the live waiters before us, and watches the nearest. Until we
// have joined, that is all of them.
func (q *queue) ahead(w *watchlock.Watcher) (int, error) {
	entries, err := os.ReadDir(q.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	count := 0
	for _, entry := range slices.Backward(entries) {
		if strings.HasSuffix(entry.Name(), ".sock") || (q.name != "" && entry.Name() >= q.name) {
			continue
		}
		path := filepath.Join(q.dir, entry.Name())
		dead, err := watchlock.RemoveIfFree(path)
		if err != nil {
			return 0, err
		}
		if dead {
			continue
		}
		if count == 0 {
			w.WatchHeld(path)
		}
		count++
	}
	return count, nil
}

func (q *queue) join() error {
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return err
	}
	// A new file is lost if another waiter takes it for a dead one before we lock it.
	for q.ticket == nil {
		q.name = fmt.Sprintf("%016x%s", time.Now().UnixNano(), rand.Text()[:4])
		var err error
		q.ticket, err = watchlock.Try(filepath.Join(q.dir, q.name))
		if err != nil {
			return err
		}
	}
	return nil
}

// leave gives up our place, if we have one.
func (q *queue) leave() {
	if q.ticket != nil {
		_ = os.Remove(filepath.Join(q.dir, q.name)) // else the next waiter does
		q.ticket.Release()
		q.ticket = nil
	}
}

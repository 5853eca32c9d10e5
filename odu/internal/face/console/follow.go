package console

import (
	"context"
	"slices"
	"sync"

	"github.com/odu-ci/odu/odu/api"
)

const (
	// snapshotEntries is how many entries a stream opens with.
	snapshotEntries = 100
	// A watcher that falls more than maxBehind changes behind gets a snapshot instead.
	maxBehind = 8
	// wholeSession stands for every entry of a session. Real offsets count from 1.
	wholeSession = 0
)

// watchers are the open streams.
type watchers struct {
	mu  sync.Mutex
	all map[*watcher]bool
}

type watcher struct {
	session string
	changed []int // the offsets to send, or wholeSession
	wake    chan struct{}
}

// tell notes that an entry has changed, or without an offset a whole session. It never waits for a reader.
func (ws *watchers) tell(at place) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if w.session != at.Session || slices.Contains(w.changed, at.Offset) {
			continue
		}
		w.changed = append(w.changed, at.Offset)
		if len(w.changed) > maxBehind {
			w.changed = []int{wholeSession}
		}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

func (ws *watchers) add(session string) (w *watcher, remove func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.all == nil {
		ws.all = map[*watcher]bool{}
	}
	w = &watcher{session: session, changed: []int{wholeSession}, wake: make(chan struct{}, 1)}
	ws.all[w] = true
	return w, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.all, w)
	}
}

func (ws *watchers) take(w *watcher) (offsets []int) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	offsets, w.changed = w.changed, nil
	return offsets
}

func (c *Console) follow(ctx context.Context, in api.ScriptsInput, send func(api.ScriptsFrame) error) error {
	w, remove := c.watchers.add(in.Session)
	defer remove()
	for {
		changed := c.watchers.take(w)
		if len(changed) > 0 {
			frame, err := c.frame(in.Session, changed)
			if err == nil {
				err = send(frame)
			}
			if err != nil {
				return err
			}
		}
		select {
		case <-w.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *Console) frame(session string, offsets []int) (frame api.ScriptsFrame, err error) {
	frame.Snapshot = slices.Contains(offsets, wholeSession)
	if frame.Snapshot {
		offsets, err = c.journal.offsets(session)
		if err != nil {
			return frame, err
		}
	}
	frame.Entries, err = c.journal.entries(session, page(offsets, 0, snapshotEntries))
	slices.SortFunc(frame.Entries, func(a, b api.ScriptEntry) int { return a.Offset - b.Offset })
	return frame, err
}

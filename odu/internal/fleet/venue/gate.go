package venue

import (
	"errors"
	"fmt"
	"sync"
)

// A Gate hands out one lane's jobs. It holds the lane to its own limit and, on this
// machine, to its share of the job budget. Its methods may be called concurrently.
type Gate struct {
	limit   int
	granted func(error)
	done    chan struct{}

	mu               sync.Mutex
	budget           *budget // nil for a lane that shares nothing
	running, waiting int
	closed           error
}

var errReleased = errors.New("the lane has given its slot back")

func newGate(limit int, shared *budget, granted func(error)) *Gate {
	g := &Gate{limit: limit, budget: shared, granted: granted, done: make(chan struct{})}
	if shared != nil {
		go func() {
			for {
				select {
				case <-shared.watcher.changed:
					g.change(func() {})
				case <-g.done:
					return
				}
			}
		}()
	}
	return g
}

// Ask asks for one more job, and does not wait for it.
func (g *Gate) Ask() { g.change(func() { g.waiting++ }) }

// Return gives back a job that was granted.
func (g *Gate) Return() { g.change(func() { g.running-- }) }

// change applies an edit, and then grants what it can.
func (g *Gate) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	n, err := min(g.waiting, g.limit-g.running), g.closed
	if g.budget != nil && err == nil {
		n, err = g.budget.update(g.running, n)
		if err != nil {
			err = fmt.Errorf("share this machine's job budget: %w", err)
		}
	}
	if err != nil {
		n = g.waiting
	} else {
		g.running += n
	}
	g.waiting -= n
	for range n {
		go g.granted(err)
	}
}

// close fails every request, now and later, with cause.
func (g *Gate) close(cause error) {
	g.change(func() {
		if g.closed != nil {
			return
		}
		g.closed = cause
		close(g.done)
		if g.budget != nil {
			g.budget.leave()
		}
	})
}

package venue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Gate admits one lane's jobs, in the order in which they asked. It holds the
// lane to its own limit and, on this machine, to its share of the job budget.
// Its methods may be called concurrently.
type Gate struct {
	limit int
	done  chan struct{}

	mu      sync.Mutex
	budget  *budget // nil for a lane that shares nothing
	running int
	line    []chan error
	closed  error
}

var errReleased = errors.New("the lane has given its slot back")

func newGate(limit int, shared *budget) *Gate {
	g := &Gate{limit: limit, budget: shared, done: make(chan struct{})}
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

// Enter waits until one more job may run. Call leave when the job has ended.
func (g *Gate) Enter(ctx context.Context) (leave func(), err error) { return g.Ask()(ctx) }

// Ask takes a place in the line without waiting, so that jobs which wait in
// goroutines of their own still start in the caller's order. The function that
// it returns is the rest of [Gate.Enter], and must be called exactly once.
func (g *Gate) Ask() func(context.Context) (leave func(), err error) {
	turn := make(chan error, 1)
	g.change(func() { g.line = append(g.line, turn) })
	return func(ctx context.Context) (func(), error) {
		var err error
		select {
		case err = <-turn:
		case <-ctx.Done():
			g.change(func() {
				if i := slices.Index(g.line, turn); i >= 0 {
					g.line = slices.Delete(g.line, i, i+1)
				} else if <-turn == nil { // admitted meanwhile
					g.running--
				}
			})
			err = context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		return sync.OnceFunc(func() { g.change(func() { g.running-- }) }), nil
	}
}

// change applies an edit, and then admits whoever can run.
func (g *Gate) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	n, err := min(len(g.line), g.limit-g.running), g.closed
	if g.budget != nil && err == nil {
		if n, err = g.budget.update(g.running, n); err != nil {
			err = fmt.Errorf("share this machine's job budget: %w", err)
		}
	}
	if err != nil {
		n = len(g.line)
	} else {
		g.running += n
	}
	for _, turn := range g.line[:n] {
		turn <- err
	}
	g.line = g.line[n:]
}

// close fails every waiter, now and later, with cause.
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

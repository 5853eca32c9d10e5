package surface

import (
	"bytes"
	"context"
	"iter"
	"sync"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A Cell is one value that changes. A subscriber gets the current value, and
// then the latest after each change: one that is slow skips values between.
type Cell[T any] struct {
	*Member
	writes []func(*Server, *CellState[T])
}

// NewCell declares a cell, which clients can only read unless [NewSet] or [NewPatch] is declared too.
func NewCell[T any](s *Surface, name, doc string, opts ...Option) *Cell[T] {
	return &Cell[T]{Member: s.declare(describe[struct{}, T](KindCell, name, doc, opts))}
}

// A stored value is encoded once, however many read it.
type stored[T any] struct {
	value T
	json  []byte
	err   error
}

func store[T any](v T) *stored[T] {
	s := &stored[T]{value: v}
	s.json, s.err = encode(&s.value)
	return s
}

// same reports whether next would tell subscribers nothing new.
func (s *stored[T]) same(next *stored[T], equal func(a, b T) bool) bool {
	if s == nil {
		return false
	}
	if equal != nil {
		return equal(s.value, next.value)
	}
	return s.err == nil && next.err == nil && bytes.Equal(s.json, next.json)
}

func (s *stored[T]) send(ctx context.Context, r *request) error {
	if s.err != nil {
		return s.err
	}
	return r.send(ctx, s.json)
}

// CellState is the server's side of a [Cell]. It is safe for concurrent use,
// and no write waits for a reader. Get shares maps and slices with the value
// that was set, so replace those rather than change them.
type CellState[T any] struct {
	writing sync.Mutex // held across Update and hooks, so that those do not hold up readers
	equal   func(a, b T) bool
	onWrite func(ctx context.Context, next T) error

	mu      sync.Mutex
	current *stored[T] // nil while the cell is pending
	changed wire.Signal
	followers
}

// Serve binds the cell, and any writes declared for it, and returns its state.
func (c *Cell[T]) Serve(srv *Server, initial T) *CellState[T] { return c.serve(srv, store(initial)) }

// ServePending is [Cell.Serve] for a value that is not known yet. Readers wait for the first write.
func (c *Cell[T]) ServePending(srv *Server) *CellState[T] { return c.serve(srv, nil) }

func (c *Cell[T]) serve(srv *Server, initial *stored[T]) *CellState[T] {
	st := &CellState[T]{current: initial}
	srv.bind(c.ops[0], st.serve)
	for _, bind := range c.writes {
		bind(srv, st)
	}
	return st
}

func (st *CellState[T]) serve(ctx context.Context, r *request) error {
	if err := r.readNothing(); err != nil {
		return err
	}
	for {
		if err := r.flow.Ready(ctx); err != nil {
			return err
		}
		st.mu.Lock()
		current, changed := st.current, st.changed.Next()
		st.mu.Unlock()
		if current != nil {
			if err := current.send(ctx, r); err != nil {
				return err
			}
		}
		if err := await(ctx, changed); err != nil {
			return err
		}
	}
}

// Get returns the current value.
func (st *CellState[T]) Get() (v T) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.current != nil {
		v = st.current.value
	}
	return v
}

// Set replaces the value. Subscribers are not told of one with the same JSON.
func (st *CellState[T]) Set(v T) { st.Update(func(T) T { return v }) }

// Update sets the value to change(current), with no other write between.
func (st *CellState[T]) Update(change func(T) T) {
	_ = st.write(func(v T) (T, error) { return change(v), nil }, nil) // nothing here can fail
}

// SetEqual makes the cell drop a write when equal says that it changes nothing.
func (st *CellState[T]) SetEqual(equal func(a, b T) bool) {
	st.writing.Lock()
	defer st.writing.Unlock()
	st.equal = equal
}

// OnWrite sets a hook that runs before a client's change is stored, to check
// or to save it. Its error refuses the write. It must not write to this cell.
func (st *CellState[T]) OnWrite(hook func(ctx context.Context, next T) error) {
	st.writing.Lock()
	defer st.writing.Unlock()
	st.onWrite = hook
}

// write checks equality, runs approve, stores and publishes, in that order.
func (st *CellState[T]) write(change func(T) (T, error), approve func(T) error) error {
	defer st.notify()
	st.writing.Lock()
	defer st.writing.Unlock()
	v, err := change(st.Get())
	if err != nil {
		return err
	}
	next := store(v)
	same := st.current.same(next, st.equal)
	if same && st.equal != nil {
		return nil
	}
	if !same && approve != nil {
		if err := approve(v); err != nil {
			return err
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.current = next // even if the JSON is equal, since fields that JSON does not show may differ
	if !same {
		st.changed.Fire()
	}
	return nil
}

// Get reads the current value. It is bounded as [Client.Read] is.
func (c *Cell[T]) Get(ctx context.Context, client *Client) (T, error) {
	return first(ctx, func(ctx context.Context) iter.Seq2[T, error] { return c.Watch(ctx, client) })
}

// Watch yields the current value and then later ones. It ends as [Stream.Watch] does.
func (c *Cell[T]) Watch(ctx context.Context, client *Client) iter.Seq2[T, error] {
	return watchOp(ctx, client, c.Member, "get", struct{}{}, decoded[T]())
}

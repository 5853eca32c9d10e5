package surface

import (
	"context"
	"strings"
	"sync"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// CollectionState is the server's side of a [Collection]. It is safe for concurrent
// use, and no write waits for a reader. Values are shared as a [CellState]'s are.
type CollectionState[T any] struct {
	writing sync.Mutex // held across hooks, so that those do not hold up readers
	equal   func(a, b T) bool
	onWrite func(ctx context.Context, key string, next Item[T]) error
	view    func() View[T] // looked up late, so that ServeView may come before or after Serve

	mu          sync.Mutex
	pending     bool // see Collection.ServePending
	items       map[string]*stored[T]
	keysChanged wire.Signal
	readers     map[*changeReader]struct{}
	itemReaders map[string]map[chan struct{}]struct{} // by key
	followers
}

// Get returns one item.
func (st *CollectionState[T]) Get(key string) (v T, present bool) {
	if item := st.lookup(validKey(key)); item != nil {
		return item.value, true
	}
	return v, false
}

func (st *CollectionState[T]) lookup(key string) *stored[T] {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.items[key]
}

// All returns a copy of the collection.
func (st *CollectionState[T]) All() map[string]T {
	st.mu.Lock()
	defer st.mu.Unlock()
	all := make(map[string]T, len(st.items))
	for key, item := range st.items {
		all[key] = item.value
	}
	return all
}

// Put adds or replaces an item. Subscribers are not told of one with the same JSON.
func (st *CollectionState[T]) Put(key string, v T) { st.Apply(Delta[T]{Upserts: []Entry[T]{{key, v}}}) }

// Update stores and returns change(current), with no other write between. If
// change fails, nothing is stored. It must not write to this collection.
func (st *CollectionState[T]) Update(key string, change func(current T, present bool) (T, error)) (T, error) {
	var v T
	err := st.write(func() (err error) {
		v, err = change(st.Get(key))
		if err != nil {
			return err
		}
		return st.commit(Delta[T]{Upserts: []Entry[T]{{key, v}}}, nil)
	})
	return v, err
}

// Delete removes an item, if it is there.
func (st *CollectionState[T]) Delete(key string) { st.Apply(Delta[T]{Removes: []string{key}}) }

// Replace makes all the whole collection. Subscribers are told only of what differs.
func (st *CollectionState[T]) Replace(all map[string]T) {
	d := Delta[T]{Snapshot: true, Upserts: make([]Entry[T], 0, len(all))}
	for key, v := range all {
		d.Upserts = append(d.Upserts, Entry[T]{key, v})
	}
	st.Apply(d)
}

// Apply makes several changes, which subscribers see together.
func (st *CollectionState[T]) Apply(d Delta[T]) {
	_ = st.write(func() error { return st.commit(d, nil) }) // only approval can fail
}

// SetEqual is as [CellState.SetEqual], for each item.
func (st *CollectionState[T]) SetEqual(equal func(a, b T) bool) {
	st.writing.Lock()
	defer st.writing.Unlock()
	st.equal = equal
}

// OnWrite is as [CellState.OnWrite]. For a deletion, next is not present.
func (st *CollectionState[T]) OnWrite(hook func(ctx context.Context, key string, next Item[T]) error) {
	st.writing.Lock()
	defer st.writing.Unlock()
	st.onWrite = hook
}

// validKey is the key as clients see it, by which they will ask for the item.
func validKey(key string) string { return strings.ToValidUTF8(key, "\uFFFD") }

// write runs change with no other write beside it, and then updates what is derived from st.
func (st *CollectionState[T]) write(change func() error) error {
	defer st.notify()
	st.writing.Lock()
	defer st.writing.Unlock()
	return change()
}

// commit checks equality, runs approve, stores and publishes, in that order. It runs within write.
func (st *CollectionState[T]) commit(d Delta[T], approve func() error) error {
	next := st.resolve(d)
	var changed []string
	for key, item := range next {
		switch {
		case st.differs(st.items[key], item):
			changed = append(changed, key)
		case st.equal != nil:
			delete(next, key) // an item with equal JSON is still stored, since its other fields may differ
		}
	}
	if approve != nil && len(changed) > 0 {
		if err := approve(); err != nil {
			return err
		}
	}

	st.mu.Lock()
	defer st.mu.Unlock()
	for key, item := range next {
		if (item == nil) != (st.items[key] == nil) {
			st.keysChanged.Fire()
		}
		if item == nil {
			delete(st.items, key)
		} else {
			st.items[key] = item
		}
	}
	if st.pending {
		st.pending = false
		st.keysChanged.Fire()
	}
	st.publish(changed)
	return nil
}

// resolve returns what each key that d touches will hold. Nil is a removal.
func (st *CollectionState[T]) resolve(d Delta[T]) map[string]*stored[T] {
	next := make(map[string]*stored[T], len(d.Upserts))
	if d.Snapshot {
		for key := range st.items {
			next[key] = nil
		}
	}
	for _, e := range d.Upserts {
		next[validKey(e.Key)] = store(e.Value)
	}
	for _, key := range d.Removes {
		next[validKey(key)] = nil
	}
	return next
}

func (st *CollectionState[T]) differs(old, next *stored[T]) bool {
	if next == nil {
		return old != nil
	}
	return !old.same(next, st.equal)
}

func (st *CollectionState[T]) publish(changed []string) {
	for _, key := range changed {
		for wake := range st.itemReaders[key] {
			wakeUp(wake)
		}
		for reader := range st.readers {
			reader.note(key)
		}
	}
}

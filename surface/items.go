package surface

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// maxChangedKeys is how many changed keys are remembered for a slow reader. Past that it gets a snapshot.
const maxChangedKeys = 4096

// Items is the server's side of a [Collection]. It is safe for concurrent use,
// and no write waits for a reader. Values are shared as a [CellState]'s are.
type Items[T any] struct {
	writing sync.Mutex // held across hooks, so that those do not hold up readers
	equal   func(a, b T) bool
	onWrite func(ctx context.Context, key string, next Item[T]) error

	mu      sync.Mutex
	known   bool // false until a mirror's source has spoken
	items   map[string]*stored[T]
	keys    wire.Signal
	readers map[*deltaReader]struct{}
	byKey   map[string]map[chan struct{}]struct{}
	followers
}

type deltaReader struct {
	wake    chan struct{}
	changed map[string]struct{} // nil asks for a snapshot
}

func newItems[T any](known bool) *Items[T] {
	return &Items[T]{known: known, items: map[string]*stored[T]{}, readers: map[*deltaReader]struct{}{}, byKey: map[string]map[chan struct{}]struct{}{}}
}

// Get returns one item.
func (it *Items[T]) Get(key string) (v T, present bool) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if s := it.items[validKey(key)]; s != nil {
		return s.value, true
	}
	return v, false
}

// All returns a copy of the collection.
func (it *Items[T]) All() map[string]T {
	it.mu.Lock()
	defer it.mu.Unlock()
	all := make(map[string]T, len(it.items))
	for key, s := range it.items {
		all[key] = s.value
	}
	return all
}

// Put adds or replaces an item. Subscribers are not told of one with the same JSON.
func (it *Items[T]) Put(key string, v T) { it.Apply(Delta[T]{Upserts: []Entry[T]{{key, v}}}) }

// Update stores and returns change(current), with no other write between. If
// change fails, nothing is stored. It must not write to these items.
func (it *Items[T]) Update(key string, change func(current T, present bool) (T, error)) (T, error) {
	defer it.notify()
	it.writing.Lock()
	defer it.writing.Unlock()
	v, err := change(it.Get(key))
	if err != nil {
		return v, err
	}
	return v, it.commit(Delta[T]{Upserts: []Entry[T]{{key, v}}}, nil)
}

// Delete removes an item, if it is there.
func (it *Items[T]) Delete(key string) { it.Apply(Delta[T]{Removes: []string{key}}) }

// Replace makes all the whole collection. Subscribers are told only of what differs.
func (it *Items[T]) Replace(all map[string]T) {
	d := Delta[T]{Snapshot: true, Upserts: make([]Entry[T], 0, len(all))}
	for key, v := range all {
		d.Upserts = append(d.Upserts, Entry[T]{key, v})
	}
	it.Apply(d)
}

// Apply makes several changes, which subscribers see together.
func (it *Items[T]) Apply(d Delta[T]) {
	_ = it.write(d, nil) // only approval can fail
}

// SetEqual is as [CellState.SetEqual], for each item.
func (it *Items[T]) SetEqual(equal func(a, b T) bool) {
	it.writing.Lock()
	defer it.writing.Unlock()
	it.equal = equal
}

// OnWrite is as [CellState.OnWrite]. For a deletion, next is not present.
func (it *Items[T]) OnWrite(hook func(ctx context.Context, key string, next Item[T]) error) {
	it.writing.Lock()
	defer it.writing.Unlock()
	it.onWrite = hook
}

// validKey is the key as clients see it, by which they will ask for the item.
func validKey(key string) string { return strings.ToValidUTF8(key, "\uFFFD") }

func (it *Items[T]) write(d Delta[T], approve func() error) error {
	defer it.notify()
	it.writing.Lock()
	defer it.writing.Unlock()
	return it.commit(d, approve)
}

// commit needs it.writing held.
func (it *Items[T]) commit(d Delta[T], approve func() error) error {
	next := make(map[string]*stored[T], len(d.Upserts)) // nil removes
	if d.Snapshot {
		for key := range it.items {
			next[key] = nil
		}
	}
	for _, e := range d.Upserts {
		next[validKey(e.Key)] = store(e.Value)
	}
	for _, key := range d.Removes {
		next[validKey(key)] = nil
	}
	var changed []string
	for key, s := range next {
		old := it.items[key]
		if s == nil && old != nil || s != nil && !old.same(s, it.equal) {
			changed = append(changed, key)
		} else if it.equal != nil {
			delete(next, key)
		}
	}
	if approve != nil && len(changed) > 0 {
		if err := approve(); err != nil {
			return err
		}
	}

	it.mu.Lock()
	defer it.mu.Unlock()
	for key, s := range next {
		if (s == nil) != (it.items[key] == nil) {
			it.keys.Fire()
		}
		if it.items[key] = s; s == nil {
			delete(it.items, key)
		}
	}
	if !it.known {
		it.known = true
		it.keys.Fire()
	}
	it.publish(changed)
	return nil
}

func (it *Items[T]) publish(changed []string) {
	for _, key := range changed {
		for wake := range it.byKey[key] {
			nudge(wake)
		}
		for r := range it.readers {
			if len(r.changed) >= maxChangedKeys {
				r.changed = nil
			} else if r.changed != nil {
				r.changed[key] = struct{}{}
			}
			nudge(r.wake)
		}
	}
}

func await(ctx context.Context, ch <-chan struct{}) error {
	select {
	case <-ch:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitKnown keeps a mirror from claiming to be empty before its source has spoken.
func (it *Items[T]) awaitKnown(ctx context.Context) error {
	it.mu.Lock()
	known, next := it.known, it.keys.Next()
	it.mu.Unlock()
	if known {
		return nil
	}
	return await(ctx, next)
}

// follow calls step whenever the reader can take an item and the channel of the step before is ready.
func (it *Items[T]) follow(ctx context.Context, r *request, step func() (<-chan struct{}, error)) error {
	err := it.awaitKnown(ctx)
	for err == nil {
		var next <-chan struct{}
		if err = r.flow.Ready(ctx); err == nil {
			next, err = step()
		}
		if err == nil {
			err = await(ctx, next)
		}
	}
	return err
}

func (it *Items[T]) serveItem(ctx context.Context, r *request, key string) error {
	wake := make(chan struct{}, 1)
	defer join(&it.mu, it.byKey, key, wake)()
	last := &stored[T]{}
	return it.follow(ctx, r, func() (<-chan struct{}, error) {
		it.mu.Lock()
		s := it.items[key]
		it.mu.Unlock()
		if s == last {
			return wake, nil
		}
		if last = s; s == nil {
			return wake, r.sendAbsent(ctx)
		}
		return wake, s.send(ctx, r)
	})
}

func (it *Items[T]) serveKeys(ctx context.Context, r *request) error {
	if err := r.readNothing(); err != nil {
		return err
	}
	return it.follow(ctx, r, func() (<-chan struct{}, error) {
		it.mu.Lock()
		keys, next := slices.Collect(maps.Keys(it.items)), it.keys.Next()
		it.mu.Unlock()
		slices.Sort(keys)
		return next, store(keys).send(ctx, r)
	})
}

func (it *Items[T]) serveDeltas(ctx context.Context, r *request) error {
	if err := r.readNothing(); err != nil {
		return err
	}
	reader := &deltaReader{wake: make(chan struct{}, 1)}
	it.mu.Lock()
	it.readers[reader] = struct{}{}
	it.mu.Unlock()
	defer func() {
		it.mu.Lock()
		defer it.mu.Unlock()
		delete(it.readers, reader)
	}()
	return it.follow(ctx, r, func() (<-chan struct{}, error) {
		changes, snapshot := it.take(reader)
		if !snapshot && len(changes) == 0 {
			return reader.wake, nil
		}
		item, err := encodeDelta(changes, snapshot)
		if err != nil {
			return nil, err
		}
		return reader.wake, r.send(ctx, item)
	})
}

// take returns what reader has not seen. A nil value is a removal.
func (it *Items[T]) take(reader *deltaReader) (changes map[string]*stored[T], snapshot bool) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if reader.changed == nil {
		reader.changed = map[string]struct{}{}
		return maps.Clone(it.items), true
	}
	changes = make(map[string]*stored[T], len(reader.changed))
	for key := range reader.changed {
		changes[key] = it.items[key]
	}
	clear(reader.changed)
	return changes, false
}

func encodeDelta[T any](changes map[string]*stored[T], snapshot bool) ([]byte, error) {
	var upserts, removes []byte
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		switch s := changes[key]; {
		case s == nil:
			removes = wire.Quote(append(removes, ','), key)
		case s.err != nil:
			return nil, s.err
		default:
			upserts = append(wire.Quote(append(upserts, ",["...), key), ',')
			upserts = append(append(upserts, s.json...), ']')
		}
	}
	upserts, removes = upserts[min(1, len(upserts)):], removes[min(1, len(removes)):]
	if snapshot {
		return slices.Concat([]byte(`{"kind":"snapshot","entries":[`), upserts, []byte("]}")), nil
	}
	return slices.Concat([]byte(`{"kind":"delta","upserts":[`), upserts, []byte(`],"removes":[`), removes, []byte("]}")), nil
}

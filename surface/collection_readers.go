package surface

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// maxChangedKeys is how many changed keys are remembered for a slow reader. Past that it gets a snapshot.
const maxChangedKeys = 4096

// A changeReader is a subscriber to all the changes of a collection, whose mutex guards it.
type changeReader struct {
	wake    chan struct{}
	changed map[string]struct{} // nil asks for a snapshot
}

func (r *changeReader) note(key string) {
	if len(r.changed) >= maxChangedKeys {
		r.changed = nil
	}
	if r.changed != nil {
		r.changed[key] = struct{}{}
	}
	wakeUp(r.wake)
}

// A change is what a key holds now. A nil item is a removal.
type change[T any] struct {
	key  string
	item *stored[T]
}

// follow calls step whenever the reader can take an item and the channel of the step before is ready.
func (st *CollectionState[T]) follow(ctx context.Context, r *request, step func() (<-chan struct{}, error)) error {
	st.mu.Lock()
	pending, firstWrite := st.pending, st.keysChanged.Next()
	st.mu.Unlock()
	if pending {
		if err := await(ctx, firstWrite); err != nil {
			return err
		}
	}
	for {
		if err := r.flow.Ready(ctx); err != nil {
			return err
		}
		next, err := step()
		if err != nil {
			return err
		}
		if err := await(ctx, next); err != nil {
			return err
		}
	}
}

// followChanges calls send with a snapshot, and then with each batch of changes.
func (st *CollectionState[T]) followChanges(
	ctx context.Context, r *request, send func(changes []change[T], snapshot bool) error,
) error {
	reader := &changeReader{wake: make(chan struct{}, 1)}
	st.mu.Lock()
	st.readers[reader] = struct{}{}
	st.mu.Unlock()
	defer func() {
		st.mu.Lock()
		defer st.mu.Unlock()
		delete(st.readers, reader)
	}()
	return st.follow(ctx, r, func() (<-chan struct{}, error) {
		return reader.wake, send(st.takeChanges(reader))
	})
}

// takeChanges returns what reader has not seen.
func (st *CollectionState[T]) takeChanges(reader *changeReader) (changes []change[T], snapshot bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if reader.changed == nil {
		reader.changed = map[string]struct{}{}
		changes = make([]change[T], 0, len(st.items))
		for key, item := range st.items {
			changes = append(changes, change[T]{key, item})
		}
		return changes, true
	}
	for key := range reader.changed {
		changes = append(changes, change[T]{key, st.items[key]})
	}
	clear(reader.changed)
	return changes, false
}

func (st *CollectionState[T]) serveItem(ctx context.Context, r *request, key string) error {
	wake := make(chan struct{}, 1)
	leave := join(&st.mu, st.itemReaders, key, wake)
	defer leave()
	view := st.view()
	last := &stored[T]{} // neither absent nor any item, so the first step sends
	return st.follow(ctx, r, func() (<-chan struct{}, error) {
		item := st.lookup(key)
		if !view.shows(ctx, key, item) {
			item = nil
		}
		if item == last {
			return wake, nil
		}
		last = item
		if item == nil {
			return wake, r.sendAbsent(ctx)
		}
		return wake, item.send(ctx, r)
	})
}

func (st *CollectionState[T]) serveKeys(ctx context.Context, r *request) error {
	if err := r.readNothing(); err != nil {
		return err
	}
	if view := st.view(); view != nil {
		return st.serveVisibleKeys(ctx, r, &viewer[T]{view: view})
	}
	return st.follow(ctx, r, func() (<-chan struct{}, error) {
		st.mu.Lock()
		keys, next := slices.Collect(maps.Keys(st.items)), st.keysChanged.Next()
		st.mu.Unlock()
		slices.Sort(keys)
		return next, store(keys).send(ctx, r)
	})
}

// serveVisibleKeys follows every change, since any may move an item into or out of the view.
func (st *CollectionState[T]) serveVisibleKeys(ctx context.Context, r *request, v *viewer[T]) error {
	return st.followChanges(ctx, r, func(changes []change[T], snapshot bool) error {
		_, keysChanged := v.filter(ctx, changes, snapshot)
		if !keysChanged {
			return nil
		}
		return store(slices.Sorted(maps.Keys(v.shown))).send(ctx, r)
	})
}

func (st *CollectionState[T]) serveDeltas(ctx context.Context, r *request) error {
	if err := r.readNothing(); err != nil {
		return err
	}
	v := &viewer[T]{view: st.view()}
	return st.followChanges(ctx, r, func(changes []change[T], snapshot bool) error {
		if v.view != nil {
			changes, _ = v.filter(ctx, changes, snapshot)
		}
		if !snapshot && len(changes) == 0 {
			return nil
		}
		delta, err := encodeDelta(changes, snapshot)
		if err != nil {
			return err
		}
		return r.send(ctx, delta)
	})
}

// encodeDelta joins the items' stored JSON, so that no reader has them encoded again.
func encodeDelta[T any](changes []change[T], snapshot bool) ([]byte, error) {
	slices.SortFunc(changes, func(a, b change[T]) int { return strings.Compare(a.key, b.key) })
	var upserts, removes []byte
	for _, c := range changes {
		switch {
		case c.item == nil:
			removes = wire.Quote(nextElement(removes), c.key)
		case c.item.err != nil:
			return nil, c.item.err
		default:
			upserts = append(nextElement(upserts), '[')
			upserts = wire.Quote(upserts, c.key)
			upserts = append(upserts, ',')
			upserts = append(upserts, c.item.json...)
			upserts = append(upserts, ']')
		}
	}
	end := []byte("]}")
	if snapshot {
		return slices.Concat([]byte(`{"kind":"snapshot","entries":[`), upserts, end), nil
	}
	return slices.Concat([]byte(`{"kind":"delta","upserts":[`), upserts, []byte(`],"removes":[`), removes, end), nil
}

// nextElement adds the comma that a JSON array needs before any element but its first.
func nextElement(elements []byte) []byte {
	if len(elements) == 0 {
		return elements
	}
	return append(elements, ',')
}

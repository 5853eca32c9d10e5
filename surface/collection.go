package surface

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Collection is a set of values by string key. Clients read one item, the
// keys, or everything as a snapshot and then changes.
type Collection[T any] struct {
	*Member
	writes []func(*Server, *CollectionState[T])
}

// Key is the input that names one item of a collection.
type Key struct {
	Key string `json:"key" doc:"The item's key."`
}

// An Entry is one item of a collection with its key.
type Entry[T any] struct {
	Key   string `json:"key" doc:"The item's key."`
	Value T      `json:"value" doc:"The item."`
}

// An Item is what is known of one key: its value, or that it is absent.
type Item[T any] struct {
	Value   T
	Present bool
}

// A Delta is one step of [Collection.Watch].
type Delta[T any] struct {
	// Snapshot says that Upserts is the whole collection, and replaces what the
	// reader holds. The first delta is one, and so may any later one be.
	Snapshot bool
	Upserts  []Entry[T]
	Removes  []string // may name a key that the reader never saw
}

// Apply brings items up to date.
func (d Delta[T]) Apply(items map[string]T) {
	if d.Snapshot {
		clear(items)
	}
	for _, e := range d.Upserts {
		items[e.Key] = e.Value
	}
	for _, key := range d.Removes {
		delete(items, key)
	}
}

// A pair is an Entry as [key, value].
type pair[T any] Entry[T]

func (p *pair[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for _, dst := range []any{&p.Key, &p.Value} {
		if err := json.UnmarshalDecode(dec, dst); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

type wireDelta[T any] struct {
	Kind    string    `json:"kind"`
	Entries []pair[T] `json:"entries"`
	Upserts []pair[T] `json:"upserts"`
	Removes []string  `json:"removes"`
}

func (d wireDelta[T]) delta() Delta[T] {
	delta := Delta[T]{Snapshot: d.Kind == "snapshot", Removes: d.Removes}
	for _, e := range append(d.Entries, d.Upserts...) {
		delta.Upserts = append(delta.Upserts, Entry[T](e))
	}
	return delta
}

// NewCollection declares a collection, which clients can only read unless
// [NewUpsert] or [NewDelete] is declared too.
func NewCollection[T any](s *Surface, name, doc string, opts ...Option) *Collection[T] {
	m := s.declare(describe[Key, T](KindCollection, name, doc, opts))
	m.stored = &op{member: m}
	return &Collection[T]{Member: m}
}

// Serve binds the collection, and any writes declared for it, and returns its state, empty.
func (c *Collection[T]) Serve(srv *Server) *CollectionState[T] { return c.serve(srv, false) }

// ServePending is [Collection.Serve] for items that are not known yet. Readers
// wait for the first write, rather than be told that the collection is empty.
func (c *Collection[T]) ServePending(srv *Server) *CollectionState[T] { return c.serve(srv, true) }

func (c *Collection[T]) serve(srv *Server, pending bool) *CollectionState[T] {
	st := &CollectionState[T]{
		view:        func() View[T] { return viewOf[T](srv, c.Member) },
		pending:     pending,
		items:       map[string]*stored[T]{},
		readers:     map[*changeReader]struct{}{},
		itemReaders: map[string]map[chan struct{}]struct{}{},
	}
	srv.bind(c.stored, func(ctx context.Context, r *request) error {
		var in Key
		if err := r.read(c.in, &in); err != nil {
			return err
		}
		return st.serveItem(ctx, r, in.Key)
	})
	if !c.NoKeys {
		srv.bind(c.ops[1], st.serveKeys)
		srv.bind(c.ops[2], st.serveDeltas)
	}
	for _, bind := range c.writes {
		bind(srv, st)
	}
	return st
}

// ServeItems answers reads of one key with a handler, for items that are too
// many to hold or that exist only while someone reads them. The handler sends
// the item, or that it is absent, at once and after each change. Keys and
// deltas still come from [Collection.Serve], unless the collection has [NoKeys].
func (c *Collection[T]) ServeItems(
	srv *Server, handle func(ctx context.Context, key string, send func(v T, present bool) error) error,
) {
	srv.bind(c.ops[0], func(ctx context.Context, r *request) error {
		var in Key
		if err := r.read(c.in, &in); err != nil {
			return err
		}
		send, view := sender[T](ctx, r), viewOf[T](srv, c.Member)
		var toldAbsent atomic.Bool // saying so twice would tell the reader that a hidden item has changed
		return handle(ctx, in.Key, func(v T, present bool) error {
			if err := r.flow.Ready(ctx); err != nil {
				return err
			}
			absent := !present || view != nil && !view(ctx, in.Key, v)
			wasAbsent := toldAbsent.Swap(absent)
			switch {
			case !absent:
				return send(v)
			case wasAbsent:
				return nil
			}
			return r.sendAbsent(ctx)
		})
	})
}

// Get reads one item. It is bounded as [Client.Read] is, and never takes silence for absence.
func (c *Collection[T]) Get(ctx context.Context, client *Client, key string) (v T, present bool, err error) {
	item, err := first(ctx, func(ctx context.Context) iter.Seq2[Item[T], error] {
		return c.WatchItem(ctx, client, key)
	})
	return item.Value, item.Present, err
}

// WatchItem yields one key's item, or its absence, now and after changes. It ends as [Stream.Watch] does.
func (c *Collection[T]) WatchItem(ctx context.Context, client *Client, key string) iter.Seq2[Item[T], error] {
	return watchOp(ctx, client, c.Member, "get", Key{key}, orAbsent(decoded[T]()))
}

// Keys reads the keys, sorted. It is bounded as [Client.Read] is.
func (c *Collection[T]) Keys(ctx context.Context, client *Client) ([]string, error) {
	return first(ctx, func(ctx context.Context) iter.Seq2[[]string, error] { return c.WatchKeys(ctx, client) })
}

// WatchKeys yields all the keys, now and whenever some come or go. It ends as [Stream.Watch] does.
func (c *Collection[T]) WatchKeys(ctx context.Context, client *Client) iter.Seq2[[]string, error] {
	return watchOp(ctx, client, c.Member, "keys", struct{}{}, decoded[[]string]())
}

// Watch yields a snapshot and then what changed. It ends as [Stream.Watch] does.
func (c *Collection[T]) Watch(ctx context.Context, client *Client) iter.Seq2[Delta[T], error] {
	return watchOp(ctx, client, c.Member, "deltas", struct{}{}, converted(decoded[wireDelta[T]](), wireDelta[T].delta))
}

package surface

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A Mirror serves members of a surface from another server of that surface.
//
// Cells and whole collections are followed by one subscription each, however
// many read them. They say nothing until the source has spoken, keep their last
// value while it is away, and stay open; [Client.WatchStatus] tells whether they
// are current. Calls, streams and events are forwarded, and end with a
// [Transport] error when the source is lost. Headers are not passed on.
type Mirror struct {
	source *Client
	pumps  map[*Member]func(context.Context) error
	life   context.Context
	stop   context.CancelFunc
}

// NewMirror binds on srv each member of e, which must all be of srv's surface.
// Nothing is followed until [Mirror.Run].
func NewMirror(srv *Server, source *Client, e *Exposure) *Mirror {
	m := &Mirror{source: source, pumps: map[*Member]func(context.Context) error{}}
	m.life, m.stop = context.WithCancel(context.Background())
	for _, member := range e.Members() {
		for i, h := range m.handlers(member) {
			srv.bind(member.ops[i], m.whileAlive(h))
		}
	}
	return m
}

// handlers returns one for each of member's ops.
func (m *Mirror) handlers(member *Member) []handler {
	switch member.Kind {
	case KindCell:
		st := &CellState[jsontext.Value]{}
		m.pumps[member] = func(ctx context.Context) error {
			open := func() iter.Seq2[[]byte, error] { return m.source.Stream(ctx, member.Tag("get"), nil) }
			return pump(Resubscribe(ctx, open), func(v []byte) error { st.Set(v); return nil })
		}
		return []handler{st.serve}
	case KindCollection:
		if member.NoKeys {
			return []handler{m.forwardItem}
		}
		it := newItems[jsontext.Value](false)
		m.pumps[member] = func(ctx context.Context) error {
			open := func() iter.Seq2[Delta[jsontext.Value], error] {
				return (&Collection[jsontext.Value]{Member: member}).Watch(ctx, m.source)
			}
			return pump(Resubscribe(ctx, open), func(d Delta[jsontext.Value]) error { it.Apply(d); return nil })
		}
		return []handler{m.forwardItem, it.serveKeys, it.serveDeltas}
	case KindProcedure:
		return []handler{func(ctx context.Context, r *request) (err error) {
			r.answer, err = m.source.Call(ctx, r.tag, r.input)
			return err
		}}
	default:
		return []handler{func(ctx context.Context, r *request) error {
			switch {
			case r.raw && member.out.rawHeader() == textHeader:
				return forwardRaw[string](ctx, m.source, r)
			case r.raw:
				return forwardRaw[[]byte](ctx, m.source, r)
			}
			return pump(m.source.Stream(ctx, r.tag, r.input), func(item []byte) error { return r.send(ctx, item) })
		}}
	}
}

func forwardRaw[T any](ctx context.Context, source *Client, r *request) error {
	input, _ := compact(r.input) // it has been validated
	return pump(watchOp(ctx, source, r.member, "get", jsontext.Value(input), streamed[T](true)), sender[T](ctx, r))
}

// forwardItem asks the source, which may have items beyond its keys.
func (m *Mirror) forwardItem(ctx context.Context, r *request) error {
	open := func() iter.Seq2[Item[[]byte], error] { return m.source.StreamItem(ctx, r.tag, r.input) }
	return pump(Resubscribe(ctx, open), func(item Item[[]byte]) error {
		if !item.Present {
			return r.sendAbsent(ctx)
		}
		return r.send(ctx, item.Value)
	})
}

// whileAlive applies this server's own checks, and ends h when the mirror ends.
func (m *Mirror) whileAlive(h handler) handler {
	return func(ctx context.Context, r *request) error {
		if in := r.member.in; r.verb == "" || r.verb == "get" {
			if err := r.read(in, reflect.New(in.typ).Interface()); err != nil {
				return err
			}
		}
		if m.life.Err() != nil {
			return errSourceLost
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(m.life, cancel)()
		err := h(ctx, r)
		if err != nil && m.life.Err() != nil {
			return errSourceLost
		}
		return relayed(err)
	}
}

// Run follows the source, through any number of lost links, until ctx ends
// (which returns nil) or the source refuses or fails a member. Call it once.
// When it returns, the mirror's subscriptions end rather than go stale.
func (m *Mirror) Run(ctx context.Context) error {
	defer m.stop()
	following, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var pumps sync.WaitGroup
	for member, run := range m.pumps {
		pumps.Go(func() {
			err := run(following)
			if err == nil {
				err = errors.New("the source ended the subscription")
			}
			fail(fmt.Errorf("mirror %q: %w", member.Name, err))
		})
	}
	<-following.Done()
	pumps.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(following)
}

func pump[T any](from iter.Seq2[T, error], to func(T) error) error {
	for v, err := range from {
		if err == nil {
			err = to(v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// relayed passes the loss of a source on as what it is: no answer, rather than a fault here.
func relayed(err error) error {
	if e := recognise(err, system); e != nil && e.Kind == Transport {
		return errSourceLost
	}
	return err
}

// Package mirror serves members of a surface from another server of that surface.
//
// Cells and whole collections are followed by one subscription each, however
// many read them. They say nothing until the source has spoken, keep their last
// value while it is away, and stay open; [surface.Client.WatchStatus] tells
// whether they are current. Calls, streams and events are forwarded, and end
// with a transport error when the source is lost.
//
// The source sees one caller, the mirror, and no headers of the mirror's callers.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface"
)

// A value is any member's input or item, left as JSON.
type value = jsontext.Value

// A Mirror follows one source. It is safe for concurrent use.
type Mirror struct {
	source    *surface.Client
	followers map[*surface.Member]func(context.Context) error
	life      context.Context // ends when Run returns
	stop      context.CancelFunc
}

// New binds on srv each member of e, which must all be of srv's surface.
// Nothing is followed until [Mirror.Run].
func New(srv *surface.Server, source *surface.Client, e *surface.Exposure) *Mirror {
	m := &Mirror{source: source, followers: map[*surface.Member]func(context.Context) error{}}
	m.life, m.stop = context.WithCancel(context.Background())
	for _, member := range e.Members() {
		member.Intercept(srv, m.whileRunning)
		switch member.Kind {
		case surface.KindCell:
			m.serveCell(srv, &surface.Cell[value]{Member: member})
		case surface.KindCollection:
			m.serveCollection(srv, &surface.Collection[value]{Member: member})
		case surface.KindProcedure:
			m.serveProcedure(srv, &surface.Procedure[value, value]{Member: member})
		case surface.KindStream, surface.KindEvent:
			m.serveStream(srv, member)
		}
	}
	return m
}

func (m *Mirror) serveCell(srv *surface.Server, cell *surface.Cell[value]) {
	state := cell.ServePending(srv)
	m.followers[cell.Member] = func(ctx context.Context) error {
		open := func() iter.Seq2[value, error] { return cell.Watch(ctx, m.source) }
		return forward(surface.Resubscribe(ctx, open), func(v value) error {
			state.Set(v)
			return nil
		})
	}
}

func (m *Mirror) serveCollection(srv *surface.Server, collection *surface.Collection[value]) {
	// One item is asked of the source, which may have items beyond its keys.
	collection.ServeItems(srv, func(ctx context.Context, key string, send func(value, bool) error) error {
		open := func() iter.Seq2[surface.Item[value], error] { return collection.WatchItem(ctx, m.source, key) }
		return forward(surface.Resubscribe(ctx, open), func(item surface.Item[value]) error {
			return send(item.Value, item.Present)
		})
	})
	if collection.NoKeys {
		return
	}
	state := collection.ServePending(srv)
	m.followers[collection.Member] = func(ctx context.Context) error {
		open := func() iter.Seq2[surface.Delta[value], error] { return collection.Watch(ctx, m.source) }
		return forward(surface.Resubscribe(ctx, open), func(delta surface.Delta[value]) error {
			state.Apply(delta)
			return nil
		})
	}
}

func (m *Mirror) serveProcedure(srv *surface.Server, procedure *surface.Procedure[value, value]) {
	procedure.Serve(srv, func(ctx context.Context, input value) (value, error) {
		return procedure.Call(ctx, m.source, inputFor(procedure.Member, input))
	})
}

// serveStream keeps the item types that travel unencoded.
func (m *Mirror) serveStream(srv *surface.Server, member *surface.Member) {
	_, item := member.Types()
	switch item {
	case reflect.TypeFor[[]byte]():
		forwardStream[[]byte](srv, m.source, member)
	case reflect.TypeFor[string]():
		forwardStream[string](srv, m.source, member)
	default:
		forwardStream[value](srv, m.source, member)
	}
}

func forwardStream[T any](srv *surface.Server, source *surface.Client, member *surface.Member) {
	stream := &surface.Stream[value, T]{Member: member}
	stream.Serve(srv, func(ctx context.Context, input value, send func(T) error) error {
		return forward(stream.Scan(ctx, source, inputFor(member, input)), send)
	})
}

// inputFor keeps "no input" as null, which validation has turned into an empty object.
func inputFor(member *surface.Member, input value) value {
	if !member.HasInput() {
		return nil
	}
	return input
}

func forward[T any](from iter.Seq2[T, error], to func(T) error) error {
	for v, err := range from {
		if err != nil {
			return err
		}
		if err := to(v); err != nil {
			return err
		}
	}
	return nil
}

// whileRunning ends a request when the mirror ends, and words what became of it at the source.
func (m *Mirror) whileRunning(ctx context.Context, _ surface.Call, next func(context.Context) error) error {
	if m.life.Err() != nil {
		return surface.ErrInterrupted
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(m.life, cancel)
	defer stopWatching()

	err := next(ctx)
	failure, known := errors.AsType[*surface.Error](err)
	switch {
	case err != nil && m.life.Err() != nil, surface.IsTransport(err):
		return surface.ErrInterrupted
	case known && failure.Code == surface.CodeBadInput && failure.Unwrap() == nil:
		// The source was given the caller's own input, so this time the mistake is the caller's.
		return surface.Refuse(failure.Code, "%s", failure.Message)
	}
	return err
}

// Run follows the source, through any number of lost links, until ctx ends
// (which returns nil) or the source refuses or fails a member. Call it once.
// When it returns, the mirror's subscriptions end rather than go stale.
func (m *Mirror) Run(ctx context.Context) error {
	defer m.stop()
	following, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	for member, follow := range m.followers {
		running.Go(func() {
			err := follow(following)
			if err == nil {
				err = errors.New("the source ended the subscription")
			}
			fail(fmt.Errorf("mirror %q: %w", member.Name, err))
		})
	}
	<-following.Done()
	running.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(following)
}

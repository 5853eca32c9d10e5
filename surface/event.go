package surface

import (
	"context"
	"iter"
	"sync"
)

// What a subscriber to an event may fall behind by, beyond its window.
const (
	maxEventBacklog      = 4096
	maxEventBacklogBytes = MaxFrame
)

// An Event tells its current subscribers of occurrences. It has no snapshot and no replay.
type Event[In, Out any] struct{ *Member }

// NewEvent declares an event. In is its topic, such as a room's id; struct{} is the only topic.
func NewEvent[In, Out any](s *Surface, name, doc string, opts ...Option) *Event[In, Out] {
	return &Event[In, Out]{s.declare(describe[In, Out](KindEvent, name, doc, opts))}
}

// An Emitter is the server's side of an [Event]. It is safe for concurrent use.
type Emitter[In, Out any] struct {
	mu     sync.Mutex
	topics map[string]map[*listener]struct{}
}

type listener struct {
	wake    chan struct{}
	backlog [][]byte
	bytes   int
	err     error
}

// Serve binds the event and returns its emitter.
func (e *Event[In, Out]) Serve(srv *Server) *Emitter[In, Out] {
	em := &Emitter[In, Out]{topics: map[string]map[*listener]struct{}{}}
	srv.bind(e.ops[0], func(ctx context.Context, r *request) error {
		var in In
		if err := r.read(e.in, &in); err != nil {
			return err
		}
		topic, err := encode(&in)
		if err != nil {
			return err
		}
		return em.serve(ctx, r, string(topic))
	})
	return em
}

func (em *Emitter[In, Out]) serve(ctx context.Context, r *request, topic string) error {
	l := &listener{wake: make(chan struct{}, 1)}
	leave := join(&em.mu, em.topics, topic, l)
	defer leave()
	for {
		if err := await(ctx, l.wake); err != nil {
			return err
		}
		em.mu.Lock()
		backlog, err := l.backlog, l.err
		l.backlog, l.bytes = nil, 0
		em.mu.Unlock()
		for _, item := range backlog {
			if err := r.send(ctx, item); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// Emit tells those who subscribed with a topic equal to this one, and returns
// how many they are. It never waits: a subscriber that is 4,096 occurrences or
// 16 MiB behind gets those, and then a refusal with [CodeOverflow].
func (em *Emitter[In, Out]) Emit(topic In, occurrence Out) int {
	name, err := encode(&topic)
	if err != nil {
		return 0 // nobody can have subscribed to it
	}
	item, err := encode(&occurrence)
	em.mu.Lock()
	defer em.mu.Unlock()
	for l := range em.topics[string(name)] {
		switch {
		case l.err != nil:
		case err != nil:
			l.err = err
		case len(l.backlog) >= maxEventBacklog || l.bytes >= maxEventBacklogBytes:
			l.err = frameworkRefusal(CodeOverflow, "the reader fell too far behind and missed events; subscribe again")
		default:
			l.backlog = append(l.backlog, item)
			l.bytes += len(item)
		}
		wakeUp(l.wake)
	}
	return len(em.topics[string(name)])
}

// Watch yields the occurrences of topic from now on. It ends as [Stream.Watch] does.
func (e *Event[In, Out]) Watch(ctx context.Context, c *Client, topic In) iter.Seq2[Out, error] {
	return watchOp(ctx, c, e.Member, "get", topic, decoded[Out]())
}

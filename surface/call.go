package surface

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/schema"
)

// readDeadline bounds a one-shot read whose context does not.
const readDeadline = 30 * time.Second

// Call is the untyped form of [Procedure.Call], for faces. Input and output are
// JSON, and empty input is none.
func (c *Client) Call(ctx context.Context, tag string, input []byte) ([]byte, error) {
	payload, err := compact(input)
	if err != nil {
		return nil, err
	}
	return c.call(ctx, tag, payload)
}

// compact puts a caller's JSON on one line.
func compact(input []byte) ([]byte, error) {
	if len(bytes.TrimSpace(input)) == 0 {
		return []byte(null), nil
	}
	payload, err := jsontext.AppendFormat(nil, input, inputOptions)
	if err != nil {
		return nil, builtin(CodeBadInput, string(schema.Explain(err)))
	}
	return payload, nil
}

func encodeInput[T any](in *T) ([]byte, error) {
	payload, err := encode(in)
	if err != nil {
		return nil, builtin(CodeBadInput, string(schema.Explain(err)))
	}
	return payload, nil
}

func (c *Client) call(ctx context.Context, tag string, payload []byte) ([]byte, error) {
	l, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	x := &exchange{}
	if err := l.request(ctx, x, c.fullTag(tag), payload, ""); err != nil {
		return nil, err
	}
	if x.lone {
		loneAnswers.Receive(ctx) // only to be woken cheaply; what happened is read below
	}
	select {
	case <-x.wake:
		return x.answer, x.err
	case <-ctx.Done():
		l.abandon(x)
		return nil, ctx.Err()
	}
}

// subscribe passes each item to visit until that returns false, which is no error.
func subscribe[T any](ctx context.Context, c *Client, tag string, payload []byte, read reading[T], visit func(T) bool) error {
	l, err := c.connect(ctx)
	if err != nil {
		return err
	}
	tag = c.fullTag(tag)
	x := &exchange{stream: true, reuse: read.reuse}
	if err := l.request(ctx, x, tag, payload, c.windowHeader()+read.headers); err != nil {
		return err
	}
	defer l.abandon(x)
	more := true
	yield := func(v T) bool {
		more = visit(v)
		return more
	}
	for first := true; more; first = false {
		ch, ok, err := l.take(ctx, x)
		if !ok {
			if e, is := errors.AsType[*Error](err); is && e.Kind == Fault {
				c.noteHealth(tag, true)
			}
			return err
		}
		if first {
			c.noteHealth(tag, false)
		}
		if err := read.items(ch, yield); err != nil {
			return err
		}
		ch.release()
	}
	return nil
}

// watch is a subscription as an iterator, which yields at most one error, last.
// The surface, if there is one, gives refusals their types.
func watch[T any](ctx context.Context, c *Client, s *Surface, tag string, input func() ([]byte, error), read reading[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		payload, err := input()
		if err == nil {
			err = subscribe(ctx, c, tag, payload, read, func(v T) bool { return yield(v, nil) })
		}
		if err != nil {
			if s != nil {
				err = s.typed(err)
			}
			var zero T
			yield(zero, err)
		}
	}
}

func watchOp[In, Out any](ctx context.Context, c *Client, m *Member, verb string, in In, read reading[Out]) iter.Seq2[Out, error] {
	return watch(ctx, c, m.surface, m.Tag(verb), func() ([]byte, error) { return encodeInput(&in) }, read)
}

// Stream is the untyped form of every Watch, for faces: it yields each item as
// JSON. A collection's "get" is silent while its key is absent; see [Client.StreamItem].
func (c *Client) Stream(ctx context.Context, tag string, input []byte) iter.Seq2[[]byte, error] {
	return watch(ctx, c, nil, tag, func() ([]byte, error) { return compact(input) }, asJSON())
}

// StreamItem is [Client.Stream] that also yields when a collection's key is absent.
func (c *Client) StreamItem(ctx context.Context, tag string, input []byte) iter.Seq2[Item[[]byte], error] {
	return watch(ctx, c, nil, tag, func() ([]byte, error) { return compact(input) }, orAbsent(asJSON()))
}

// Read returns the snapshot with which the subscription at tag opens. Present
// is false only if the server says that a collection lacks the key. Silence is
// not absence: at ctx's deadline, or after 30 s if it has none, Read fails with [CodeNoAnswer].
func (c *Client) Read(ctx context.Context, tag string, input []byte) (value []byte, present bool, err error) {
	item, err := first(ctx, func(ctx context.Context) iter.Seq2[Item[[]byte], error] { return c.StreamItem(ctx, tag, input) })
	return item.Value, item.Present, err
}

func first[T any](ctx context.Context, open func(context.Context) iter.Seq2[T, error]) (zero T, _ error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readDeadline)
		defer cancel()
	}
	for v, err := range open(ctx) {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, ctx.Err()) {
			err = transportError(CodeNoAnswer, "the server sent no value in time", err)
		}
		return v, err
	}
	return zero, transportError(CodeNoAnswer, "the subscription ended without a value", nil)
}

// Resubscribe yields from open(), and opens it again after each [Transport]
// error, waiting from 50 ms up to 5 s. Each time starts with a fresh snapshot,
// which replaces whatever the reader holds. It ends as the subscription does
// otherwise, or when ctx ends, the client is closed or a dial fails with a [Permanent] error.
func Resubscribe[T any](ctx context.Context, open func() iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		pause := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 5 * time.Second}
		for {
			var last error
			for v, err := range open() {
				if last = err; err != nil {
					break
				}
				if pause.Reset(); !yield(v, nil) {
					return
				}
			}
			if last == nil {
				return
			}
			if _, final := errors.AsType[permanent](last); IsTransport(last) && !final {
				select {
				case <-time.After(pause.NextBackOff()):
					continue
				case <-ctx.Done():
					last = ctx.Err()
				}
			}
			var zero T
			yield(zero, last)
			return
		}
	}
}

package surface

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"time"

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
	return c.call(ctx, nil, tag, payload)
}

// compact puts a caller's JSON on one line.
func compact(input []byte) ([]byte, error) {
	if len(bytes.TrimSpace(input)) == 0 {
		return []byte(null), nil
	}
	payload, err := jsontext.AppendFormat(nil, input, inputOptions)
	if err != nil {
		return nil, clientRefusal(CodeBadInput, string(schema.Explain(err)))
	}
	return payload, nil
}

func encodeInput[T any](in *T) ([]byte, error) {
	payload, err := encode(in)
	if err != nil {
		return nil, clientRefusal(CodeBadInput, string(schema.Explain(err)))
	}
	return omitUnset[T](payload), nil
}

// call makes one call, inside the client's interceptors. The member is nil for an untyped one.
func (c *Client) call(ctx context.Context, m *Member, tag string, payload []byte) ([]byte, error) {
	if len(c.interceptors) == 0 { // the usual case, which this spares two allocations
		return c.roundTrip(ctx, Call{Member: m, Tag: c.fullTag(tag), Input: payload})
	}
	var answer []byte
	call := Call{Member: m, Tag: c.fullTag(tag), Input: payload, answer: &answer}
	err := intercept(ctx, c.interceptors, call, func(ctx context.Context) (err error) {
		answer, err = c.roundTrip(ctx, call)
		return err
	})
	return answer, err
}

func (c *Client) roundTrip(ctx context.Context, call Call) ([]byte, error) {
	l, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	x := &exchange{claim: c.versionClaim(call.Member)}
	if err := l.request(ctx, x, call.Tag, call.Input, ""); err != nil {
		return nil, err
	}
	select {
	case <-x.wake:
		return x.answer, call.Member.Typed(x.err)
	case <-ctx.Done():
		l.abandon(x)
		return nil, ctx.Err()
	}
}

// subscribe passes each item to visit until that returns false, which is no error.
func subscribe[T any](ctx context.Context, c *Client, call Call, read reading[T], visit func(T) bool) error {
	l, err := c.connect(ctx)
	if err != nil {
		return err
	}
	x := &exchange{claim: c.versionClaim(call.Member), stream: true, reuse: read.reuse}
	if err := l.request(ctx, x, call.Tag, call.Input, c.windowHeader()+read.headers); err != nil {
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
				c.noteHealth(call.Tag, true)
			}
			return err
		}
		if first {
			c.noteHealth(call.Tag, false)
		}
		if err := read.items(ch, yield); err != nil {
			return err
		}
		ch.release()
	}
	return nil
}

// watch is a subscription as an iterator, which yields at most one error, last.
// The member is nil for an untyped one.
func watch[T any](
	ctx context.Context, c *Client, m *Member, tag string, input func() ([]byte, error), read reading[T],
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		payload, err := input()
		if err != nil {
			yield(zero, err)
			return
		}
		wanted := true
		visit := func(v T) bool {
			wanted = yield(v, nil)
			return wanted
		}
		call := Call{Member: m, Tag: c.fullTag(tag), Input: payload}
		err = intercept(ctx, c.interceptors, call, func(ctx context.Context) error {
			return m.Typed(subscribe(ctx, c, call, read, visit))
		})
		if err != nil && wanted {
			yield(zero, err)
		}
	}
}

func watchOp[In, Out any](
	ctx context.Context, c *Client, m *Member, verb string, in In, read reading[Out],
) iter.Seq2[Out, error] {
	return watch(ctx, c, m, m.Tag(verb), func() ([]byte, error) { return encodeInput(&in) }, read)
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
	item, err := first(ctx, func(ctx context.Context) iter.Seq2[Item[[]byte], error] {
		return c.StreamItem(ctx, tag, input)
	})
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

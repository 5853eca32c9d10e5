package surface

import (
	"context"
	"iter"
)

// A Procedure takes one input and gives one answer or one error.
type Procedure[In, Out any] struct{ *Member }

// NewProcedure declares a procedure, named "group.action" or by one word. Use
// struct{} for no input or no answer. Like every declaration, it panics if the
// name is malformed or taken.
func NewProcedure[In, Out any](s *Surface, name, doc string, opts ...Option) *Procedure[In, Out] {
	return &Procedure[In, Out]{s.declare(describe[In, Out](KindProcedure, name, doc, opts))}
}

// Serve binds the handler, which gets only valid input. Its context ends when
// the caller gives up or its link ends. The caller sees a refusal (see [Refuse]
// and [Refuses]); any other error, or a panic, is logged and reaches it as a [Fault].
func (p *Procedure[In, Out]) Serve(srv *Server, handle func(context.Context, In) (Out, error)) {
	srv.bind(p.ops[0], func(ctx context.Context, r *request) error {
		var in In
		if err := r.read(p.in, &in); err != nil {
			return err
		}
		out, err := handle(ctx, in)
		if err != nil {
			return err
		}
		answer, err := encode(&out)
		if err != nil {
			return err
		}
		if err := checkSize(answer); err != nil {
			return err
		}
		r.answer = answer
		return nil
	})
}

// Call calls the procedure, at most once.
func (p *Procedure[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	payload, err := encodeInput(&in)
	if err != nil {
		return out, err
	}
	answer, err := c.call(ctx, p.Member, p.ops[0].tag, payload)
	if err != nil {
		return out, err
	}
	return decode[Out](answer)
}

// A Stream gives each subscriber its own sequence of items, in order and without loss.
type Stream[In, Out any] struct{ *Member }

// NewStream declares a stream. By convention its first item is a snapshot,
// which is what a one-shot read returns. Between Go peers the items of a stream
// of []byte or of string travel as they are, without base64 or escapes.
func NewStream[In, Out any](s *Surface, name, doc string, opts ...Option) *Stream[In, Out] {
	return &Stream[In, Out]{s.declare(describe[In, Out](KindStream, name, doc, opts))}
}

// Serve binds the handler, which runs once for each subscriber; the stream ends
// when it returns. Send does not keep its argument, may be called concurrently,
// waits while the reader is behind, and fails once the reader has gone.
func (s *Stream[In, Out]) Serve(srv *Server, handle func(ctx context.Context, in In, send func(Out) error) error) {
	srv.bind(s.ops[0], func(ctx context.Context, r *request) error {
		var in In
		if err := r.read(s.in, &in); err != nil {
			return err
		}
		return handle(ctx, in, sender[Out](ctx, r))
	})
}

// Watch subscribes when the iteration starts, and unsubscribes when it stops.
// It yields at most one error, last: that of the handler, of the link or of ctx.
func (s *Stream[In, Out]) Watch(ctx context.Context, c *Client, in In) iter.Seq2[Out, error] {
	return watchOp(ctx, c, s.Member, "get", in, streamed[Out](false))
}

// Scan is [Stream.Watch] for a reader that keeps no item: as with
// [bufio.Scanner.Bytes], an item of type []byte is overwritten after its turn
// of the loop. That makes a stream of bytes much cheaper to read.
func (s *Stream[In, Out]) Scan(ctx context.Context, c *Client, in In) iter.Seq2[Out, error] {
	return watchOp(ctx, c, s.Member, "get", in, streamed[Out](true))
}

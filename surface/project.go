package surface

import (
	"context"
	"iter"
)

// ProjectCell serves the cell to as convert applied to the cell from, which
// source reaches. Each subscriber holds one subscription to the source, whose
// refusals reach it as a handler's do, and whose loss reaches it as a [Transport] error.
func ProjectCell[From, To any](srv *Server, to *Cell[To], source *Client, from *Cell[From], convert func(From) To) {
	srv.bind(to.ops[0], func(ctx context.Context, r *request) error {
		if err := r.readNothing(); err != nil {
			return err
		}
		var last *stored[To]
		return relay(from.Watch(ctx, source), func(v From) error {
			next := store(convert(v))
			if last.same(next, nil) {
				return nil
			}
			last = next
			if err := r.flow.Ready(ctx); err != nil {
				return err
			}
			return next.send(ctx, r)
		})
	})
}

// ProjectStream is [ProjectCell] for a stream. Convert drops an item by returning false.
func ProjectStream[In, From, To any](
	srv *Server, to *Stream[In, To], source *Client, from *Stream[In, From], convert func(From) (To, bool),
) {
	to.Serve(srv, func(ctx context.Context, in In, send func(To) error) error {
		return relay(from.Watch(ctx, source, in), func(v From) error {
			out, keep := convert(v)
			if !keep {
				return nil
			}
			return send(out)
		})
	})
}

// ProjectEvent is [ProjectStream] for an event.
func ProjectEvent[In, From, To any](
	srv *Server, to *Event[In, To], source *Client, from *Event[In, From], convert func(From) (To, bool),
) {
	ProjectStream(srv, &Stream[In, To]{to.Member}, source, &Stream[In, From]{from.Member}, convert)
}

// relay sends each item of a subscription on. The loss of its source is an interruption, and no fault of this server.
func relay[T any](from iter.Seq2[T, error], send func(T) error) error {
	for v, err := range from {
		if IsTransport(err) {
			return ErrInterrupted
		}
		if err != nil {
			return err
		}
		if err := send(v); err != nil {
			return err
		}
	}
	return nil
}

package surface

import (
	"context"
	"iter"
)

// ProjectCell serves the cell to as convert applied to the cell from, which
// source reaches. Each subscriber holds one subscription to the source, whose
// refusals reach it as they are, and whose loss reaches it as a [Transport] error.
func ProjectCell[From, To any](srv *Server, to *Cell[To], source *Client, from *Cell[From], convert func(From) To) {
	srv.bind(to.ops[0], func(ctx context.Context, r *request) error {
		if err := r.readNothing(); err != nil {
			return err
		}
		var last *stored[To]
		return relayed(pump(from.Watch(ctx, source), func(v From) error {
			next := store(convert(v))
			if last.same(next, nil) {
				return nil
			}
			last = next
			if err := r.flow.Ready(ctx); err != nil {
				return err
			}
			return next.send(ctx, r)
		}))
	})
}

// ProjectStream is [ProjectCell] for a stream. Convert drops an item by returning false.
func ProjectStream[In, From, To any](srv *Server, to *Stream[In, To], source *Client, from *Stream[In, From], convert func(From) (To, bool)) {
	to.Serve(srv, projection(source, from.Watch, convert))
}

// ProjectEvent is [ProjectStream] for an event.
func ProjectEvent[In, From, To any](srv *Server, to *Event[In, To], source *Client, from *Event[In, From], convert func(From) (To, bool)) {
	(&Stream[In, To]{to.Member}).Serve(srv, projection(source, from.Watch, convert))
}

func projection[In, From, To any](source *Client, open func(context.Context, *Client, In) iter.Seq2[From, error], convert func(From) (To, bool)) func(context.Context, In, func(To) error) error {
	return func(ctx context.Context, in In, send func(To) error) error {
		return relayed(pump(open(ctx, source, in), func(v From) error {
			if out, keep := convert(v); keep {
				return send(out)
			}
			return nil
		}))
	}
}

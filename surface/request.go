package surface

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A request is one accepted call or subscription, and its handler's context.
type request struct {
	context.Context
	*route
	cancel context.CancelFunc
	conn   *conn

	id             string
	input, headers []byte
	answer         []byte     // of a call
	flow           *wire.Flow // of a subscription
	raw            bool
	lone           bool // see loneRequests
	began          time.Time
}

func (r *request) Value(key any) any {
	if key == (requestKey{}) {
		return r
	}
	return r.Context.Value(key)
}

func (r *request) size() int { return len(r.input) + len(r.headers) }

func (r *request) stop() {
	r.cancel()
	if r.flow != nil {
		r.flow.Stop()
	}
}

var errGoexit = errors.New("the handler ended its goroutine")

func (r *request) run() {
	r.began = time.Now()
	err := errGoexit
	defer func() {
		if p := recover(); p != nil {
			err = recovered(p)
		}
		// A stream that was cut short must not look as if it had ended by itself.
		if r.flow != nil {
			if cut := r.flow.Drain(r); err == nil {
				err = errors.Join(cut, r.Err())
			}
		}
		r.conn.finish(r, r.failure(err))
	}()
	err = r.through(r, r.interceptors)
}

func (r *request) through(ctx context.Context, interceptors []Interceptor) error {
	if len(interceptors) == 0 {
		return r.handle(ctx, r)
	}
	return interceptors[0](ctx, Call{r.member, r.fullTag, r.input}, func(ctx context.Context) error {
		return r.through(ctx, interceptors[1:])
	})
}

// errSourceLost ends a projected subscription in a way that its reader may retry.
var errSourceLost = interrupted()

// failure decides what the caller learns of err.
func (r *request) failure(err error) *Error {
	if err == nil {
		return nil
	}
	e := recognise(err, r.member.surface)
	if e != nil && e.Kind == Refused {
		if e.Data == nil {
			e = Refuse(e.Code, "%s", e.Message)
		}
		data, bad := jsontext.AppendFormat(nil, e.Data, valueOptions)
		if bad == nil && len(data)+len(e.Message) <= wire.MaxValue {
			return &Error{Kind: Refused, Code: e.Code, Message: e.Message, Data: data, builtin: e.builtin}
		}
	}
	if _, panicked := err.(*panicError); e == errSourceLost || r.Err() != nil && !panicked { //nolint:errorlint // no foreign method may run here
		return interrupted()
	}
	logFault(r.conn.server.Logger(), r.fullTag, err)
	return internalFault()
}

// read validates the input and decodes it into dst.
func (r *request) read(in *shape, dst any) error {
	opts := inputOptions
	if in.attachments && !r.conn.attachments {
		opts = textOnlyOptions()
	}
	return r.member.surface.explain(in.read(r.input, dst, opts))
}

var noInput = shapeOf[struct{}]()

func (r *request) readNothing() error { return r.read(noInput, &struct{}{}) }

func checkSize(value []byte) error {
	if len(value) > wire.MaxValue {
		return fmt.Errorf("a value of %d bytes does not fit in a frame of 16 MiB; send it in pieces", len(value))
	}
	return nil
}

// send queues one encoded item of a subscription.
func (r *request) send(ctx context.Context, item []byte) error {
	if err := checkSize(item); err != nil {
		return err
	}
	return r.flow.Send(ctx, item)
}

// sendAbsent tells a client that asked to be told; for others an absent item is silence.
func (r *request) sendAbsent(ctx context.Context) error {
	if r.header(absentHeader) == "" {
		return nil
	}
	return r.flow.Send(ctx, nil)
}

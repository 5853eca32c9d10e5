package surface

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/internal/wire"
)

// A request is one accepted call or subscription, and its handler's context.
type request struct {
	context.Context
	*route
	cancel context.CancelFunc
	access *access

	id             string
	input, headers []byte
	answer         []byte     // of a call
	flow           *wire.Flow // of a subscription
	raw            bool       // its items travel unencoded
}

type requestKey struct{}

func requestFrom(ctx context.Context) *request {
	r, _ := ctx.Value(requestKey{}).(*request)
	return r
}

func (r *request) Value(key any) any {
	switch key.(type) {
	case requestKey:
		return r
	case callerKey:
		return &r.access.caller
	case outgoingHeadersKey, faceHeadersKey:
		return nil // a handler's own calls must not pass its caller's headers on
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

// run runs the interceptors and the handler. However they end, it calls finish once.
func (r *request) run(finish func(r *request, failure *Error)) {
	err := errGoexit
	defer func() {
		if p := recover(); p != nil {
			err = recovered(p)
		}
		if r.flow != nil {
			unsent := r.flow.Drain(r)
			if err == nil {
				// A stream that was cut short must not look as if it had ended by itself.
				err = cmp.Or(unsent, r.Err())
			}
		}
		failure := r.outcome(err)
		if failure != nil && failure.Kind == Fault {
			logFault(r.access.server.Logger(), r.fullTag, err)
		}
		if r.answersTooLate(failure) {
			failure = interrupted()
		}
		finish(r, failure)
	}()
	if len(r.interceptors) == 0 { // the usual case, which this spares an allocation
		err = r.runHandler(r)
		return
	}
	err = intercept(r, r.interceptors, Call{r.member, r.fullTag, r.input, &r.answer, r}, r.runHandler)
}

// answersTooLate reports whether a call's caller expired or was revoked while the handler ran, so that
// the answer may hold what was written since. A success without an answer, such as a sign-out's, holds nothing.
func (r *request) answersTooLate(failure *Error) bool {
	if r.flow != nil || r.access.caller.Err() == nil {
		return false
	}
	return failure != nil || !r.member.out.void()
}

func (r *request) runHandler(ctx context.Context) error {
	if err := r.checkVersion(); err != nil {
		return err
	}
	err := r.handle(ctx, r)
	if r.flow != nil && r.Err() != nil && isCancellation(err) {
		return nil // the reader has left, which is how most subscriptions end
	}
	return err
}

// outcome decides what the caller learns of err.
func (r *request) outcome(err error) *Error {
	if err == nil {
		return nil
	}
	known := recognise(err, r.member.surface)
	if refusal := r.sendable(known); refusal != nil {
		return refusal
	}
	_, panicked := err.(*panicError) //nolint:errorlint // run makes it, and nothing wraps it
	if known == ErrInterrupted || r.Err() != nil && !panicked {
		return interrupted()
	}
	return internalFault()
}

// sendable returns e as the refusal to send, or nil if it is none for this caller.
func (r *request) sendable(e *Error) *Error {
	if e == nil || e.Kind != Refused || r.blamesThisServer(e) {
		return nil
	}
	if e.Data == nil {
		e = Refuse(e.Code, "%s", e.Message)
	}
	data, err := jsontext.AppendFormat(nil, e.Data, valueOptions)
	if err != nil || len(data)+len(e.Message) > wire.MaxValue {
		return nil
	}
	return &Error{Kind: Refused, Code: e.Code, Message: e.Message, Data: data, framework: e.framework, cause: e.cause}
}

// blamesThisServer reports whether e says that a call which the handler made was
// wrong. That is a fault here, and nothing that our own caller could mend.
func (r *request) blamesThisServer(e *Error) bool {
	switch {
	case !e.fromClient:
		return false
	case e.framework:
		return e.Code != CodeOverflow // if this server missed events, so has its reader
	}
	aboutOurCall := e.Code == CodeBadInput || e.Code == CodeUnauthenticated
	return aboutOurCall && r.member.surface.refusals[e.tag] == nil
}

// read validates the input and decodes it into dst.
func (r *request) read(in *shape, dst any) error {
	if !in.hasAttachments() {
		return r.member.surface.explain(in.read(r.input, dst, inputOptions))
	}
	opts := inputOptions
	if !r.access.attachments {
		opts = textOnlyOptions()
	}
	if _, undecoded := dst.(*jsontext.Value); undecoded {
		// Attachments are checked by decoding them, which a mirror's handler would skip.
		if err := r.read(in, reflect.New(in.typ).Interface()); err != nil {
			return err
		}
	}
	return r.member.surface.explain(in.read(r.input, dst, opts))
}

var errNoAttachments = frameworkRefusal(CodeNoAttachments,
	"this face takes text only; send the call without attachments")

func textOnlyOptions() json.Options {
	refuse := json.UnmarshalFromFunc(func(*jsontext.Decoder, *attachment.File) error { return errNoAttachments })
	return withDecoder(inputOptions, refuse)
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
	// The link of a revoked caller ends a moment later. Nothing written meanwhile may reach it.
	if err := r.access.caller.Err(); err != nil {
		return err
	}
	return r.flow.Send(ctx, item)
}

// sendAbsent tells a client that asked to be told; for others an absent item is silence.
func (r *request) sendAbsent(ctx context.Context) error {
	if r.sentHeader(absentHeader) == "" {
		return nil
	}
	return r.send(ctx, nil)
}

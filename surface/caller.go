package surface

import (
	"context"
	"time"
)

// A Caller is who is at the other end of a link, as told by the code that
// accepted it. Unlike a header, the peer cannot choose it.
type Caller struct {
	Link    string // "direct", "stdio", "unix", "tcp", "websocket", or a face's own name
	Private bool   // came over an owner-only socket or pipe
	Addr    string // the peer's network address, if it has one

	// User names the authenticated user, if the face knows one. It must differ
	// between users, since it also decides whose an MCP session is.
	User string
	// Principal is that user as a value of the application's own type. See [PrincipalFrom].
	Principal any
	// Expires, unless it is zero, is when the caller's links end.
	Expires time.Time
	// Revoked, unless it is nil, ends the caller's links when it is closed.
	Revoked <-chan struct{}
}

// Err returns a refusal with [CodeUnauthenticated] once c has expired or been revoked, and nil before.
func (c *Caller) Err() error {
	select {
	case <-c.Revoked:
		return frameworkRefusal(CodeUnauthenticated, "the credential was revoked; sign in again")
	default:
	}
	if !c.Expires.IsZero() && !time.Now().Before(c.Expires) {
		return frameworkRefusal(CodeUnauthenticated, "the credential has expired; sign in again")
	}
	return nil
}

type callerKey struct{}

// WithCaller is for a face that has learnt who sent a request. It returns a
// context in which [CallerFrom] finds caller, and which ends when caller expires or is revoked.
// Call release when the request is over.
func WithCaller(ctx context.Context, caller Caller) (_ context.Context, release func()) {
	ctx = context.WithValue(ctx, callerKey{}, &caller)
	if caller.Expires.IsZero() && caller.Revoked == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		var expired <-chan time.Time
		if !caller.Expires.IsZero() {
			expired = time.After(time.Until(caller.Expires))
		}
		select {
		case <-expired:
		case <-caller.Revoked:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// CallerFrom returns the caller of the handler, view or interceptor that was given ctx.
func CallerFrom(ctx context.Context) Caller {
	if caller, ok := ctx.Value(callerKey{}).(*Caller); ok {
		return *caller
	}
	return Caller{}
}

// PrincipalFrom returns the caller's [Caller].Principal, and whether it has one of type P.
func PrincipalFrom[P any](ctx context.Context) (principal P, ok bool) {
	if caller, found := ctx.Value(callerKey{}).(*Caller); found {
		principal, ok = caller.Principal.(P)
	}
	return principal, ok
}

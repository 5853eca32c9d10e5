package surface

import (
	"cmp"
	"context"
	"io"
	"net"
	"sync"
)

// Client returns a client that is linked to s in memory. Its calls are encoded,
// checked and intercepted like any other, and a handler's context has the
// values of the context that its call was made with. The caller must close it.
func (s *Server) Client(e *Exposure, caller Caller, opts ...ClientOption) *Client {
	caller.Link = cmp.Or(caller.Link, "direct")
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		c, err := s.accept(context.Background(), far, e, caller)
		if err != nil {
			return nil, err
		}
		c.contexts = new(callContexts)
		go func() { _ = c.serve(context.Background(), far) }() // the client sees how it ends
		return memoryLink{near, c.contexts}, nil
	}
	client := NewClient(dial, opts...)
	client.caller = &caller
	return client
}

// Caller returns whom a client made by [Server.Client] calls as. No other client knows.
func (c *Client) Caller() (caller Caller, known bool) {
	if c.caller == nil {
		return Caller{}, false
	}
	return *c.caller, true
}

// A memoryLink is the client's end of a link in memory.
type memoryLink struct {
	net.Conn
	contexts *callContexts
}

// callContexts carries the context of each request beside its frame, by request id.
// On other links it is nil, and carries nothing.
type callContexts struct{ byID sync.Map }

func (c *callContexts) put(ctx context.Context, id string) {
	if c != nil {
		c.byID.Store(id, context.WithoutCancel(ctx))
	}
}

func (c *callContexts) take(fallback context.Context, id string) context.Context {
	if c == nil {
		return fallback
	}
	if ctx, ok := c.byID.LoadAndDelete(id); ok {
		return ctx.(context.Context)
	}
	return fallback
}

// Call runs the procedure at tag on this goroutine, for a face whose every
// request is one call. It is checked and intercepted like a call over a link.
// Input and answer are JSON, the handler's context derives from ctx, and any error is an [*Error].
func (s *Server) Call(ctx context.Context, e *Exposure, caller Caller, tag string, input []byte) ([]byte, error) {
	access, err := s.access(e, caller)
	if err != nil {
		return nil, classify(s.Logger(), tag, err)
	}
	route := access.byTag[tag]
	if route == nil || route.member.Kind != KindProcedure {
		return nil, unknownMember(tag)
	}
	r := &request{route: route, access: access, input: input}
	r.Context, r.cancel = context.WithCancel(ctx)
	defer r.cancel()
	if !s.beginDirectCall(r) {
		return nil, interrupted()
	}
	defer s.endDirectCall(r)

	var failure *Error
	r.run(func(_ *request, outcome *Error) { failure = outcome })
	switch {
	case failure != nil:
		return nil, failure
	case r.answer == nil: // an interceptor did not call the handler
		return []byte(null), nil
	}
	return r.answer, nil
}

func (s *Server) beginDirectCall(r *request) (accepted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isDraining() {
		return false
	}
	s.directCalls[r] = struct{}{}
	return true
}

func (s *Server) endDirectCall(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.directCalls, r)
	s.directCallEnded.Fire()
}

package surface

import "context"

// An Interceptor runs around a call, or around the whole life of a
// subscription. It calls next at most once; to refuse, it returns a refusal instead.
// For a subscription whose reader has finished, next returns nil.
type Interceptor func(ctx context.Context, call Call, next func(context.Context) error) error

// A Call is what an [Interceptor] knows of a request, beside [CallerFrom] and [Header].
type Call struct {
	Member *Member // nil for the untyped calls of a client
	Tag    string
	Input  []byte // JSON as sent, not yet validated; do not change it

	answer *[]byte
	served *request // nil on a client
}

// Answer returns a procedure's answer as JSON, once next has succeeded.
// Otherwise, and for a subscription, it returns nil. Do not change it.
func (c Call) Answer() []byte {
	if c.answer == nil {
		return nil
	}
	return *c.answer
}

// Failure says what the caller gets for an error of next, for a log or a metric.
// It is nil for no error, and for that of a context which has ended.
func (c Call) Failure(err error) *Error {
	if c.served == nil {
		return recognise(err, nil)
	}
	failure := c.served.outcome(err)
	if failure != nil && failure.Kind == Transport && c.served.Err() != nil {
		return nil
	}
	return failure
}

// WithInterceptors wraps every call and subscription, whichever face it came
// through. The first is outermost. A server's interceptors also wrap its siblings'.
func WithInterceptors(interceptors ...Interceptor) ServerOption {
	return func(s *Server) { s.interceptors = append(s.interceptors, interceptors...) }
}

// Intercept wraps the requests to m alone, inside the interceptors of srv. Call it before serving.
func (m *Member) Intercept(srv *Server, interceptor Interceptor) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.memberInterceptors[m] = append(srv.memberInterceptors[m], interceptor)
}

// ClientInterceptors wraps every call and subscription that a client makes. The
// first is outermost. One can add a header by giving next the result of [WithHeader].
func ClientInterceptors(interceptors ...Interceptor) ClientOption {
	return func(c *Client) { c.interceptors = append(c.interceptors, interceptors...) }
}

// intercept runs the interceptors, the first outermost, around run.
func intercept(ctx context.Context, interceptors []Interceptor, call Call, run func(context.Context) error) error {
	if len(interceptors) == 0 {
		return run(ctx)
	}
	return interceptors[0](ctx, call, func(ctx context.Context) error {
		return intercept(ctx, interceptors[1:], call, run)
	})
}

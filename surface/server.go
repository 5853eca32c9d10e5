package surface

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/odu-ci/odu/surface/internal/wire"
)

const defaultLimit = 4096

// A Server holds the handlers of one surface and serves them over any number
// of links. Bind every handler and mount every sibling before serving. It is
// safe for concurrent use, and runs handlers concurrently.
type Server struct {
	surface      *Surface
	log          *slog.Logger
	build        *Build
	interceptors []Interceptor
	maxCalls     int
	maxStreams   int
	draining     chan struct{}

	mu                 sync.Mutex
	handlers           map[*op]handler
	memberInterceptors map[*Member][]Interceptor
	views              map[*Member]*servedView
	siblings           map[string]*Server
	conns              map[*conn]struct{}
	directCalls        map[*request]struct{} // those of Server.Call, which have no conn
	directCallEnded    wire.Signal
}

// A handler is the untyped form of every member's implementation.
type handler func(ctx context.Context, r *request) error

// A ServerOption adjusts [NewServer].
type ServerOption func(*Server)

// WithLogger says where the detail of faults goes. The default is [slog.Default].
func WithLogger(log *slog.Logger) ServerOption { return func(s *Server) { s.log = log } }

// WithBuild makes [Identify] name the program's build.
func WithBuild(buildID, commit string) ServerOption {
	return func(s *Server) { s.build = &Build{s.surface.version, buildID, commit} }
}

// WithLimits bounds the calls and the subscriptions that one link may have
// open. One more is refused with [CodeLimit]. The default is 4,096 of each.
func WithLimits(calls, subscriptions int) ServerOption {
	return func(s *Server) { s.maxCalls, s.maxStreams = calls, subscriptions }
}

// NewServer makes a server for s, with only the reserved members bound.
func NewServer(s *Surface, opts ...ServerOption) *Server {
	srv := &Server{
		surface:            s,
		maxCalls:           defaultLimit,
		maxStreams:         defaultLimit,
		draining:           make(chan struct{}),
		handlers:           map[*op]handler{},
		memberInterceptors: map[*Member][]Interceptor{},
		views:              map[*Member]*servedView{},
		siblings:           map[string]*Server{},
		conns:              map[*conn]struct{}{},
		directCalls:        map[*request]struct{}{},
	}
	for _, opt := range opts {
		opt(srv)
	}
	srv.serveSystem()
	return srv
}

// Surface returns the surface that s serves.
func (s *Server) Surface() *Surface { return s.surface }

// Logger returns the logger that s and its faces report to.
func (s *Server) Logger() *slog.Logger {
	if s.log == nil {
		return slog.Default()
	}
	return s.log
}

// Mount serves sibling on s's links, under key; clients reach it through
// [Client.Sibling]. Its members must be exposed like any other. Mount panics if
// the key is malformed or taken.
func (s *Server) Mount(key string, sibling *Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !validName(key) || key == systemName || s.siblings[key] != nil || sibling == s {
		panic(fmt.Sprintf("surface %s: cannot mount a sibling as %q", s.surface.name, key))
	}
	s.siblings[key] = sibling
}

// Siblings returns the mounted surfaces by their keys.
func (s *Server) Siblings() map[string]*Surface {
	s.mu.Lock()
	defer s.mu.Unlock()
	surfaces := make(map[string]*Surface, len(s.siblings))
	for key, sibling := range s.siblings {
		surfaces[key] = sibling.surface
	}
	return surfaces
}

// bind sets the handler of o.
func (s *Server) bind(o *op, h handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mustOwn(o.member)
	if s.handlers[o] != nil {
		panic(fmt.Sprintf("surface %s: member %q is served twice", s.surface.name, o.member.Name))
	}
	s.handlers[o] = h
}

func (s *Server) mustOwn(m *Member) {
	if m.surface != s.surface && m.surface != system {
		panic(fmt.Sprintf("surface %s: member %q belongs to surface %s", s.surface.name, m.Name, m.surface.name))
	}
}

// ErrServerClosed is returned by an attempt to serve after [Server.Shutdown].
var ErrServerClosed = errors.New("the server has shut down")

func (s *Server) isDraining() bool {
	select {
	case <-s.draining:
		return true
	default:
		return false
	}
}

// Draining returns a channel that is closed when [Server.Shutdown] begins, so
// that a handler that waits a long time can answer early. Outside a handler it is nil.
func Draining(ctx context.Context) <-chan struct{} {
	if r := requestFrom(ctx); r != nil {
		return r.access.server.draining
	}
	return nil
}

// Shutdown stops accepting links and calls, ends subscriptions, lets the calls
// in flight finish, and closes each link. If ctx ends first it cancels the calls
// that remain, tells their callers, and returns ctx's error. Either way every
// accepted call ends exactly once. A handler that calls it must not wait for it.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	if !s.isDraining() {
		close(s.draining)
	}
	conns := slices.Collect(maps.Keys(s.conns))
	s.mu.Unlock()

	for _, c := range conns {
		c.drain()
	}
	if err := s.awaitHandlers(ctx, conns); err != nil {
		s.cancelHandlers(conns)
		return err
	}
	return nil
}

func (s *Server) awaitHandlers(ctx context.Context, conns []*conn) error {
	for _, c := range conns {
		if err := await(ctx, c.idle); err != nil {
			return err
		}
	}
	for {
		s.mu.Lock()
		running, ended := len(s.directCalls), s.directCallEnded.Next()
		s.mu.Unlock()
		if running == 0 {
			return nil
		}
		if err := await(ctx, ended); err != nil {
			return err
		}
	}
}

func (s *Server) cancelHandlers(conns []*conn) {
	s.mu.Lock()
	for r := range s.directCalls {
		r.cancel()
	}
	s.mu.Unlock()
	for _, c := range conns {
		c.end(nil)
	}
	for _, c := range conns {
		<-c.closed
	}
}

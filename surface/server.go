package surface

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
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

	mu       sync.Mutex
	handlers map[*op]handler
	siblings map[string]*Server
	conns    map[*conn]struct{}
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

// WithInterceptors wraps every call and subscription, whichever face it came
// through. The first is outermost. A server's interceptors also wrap its siblings'.
func WithInterceptors(interceptors ...Interceptor) ServerOption {
	return func(s *Server) { s.interceptors = append(s.interceptors, interceptors...) }
}

// An Interceptor runs around a call, or around the whole life of a
// subscription. It calls next at most once; to refuse, it returns a refusal instead.
type Interceptor func(ctx context.Context, call Call, next func(context.Context) error) error

// A Call is what an [Interceptor] knows of a request, beside [CallerFrom] and [Header].
type Call struct {
	Member *Member
	Tag    string
	Input  []byte // JSON as sent, not yet validated; do not change it
}

// NewServer makes a server for s, with only the reserved members bound.
func NewServer(s *Surface, opts ...ServerOption) *Server {
	srv := &Server{
		surface: s, maxCalls: defaultLimit, maxStreams: defaultLimit, draining: make(chan struct{}),
		handlers: map[*op]handler{}, siblings: map[string]*Server{}, conns: map[*conn]struct{}{},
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

// bind sets the handler of o.
func (s *Server) bind(o *op, h handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := o.member; m.surface != s.surface && m.surface != system {
		panic(fmt.Sprintf("surface %s: member %q belongs to surface %s", s.surface.name, m.Name, m.surface.name))
	} else if s.handlers[o] != nil {
		panic(fmt.Sprintf("surface %s: member %q is served twice", s.surface.name, m.Name))
	}
	s.handlers[o] = h
}

// A route is an exposed op with its handler.
type route struct {
	*op
	fullTag      string
	handle       handler
	interceptors []Interceptor
	quick        bool // its last call took less than quickCall; its conn's mutex guards this
}

// Check reports what would keep s from serving e, by member: a missing handler,
// a grant from a surface that is not mounted, a recursive or unsupported type.
// Every way of serving checks first; call it to fail before listening.
func (s *Server) Check(e *Exposure) error {
	_, err := s.routes(e)
	return err
}

func (s *Server) routes(e *Exposure) (map[string]*route, error) {
	t := routeTable{members: slices.Concat(system.members, e.Members()), routes: map[string]*route{}, served: map[*Surface]bool{system: true}}
	t.add(s, tagPrefix, nil)
	for _, m := range t.members {
		if !t.served[m.surface] {
			t.fail(m, fmt.Errorf("it is exposed, but this server serves %s and has not mounted %s", s.surface.name, m.surface.name))
		} else if err := checkShapes(m.in, m.out); err != nil {
			t.fail(m, err)
		}
	}
	return t.routes, errors.Join(t.errs...)
}

type routeTable struct {
	members []*Member
	routes  map[string]*route
	served  map[*Surface]bool
	errs    []error
}

func (t *routeTable) fail(m *Member, err error) {
	t.errs = append(t.errs, fmt.Errorf("surface %s: member %q: %w", m.surface.name, m.Name, err))
}

func (t *routeTable) add(s *Server, prefix string, outer []Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.served[s.surface] = true
	interceptors := slices.Concat(outer, s.interceptors)
	for _, m := range t.members {
		if m.surface != s.surface && m.surface != system {
			continue
		}
		for _, o := range m.ops {
			r := &route{op: o, fullTag: prefix + strings.TrimPrefix(o.tag, tagPrefix), handle: s.handlers[o]}
			if r.handle == nil && o.verb == "get" {
				r.handle = s.handlers[m.stored]
			}
			if m.surface != system {
				r.interceptors = interceptors
			}
			if r.handle == nil {
				t.fail(m, errors.New("it is exposed, but has no handler; call its Serve method"))
				break
			}
			if t.routes[r.fullTag] != nil {
				t.fail(m, fmt.Errorf("its tag %s is taken", r.fullTag))
			}
			t.routes[r.fullTag] = r
		}
	}
	for key, sibling := range s.siblings {
		t.add(sibling, prefix+key+"/", interceptors)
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
	for _, c := range conns {
		select {
		case <-c.idle:
		case <-ctx.Done():
			for _, c := range conns {
				c.end(nil)
			}
			for _, c := range conns {
				<-c.closed
			}
			return ctx.Err()
		}
	}
	return nil
}

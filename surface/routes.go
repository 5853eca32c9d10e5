package surface

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A route is an exposed op with all that serves it. It is immutable.
type route struct {
	*op
	fullTag      string   // with the keys of siblings
	surface      *Surface // of the server that has the handler, also for a reserved member
	handle       handler
	interceptors []Interceptor
}

// A routeTable is what one server offers under one exposure.
type routeTable struct {
	server      *Server
	byTag       map[string]*route
	attachments bool
}

// An access is one caller's way into a server.
type access struct {
	*routeTable
	caller Caller
}

// Check reports what would keep s from serving e, by member: a missing handler,
// a grant from a surface that is not mounted, an unsupported type.
// Every way of serving checks first; call it to fail before listening.
func (s *Server) Check(e *Exposure) error {
	_, err := s.buildRoutes(e)
	return err
}

// access lets caller in, unless it has expired. The exposure remembers the
// table that it was last served with, as plain HTTP needs one for each call.
func (s *Server) access(e *Exposure, caller Caller) (*access, error) {
	if err := caller.Err(); err != nil {
		return nil, err
	}
	if e == nil {
		e = Expose()
	}
	table := e.lastTable.Load()
	if table == nil || table.server != s {
		var err error
		table, err = s.buildRoutes(e)
		if err != nil {
			return nil, err
		}
		e.lastTable.Store(table)
	}
	return &access{table, caller}, nil
}

func (s *Server) buildRoutes(e *Exposure) (*routeTable, error) {
	b := routeBuilder{
		members: slices.Concat(system.members, e.Members()),
		routes:  map[string]*route{},
		served:  map[*Surface]bool{system: true},
	}
	b.addServer(s, tagPrefix, nil)
	for _, m := range b.members {
		if !b.served[m.surface] {
			b.fail(m, fmt.Errorf("it is exposed, but this server serves %s and has not mounted %s",
				s.surface.name, m.surface.name))
		} else if err := checkShapes(m.in, m.out); err != nil {
			b.fail(m, err)
		}
	}
	return &routeTable{server: s, byTag: b.routes, attachments: e.TakesAttachments()}, errors.Join(b.errs...)
}

type routeBuilder struct {
	members []*Member
	routes  map[string]*route
	served  map[*Surface]bool
	errs    []error
}

func (b *routeBuilder) fail(m *Member, err error) {
	b.errs = append(b.errs, fmt.Errorf("surface %s: member %q: %w", m.surface.name, m.Name, err))
}

func (b *routeBuilder) addServer(s *Server, prefix string, outer []Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.served[s.surface] = true
	interceptors := slices.Concat(outer, s.interceptors)
	for _, m := range b.members {
		switch m.surface {
		case system:
			b.addMember(s, m, prefix, nil)
		case s.surface:
			b.addMember(s, m, prefix, slices.Concat(interceptors, s.memberInterceptors[m]))
		}
	}
	for key, sibling := range s.siblings {
		b.addServer(sibling, prefix+key+"/", interceptors)
	}
}

func (b *routeBuilder) addMember(s *Server, m *Member, prefix string, interceptors []Interceptor) {
	for _, o := range m.ops {
		handle := s.handlers[o]
		if handle == nil && o.verb == "get" {
			handle = s.handlers[m.stored]
		}
		if handle == nil {
			b.fail(m, errors.New("it is exposed, but has no handler; call its Serve method"))
			return
		}
		tag := prefix + strings.TrimPrefix(o.tag, tagPrefix)
		if b.routes[tag] != nil {
			b.fail(m, fmt.Errorf("its tag %s is taken", tag))
		}
		b.routes[tag] = &route{
			op: o, fullTag: tag, surface: s.surface, handle: handle, interceptors: interceptors,
		}
	}
}

func unknownMember(tag string) *Error {
	return frameworkRefusal(CodeUnknownMember, fmt.Sprintf("unknown member %.200q", tag))
}

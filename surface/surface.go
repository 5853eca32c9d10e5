package surface

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

// A Surface is a set of declared members. Declare them all, usually as package
// variables, before serving or calling any; after that it is safe for concurrent use.
type Surface struct {
	name, version string
	versionHeader string // what a client sends to state the version
	members       []*Member
	refusals      map[string]reflect.Type // by tag
	badInput      func(message string) error
}

// New starts a surface. Version is that of its contract, such as "1.0". A server
// refuses clients that were built with another major version.
func New(name, version string) *Surface {
	s := &Surface{name: name, version: version}
	if version != "" {
		s.versionHeader = encodeHeader(VersionHeader, version)
	}
	return s
}

// Name returns the name given to [New].
func (s *Surface) Name() string { return s.name }

// Version returns the version given to [New].
func (s *Surface) Version() string { return s.version }

// Kind tells the five sorts of member apart.
type Kind string

// The kinds of member.
const (
	KindCell       Kind = "cell"
	KindCollection Kind = "collection"
	KindStream     Kind = "stream"
	KindEvent      Kind = "event"
	KindProcedure  Kind = "procedure"
)

// A Member is the untyped description of a declaration, from which faces are
// built. Its fields and the schemas it returns are shared: do not change them.
type Member struct {
	Name    string
	Kind    Kind
	Doc     string
	Mutates bool // a procedure not declared [ReadOnly]
	NoKeys  bool // a collection that has only "get"

	surface *Surface
	in, out *shape
	ops     []*op
	stored  *op // the "get" of a collection's state, which ServeItems overrides
}

// An op is one wire tag of a member.
type op struct {
	member *Member
	verb   string
	tag    string
}

// An Option adjusts a declaration.
type Option func(*Member)

// ReadOnly declares that a procedure or a hand-written verb changes nothing.
func ReadOnly() Option { return func(m *Member) { m.Mutates = false } }

// NoKeys declares a collection whose items can be read by key but not listed.
func NoKeys() Option { return func(m *Member) { m.NoKeys = true } }

const tagPrefix = "surface/"

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

func describe[In, Out any](kind Kind, name, doc string, opts []Option) *Member {
	m := &Member{Name: name, Kind: kind, Doc: doc, Mutates: kind == KindProcedure}
	m.in, m.out = shapeOf[In](), shapeOf[Out]()
	for _, opt := range opts {
		opt(m)
	}
	return m
}

// declare adds m to s. It panics for a bad name, as http.ServeMux does: that is
// a fault in the program's text, met at its start.
func (s *Surface) declare(m *Member) *Member {
	fail := func(why string) { panic(fmt.Sprintf("surface %s: member %q: %s", s.name, m.Name, why)) }
	group, action, dotted := strings.Cut(m.Name, ".")
	switch {
	case !validName(group) || dotted && (m.Kind != KindProcedure || !validName(action)):
		fail("a name is letters, digits, _ and -, and a procedure's may have one dot")
	case group == systemName && s.name != "":
		fail("system is reserved")
	case m.NoKeys && m.Kind != KindCollection:
		fail("NoKeys is for collections")
	}
	m.surface = s
	for _, verb := range m.wireVerbs() {
		m.ops = append(m.ops, &op{m, verb, m.Tag(verb)})
	}
	for _, other := range s.members {
		if other.Name == m.Name {
			fail("declared twice")
		}
		for _, o := range other.ops {
			if slices.ContainsFunc(m.ops, func(own *op) bool { return own.tag == o.tag }) {
				fail(fmt.Sprintf("its tag %s belongs to %q", o.tag, other.Name))
			}
		}
	}
	s.members = append(s.members, m)
	return m
}

func (m *Member) wireVerbs() []string {
	switch {
	case m.Kind == KindProcedure:
		return []string{""}
	case m.Kind == KindCollection && !m.NoKeys:
		return []string{"get", "keys", "deltas"}
	}
	return []string{"get"}
}

// Surface returns the surface that declares m.
func (m *Member) Surface() *Surface { return m.surface }

// Verb is the name of a procedure as a command or a tool: run_start for "run.start".
func (m *Member) Verb() string { return strings.ReplaceAll(m.Name, ".", "_") }

// Tag is m's name on the wire. Verb is "get", or for a collection also "keys"
// or "deltas"; a procedure ignores it.
func (m *Member) Tag(verb string) string {
	if m.Kind == KindProcedure {
		return tagPrefix + strings.ReplaceAll(m.Name, ".", "/")
	}
	return tagPrefix + m.Name + "/" + verb
}

// HasInput reports whether m's input is anything but struct{}.
func (m *Member) HasInput() bool { return !m.in.void() }

// InputSchema describes m's input: {key} for a collection, and an empty object
// where there is none. It allows no unlisted field.
func (m *Member) InputSchema() *jsonschema.Schema { return m.in.asInput() }

// OutputSchema describes one answer, value or item of m. It allows unlisted
// fields, since outputs may gain some.
func (m *Member) OutputSchema() *jsonschema.Schema { return m.out.asOutput() }

// Validate checks an input as the server will. Its refusal names the field.
func (m *Member) Validate(input []byte) error {
	return m.accept(input, reflect.New(m.in.typ).Interface())
}

// Types returns the Go types behind the two schemas, for code generators.
func (m *Member) Types() (input, output reflect.Type) { return m.in.typ, m.out.typ }

func (m *Member) grant(e *Exposure) {
	if !slices.Contains(e.members, m) {
		e.members = append(e.members, m)
	}
}

package schemas

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/gotype"
)

// A Catalog collects the named types of many members' schemas, each once, for a
// generator that declares them. Types that share a name and differ get a number.
// It is not safe for concurrent use.
type Catalog struct {
	// Prefix leads a type's name in the references that the catalog writes.
	Prefix string
	// Reserved are names that no type may have.
	Reserved []string
	// Suffix, if set, is tried before a number when a name is taken.
	Suffix string
	// Types are the entries. Each comes after those that it uses, as far as recursion allows.
	Types []NamedType

	names map[string]string // by the type's own name and its schema's text
}

// A NamedType is an entry of a [Catalog].
type NamedType struct {
	Name   string
	Schema *jsonschema.Schema
}

// Add returns root with a reference to the catalog in place of each definition, and
// of each struct, enum and union that has a name in the Go type t. With a nil t
// only the definitions are replaced.
func (c *Catalog) Add(t reflect.Type, root *jsonschema.Schema) *jsonschema.Schema {
	body := *root
	body.Definitions = nil
	return entries{c, root}.of(t, &body)
}

// entries adds the types of one root schema.
type entries struct {
	*Catalog
	root *jsonschema.Schema
}

func (e entries) of(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	t = underlying(t)
	if s.Ref != "" {
		name := strings.TrimPrefix(s.Ref, RefPrefix)
		out := *s
		out.Ref = e.declare(name, t, e.root.Definitions[name])
		return &out
	}
	_, nullable := NotNull(s)
	name := gotype.Name(t)
	hasShape := s.Properties != nil || len(s.Enum) > 0 || UnionOf(e.root, s) != nil
	if name == "" || nullable || !hasShape {
		return e.inside(t, s)
	}
	// These describe the field that has the type, and not the type.
	body := *s
	body.Description, body.Default = "", nil
	return &jsonschema.Schema{Ref: e.declare(name, t, &body), Description: s.Description, Default: s.Default}
}

// inside replaces the named types within s.
func (e entries) inside(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	types := e.innerTypes(t, s)
	return Map(s, func(inner *jsonschema.Schema) *jsonschema.Schema { return e.of(types[inner], inner) })
}

// innerTypes finds the Go types of the schemas directly within s, where t tells them.
func (e entries) innerTypes(t reflect.Type, s *jsonschema.Schema) map[*jsonschema.Schema]reflect.Type {
	types := map[*jsonschema.Schema]reflect.Type{}
	if t == nil {
		return types
	}
	if some, nullable := NotNull(s); nullable {
		types[some] = t
		return types
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		types[s.Items] = t.Elem()
	case reflect.Map:
		types[Values(s)] = t.Elem()
	case reflect.Struct:
		for name, f := range gotype.Fields(t) {
			types[Property(s, name)] = f.Type
		}
	default:
		if union := gotype.UnionOf(t); union != nil && len(union.Variants) == len(s.OneOf) {
			for i, variant := range union.Variants {
				types[s.OneOf[i]] = variant.Struct
			}
		}
	}
	return types
}

// underlying is the type that gives t its schema.
func underlying(t reflect.Type) reflect.Type {
	if t == nil {
		return nil
	}
	t = gotype.Deref(t)
	if alias := gotype.Alias(t); alias != nil {
		return underlying(alias)
	}
	return t
}

// declare enters a type unless it is known, and returns the reference to it.
func (e entries) declare(base string, t reflect.Type, body *jsonschema.Schema) string {
	key := base + " " + e.fingerprint(body)
	if e.names[key] == "" {
		name := e.freeName(Identifier(base))
		if e.names == nil {
			e.names = map[string]string{}
		}
		e.names[key] = name // before the body, which may refer to it
		declared := e.inside(t, body)
		e.Types = append(e.Types, NamedType{name, declared})
	}
	return e.Prefix + e.names[key]
}

// fingerprint is the text of s and of every definition that it reaches.
func (e entries) fingerprint(s *jsonschema.Schema) string {
	reached := map[string]*jsonschema.Schema{"": s}
	var follow func(*jsonschema.Schema)
	follow = func(s *jsonschema.Schema) {
		if s.Ref != "" && reached[s.Ref] == nil {
			reached[s.Ref] = e.root.Definitions[strings.TrimPrefix(s.Ref, RefPrefix)]
			Visit(reached[s.Ref], follow)
		}
	}
	Visit(s, follow)
	text, _ := json.Marshal(reached) // a schema that cannot be encoded fails where it is written out
	return string(text)
}

func (c *Catalog) freeName(base string) string {
	taken := slices.AppendSeq(slices.Clone(c.Reserved), maps.Values(c.names))
	if slices.Contains(taken, base) {
		base += c.Suffix
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

// Identifier makes a type's name fit for a reference and for most languages: ASCII
// letters, digits and _, led by a capital.
func Identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
	if name == "" || !unicode.IsLetter(rune(name[0])) {
		return "T" + name
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

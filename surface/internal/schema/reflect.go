// Package schema derives JSON Schemas from Go types and validates JSON against them.
package schema

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/gotype"
	"github.com/odu-ci/odu/surface/schemas"
)

// Schema returns t's schema as an input. An open one allows fields that it does not list.
func (t *Type) Schema(open bool) *jsonschema.Schema { return newBuilder(t, open).build() }

// OutputSchema returns t's schema as an output. It is open, and requires only what the encoder always writes.
func (t *Type) OutputSchema() *jsonschema.Schema {
	b := newBuilder(t, true)
	b.output = true
	return b.build()
}

// A builder makes one schema. The reflector writes every type out in place, and
// the builder steps in for the types that it cannot.
type builder struct {
	*Type
	open, output bool
	// names are the entries of defs that stand for Go types.
	names map[reflect.Type]string
	defs  jsonschema.Definitions
	// omitEmpty has the Go type of each field for which isEmptyStruct holds.
	omitEmpty map[*jsonschema.Schema]reflect.Type
	// ownSchemas holds the hand-written schemas, once their definitions are in defs.
	ownSchemas map[reflect.Type]*jsonschema.Schema
}

func newBuilder(t *Type, open bool) *builder {
	return &builder{
		Type: t, open: open,
		names: map[reflect.Type]string{}, defs: jsonschema.Definitions{},
		omitEmpty: map[*jsonschema.Schema]reflect.Type{}, ownSchemas: map[reflect.Type]*jsonschema.Schema{},
	}
}

func (b *builder) build() *jsonschema.Schema {
	s := b.refine(b.root, b.reflect(b.root, false), true)
	// Faces read an input's fields from the root, so the root is never a reference.
	root := *schemas.Resolve(&jsonschema.Schema{Definitions: b.defs}, s)
	if len(b.defs) > 0 {
		root.Definitions = b.defs
	}
	return &root
}

// reflect runs the reflector. With writeOut it describes t itself, although t is recursive.
func (b *builder) reflect(t reflect.Type, writeOut bool) *jsonschema.Schema {
	r := jsonschema.Reflector{DoNotReference: true, Anonymous: true, AllowAdditionalProperties: b.open}
	r.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if writeOut {
			writeOut = false
			return nil
		}
		return b.special(t)
	}
	s := r.ReflectFromType(t)
	s.Version = ""
	s.Definitions = nil
	return s
}

// special returns the schema of a type that the reflector would get wrong, or nil.
func (b *builder) special(t reflect.Type) *jsonschema.Schema {
	switch {
	case t.Kind() != reflect.Interface && is[described](t):
		return b.ownSchema(t)
	case t.Kind() == reflect.String && is[enum](t):
		s := &jsonschema.Schema{Type: "string"}
		for _, v := range reflect.New(t).Interface().(enum).Enum() {
			s.Enum = append(s.Enum, v)
		}
		return s
	case t == reflect.TypeFor[time.Time]():
		return nil
	case is[json.Marshaler](t) || is[json.MarshalerTo](t):
		return &jsonschema.Schema{}
	case is[encoding.TextMarshaler](t) || !b.output && readsOnlyText(t):
		return &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Array && t.Elem() == reflect.TypeFor[byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case b.isRecursive(t):
		return b.reference(t)
	case gotype.UnionOf(t) != nil:
		return b.writeOut(t)
	}
	return nil
}

// readsOnlyText reports whether the decoder takes nothing but a string for t, whatever the encoder writes for it.
func readsOnlyText(t reflect.Type) bool {
	return is[encoding.TextUnmarshaler](t) && !is[json.Unmarshaler](t) && !is[json.UnmarshalerFrom](t)
}

func (b *builder) reference(t reflect.Type) *jsonschema.Schema {
	if b.names[t] == "" {
		name := b.reserve(gotype.Name(t))
		b.names[t] = name
		b.defs[name] = b.writeOut(t)
	}
	return &jsonschema.Schema{Ref: schemas.RefPrefix + b.names[t]}
}

// reserve takes a name in defs, with a number added if another type has it.
func (b *builder) reserve(base string) string {
	base = schemas.Identifier(base)
	name := base
	for n := 2; b.defs[name] != nil; n++ {
		name = base + strconv.Itoa(n)
	}
	b.defs[name] = &jsonschema.Schema{Type: "object"} // until it is written
	return name
}

func (b *builder) writeOut(t reflect.Type) *jsonschema.Schema {
	union := gotype.UnionOf(t)
	if union == nil {
		return b.refineParts(t, b.reflect(t, true))
	}
	s := &jsonschema.Schema{}
	for _, variant := range union.Variants {
		object := b.writeOut(variant.Struct)
		object.Properties.Set(union.Tag, &jsonschema.Schema{Type: "string", Const: variant.Name})
		_ = object.Properties.MoveToFront(union.Tag) // it was just set
		object.Required = slices.Insert(object.Required, 0, union.Tag)
		s.OneOf = append(s.OneOf, object)
	}
	return s
}

// refine adds what the reflector does not know: doc tags, and that a pointer may be null.
func (b *builder) refine(t reflect.Type, s *jsonschema.Schema, nullable bool) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	if inner, tagged := schemas.NotNull(s); tagged && !gotype.Opaque(gotype.Deref(t)) {
		b.refine(t, inner, false) // the field has the tag "nullable"
		return s
	}
	if alias := gotype.Alias(t); alias != nil {
		return b.refine(alias, s, nullable || standsForPointer(t))
	}
	if t.Kind() != reflect.Pointer {
		return b.refineParts(t, s)
	}
	s = b.refine(t.Elem(), s, false)
	if !nullable || b.allowsNull(s, 0) {
		return s
	}
	return &jsonschema.Schema{OneOf: []*jsonschema.Schema{s, {Type: "null"}}, Description: s.Description}
}

func (b *builder) allowsNull(s *jsonschema.Schema, depth int) bool {
	s = schemas.Resolve(&jsonschema.Schema{Definitions: b.defs}, s)
	choices := schemas.Choices(s)
	switch {
	case s.Type != "":
		return s.Type == "null"
	case len(choices) > 0 && depth <= len(b.defs)+1:
		return slices.ContainsFunc(choices, func(c *jsonschema.Schema) bool { return b.allowsNull(c, depth+1) })
	case schemas.Literals(s) != nil:
		return slices.Contains(schemas.Literals(s), nil)
	}
	return true
}

func (b *builder) refineParts(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	if s.Type == "" || gotype.Opaque(t) {
		return s
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		s.Items = b.refine(t.Elem(), s.Items, true)
		typeListDefault(s)
	case reflect.Map:
		if s.AdditionalProperties == nil && gotype.UnionOf(t.Elem()) != nil {
			s.AdditionalProperties = b.reflect(t.Elem(), false) // the reflector takes any interface for any value
		}
		if values := s.PatternProperties[reflectedIntegerKey]; values != nil {
			delete(s.PatternProperties, reflectedIntegerKey)
			s.PatternProperties[integerKey] = b.refine(t.Elem(), values, true)
		}
		if s.PatternProperties == nil {
			s.AdditionalProperties = b.refine(t.Elem(), s.AdditionalProperties, true)
		}
	case reflect.Struct:
		b.refineFields(t, s)
	default:
	}
	return s
}

// The reflector's pattern for the keys of a map forgets negative numbers.
const (
	reflectedIntegerKey = "^[0-9]+$"
	integerKey          = "^-?[0-9]+$"
)

func (b *builder) refineFields(t reflect.Type, object *jsonschema.Schema) {
	for name, f := range gotype.Fields(t) {
		if schemas.Property(object, name) == nil {
			continue
		}
		if f.Hides {
			b.redescribe(object, name, f.StructField)
		}
		required := slices.Contains(object.Required, name)
		object.Properties.Set(name, b.refineField(f.StructField, schemas.Property(object, name), required))
		if f.BehindPointer && b.output {
			makeOptional(object, name)
		}
	}
}

// redescribe corrects the reflector, which mixes up a field with those that it hides.
func (b *builder) redescribe(object *jsonschema.Schema, name string, f reflect.StructField) {
	alone := b.reflect(reflect.StructOf([]reflect.StructField{{Name: f.Name, Type: f.Type, Tag: f.Tag}}), true)
	if property := schemas.Property(alone, name); property != nil {
		object.Properties.Set(name, property)
	}
	if len(alone.Required) == 0 {
		makeOptional(object, name)
	}
}

func makeOptional(object *jsonschema.Schema, name string) {
	object.Required = slices.DeleteFunc(object.Required, func(required string) bool { return required == name })
}

func (b *builder) refineField(f reflect.StructField, s *jsonschema.Schema, required bool) *jsonschema.Schema {
	s = b.refine(f.Type, s, required)
	if doc := f.Tag.Get("doc"); doc != "" {
		s.Description = doc
	}
	if !required && impliesDefaults(f.Type) {
		s.Default = map[string]any{}
	}
	if isEmptyStruct(f) {
		b.omitEmpty[s] = f.Type
	}
	return s
}

// typeListDefault corrects the reflector, which takes the default of any list for texts.
func typeListDefault(list *jsonschema.Schema) {
	values, _ := list.Default.([]any)
	if list.Items == nil || !slices.Contains([]string{"integer", "number", "boolean"}, list.Items.Type) {
		return
	}
	for i, value := range values {
		if text, ok := value.(string); ok && stdjson.Valid([]byte(text)) {
			values[i] = stdjson.RawMessage(text)
		}
	}
}

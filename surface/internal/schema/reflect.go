// Package schema derives JSON Schemas from Go types and validates JSON against them.
package schema

import (
	"encoding"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"
)

type (
	enum      interface{ Enum() []string }
	described interface{ JSONSchema() *jsonschema.Schema }
	aliased   interface{ JSONSchemaAlias() any }
)

func is[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// opaque reports whether t's JSON form is its own business rather than its fields'.
func opaque(t reflect.Type) bool {
	return is[described](t) || is[aliased](t) || is[json.Marshaler](t) || is[json.MarshalerTo](t) || is[encoding.TextMarshaler](t)
}

// Walk calls visit for t and each type within it. It fails for a type that has no schema.
func Walk(t reflect.Type, visit func(reflect.Type)) error {
	return walk(t, visit, nil)
}

func walk(t reflect.Type, visit func(reflect.Type), path []reflect.Type) error {
	if slices.Contains(path, t) {
		return fmt.Errorf("type %s is recursive; flatten it, or refer to its parts by id", t)
	}
	if visit(t); opaque(t) {
		return nil
	}
	path = append(path, t)
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.Uintptr, reflect.UnsafePointer:
		return fmt.Errorf("type %s has no JSON form", t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return fmt.Errorf("interface %s cannot be decoded; use a struct", t)
		}
	case reflect.Map:
		if k := t.Key(); k.Kind() != reflect.String && (k.Kind() < reflect.Int || k.Kind() > reflect.Uint64) && !is[encoding.TextMarshaler](k) {
			return fmt.Errorf("the keys of %s have no JSON form", t)
		}
		return walk(t.Elem(), visit, path)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return walk(t.Elem(), visit, path)
	case reflect.Struct:
		usable := t.NumField() == 0
		for f := range t.Fields() {
			tag, tagged := f.Tag.Lookup("json")
			usable = usable || tagged || f.IsExported() || f.Anonymous
			if tag == "-" || !f.IsExported() && !f.Anonymous {
				continue
			}
			if err := walk(f.Type, visit, path); err != nil {
				return fmt.Errorf("field %s: %w", f.Name, err)
			}
		}
		if !usable {
			return fmt.Errorf("type %s has no exported fields", t)
		}
	}
	return nil
}

// Of returns the schema of a type that passed [Walk]. An open schema allows
// fields that it does not list.
func Of(t reflect.Type, open bool) *jsonschema.Schema {
	r := jsonschema.Reflector{DoNotReference: true, Anonymous: true, AllowAdditionalProperties: open, Mapper: special}
	s := r.ReflectFromType(t)
	s.Version, s.Definitions = "", nil
	return refine(t, s, true)
}

func special(t reflect.Type) *jsonschema.Schema {
	switch {
	case is[described](t):
		return nil
	case t.Kind() == reflect.String && is[enum](t):
		s := &jsonschema.Schema{Type: "string"}
		for _, v := range reflect.New(t).Interface().(enum).Enum() {
			s.Enum = append(s.Enum, v)
		}
		return s
	case t.PkgPath() == "time" && t.Name() == "Time":
		return nil
	case is[json.Marshaler](t) || is[json.MarshalerTo](t):
		return &jsonschema.Schema{}
	case is[encoding.TextMarshaler](t):
		return &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Array && t.Elem() == reflect.TypeFor[byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	}
	return nil
}

// refine adds what the reflector does not know: doc tags, and that a pointer may be null.
func refine(t reflect.Type, s *jsonschema.Schema, nullable bool) *jsonschema.Schema {
	if s == nil || s.Type == "" {
		return s
	}
	if t.Kind() == reflect.Pointer {
		if s = refine(t.Elem(), s, false); nullable {
			return &jsonschema.Schema{OneOf: []*jsonschema.Schema{s, {Type: "null"}}, Description: s.Description}
		}
		return s
	}
	if opaque(t) {
		return s
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		s.Items = refine(t.Elem(), s.Items, true)
	case reflect.Map:
		s.AdditionalProperties = refine(t.Elem(), s.AdditionalProperties, true)
	case reflect.Struct:
		if s.Properties == nil {
			break
		}
		for name, f := range fields(t) {
			if p, ok := s.Properties.Get(name); ok {
				p = refine(f.Type, p, slices.Contains(s.Required, name))
				if doc := f.Tag.Get("doc"); doc != "" {
					p.Description = doc
				}
				s.Properties.Set(name, p)
			}
		}
	}
	return s
}

func fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if name == "" {
				name = f.Name
			}
			if f.IsExported() && !yield(name, f) {
				return
			}
		}
	}
}

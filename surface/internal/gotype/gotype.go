// Package gotype says how Go types appear in JSON: a struct's fields by name, and the declared unions.
package gotype

import (
	"cmp"
	"encoding"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"
)

// Name is a declared type's name in upper camel case, without a generic type's arguments. It is "" for other types.
func Name(t reflect.Type) string {
	if t == nil || t.PkgPath() == "" {
		return ""
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	letters := []rune(name)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}

type aliased interface{ JSONSchemaAlias() any }

// Alias returns the type whose schema t has asked for in place of its own, or nil.
func Alias(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface || !t.Implements(reflect.TypeFor[aliased]()) {
		return nil
	}
	return reflect.TypeOf(reflect.New(t).Interface().(aliased).JSONSchemaAlias())
}

// Opaque reports whether t's JSON form is its own business rather than its fields'.
func Opaque(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[interface{ JSONSchema() *jsonschema.Schema }](),
		reflect.TypeFor[aliased](),
		reflect.TypeFor[json.Marshaler](),
		reflect.TypeFor[json.MarshalerTo](),
		reflect.TypeFor[encoding.TextMarshaler](),
	}, reflect.PointerTo(t).Implements)
}

// Deref removes t's pointers.
func Deref(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

// IsEmbedded reports whether f's own fields appear in its place.
func IsEmbedded(f reflect.StructField) bool {
	return f.Anonymous && jsonName(f) == "" && Deref(f.Type).Kind() == reflect.Struct
}

// A Field is one that a struct has in JSON: its own, or that of a struct which it embeds.
type Field struct {
	reflect.StructField
	// Hides says that an embedded struct has another field of the same name.
	Hides bool
	// Ambiguous says that another field has the same name at the same depth, and that neither wins.
	Ambiguous bool
	// BehindPointer says that the field is missing when a pointer that embeds it is nil.
	BehindPointer bool

	depth int
}

// An embedding is a struct whose fields are still to be collected.
type embedding struct {
	t             reflect.Type
	depth         int
	behindPointer bool
}

// Fields yields a struct's fields by their JSON names, those of embedded structs included.
func Fields(t reflect.Type) iter.Seq2[string, Field] {
	var found fieldSet
	// Outer structs come first, since their fields hide those of the structs that they embed.
	structs := []embedding{{t: t}}
	for i := 0; i < len(structs); i++ {
		outer := structs[i]
		for f := range outer.t.Fields() {
			switch {
			case f.Tag.Get("json") == "-" || !f.IsExported() && !f.Anonymous:
			case !IsEmbedded(f):
				found.add(Field{StructField: f, BehindPointer: outer.behindPointer, depth: outer.depth})
			case !slices.ContainsFunc(structs, func(e embedding) bool { return e.t == Deref(f.Type) }):
				behindPointer := outer.behindPointer || f.Type.Kind() == reflect.Pointer
				structs = append(structs, embedding{Deref(f.Type), outer.depth + 1, behindPointer})
			}
		}
	}
	return func(yield func(string, Field) bool) {
		for i, name := range found.names {
			if !yield(name, found.fields[i]) {
				return
			}
		}
	}
}

// A fieldSet keeps, for each name, the field that the encoder uses.
type fieldSet struct {
	names  []string
	fields []Field
}

// add takes the fields from the outermost in. At one depth, a field that is named by its tag wins.
func (s *fieldSet) add(f Field) {
	name := cmp.Or(jsonName(f.StructField), f.Name)
	i := slices.Index(s.names, name)
	if i < 0 {
		s.names = append(s.names, name)
		s.fields = append(s.fields, f)
		return
	}
	held := &s.fields[i]
	tagged, heldTagged := jsonName(f.StructField) != "", jsonName(held.StructField) != ""
	if f.depth == held.depth && tagged == heldTagged {
		held.Ambiguous = true
	}
	if f.depth == held.depth && tagged && !heldTagged {
		*held = f
	}
	held.Hides = true
}

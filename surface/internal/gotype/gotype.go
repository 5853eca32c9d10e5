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

// Fields yields a struct's fields by their JSON names, those of embedded structs included.
func Fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		seen := map[string]bool{}
		// Outer structs come first, since their fields hide those of the structs that they embed.
		structs := []reflect.Type{t}
		for i := 0; i < len(structs); i++ {
			for f := range structs[i].Fields() {
				if IsEmbedded(f) {
					if !slices.Contains(structs, Deref(f.Type)) {
						structs = append(structs, Deref(f.Type))
					}
					continue
				}
				name := cmp.Or(jsonName(f), f.Name)
				if f.Tag.Get("json") == "-" || !f.IsExported() && !f.Anonymous || seen[name] {
					continue
				}
				seen[name] = true
				if !yield(name, f) {
					return
				}
			}
		}
	}
}

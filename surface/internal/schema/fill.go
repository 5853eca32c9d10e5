package schema

import (
	"bytes"
	stdjson "encoding/json"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/schemas"
)

// A Filter changes a JSON value. It is safe for concurrent use.
type Filter func(value []byte) []byte

// Defaults returns the filter that gives each missing field of a valid input its
// default, at any depth. It is nil if the schema has no default.
func Defaults(root *jsonschema.Schema) Filter {
	defaults := map[*jsonschema.Schema][]schemas.Field{}
	schemas.Visit(root, func(object *jsonschema.Schema) {
		for p := object.Properties.Oldest(); p != nil; p = p.Next() {
			if value := defaultOf(p.Value); value != nil {
				defaults[object] = append(defaults[object], schemas.Field{Name: p.Key, Value: value})
			}
		}
	})
	if len(defaults) == 0 {
		return nil
	}
	fill := func(object *jsonschema.Schema, fields []schemas.Field) []schemas.Field {
		for _, d := range defaults[object] {
			if !slices.ContainsFunc(fields, func(f schemas.Field) bool { return f.Name == d.Name }) {
				fields = append(fields, d)
			}
		}
		return fields
	}
	return func(value []byte) []byte { return schemas.Rewrite(root, value, fill) }
}

func defaultOf(field *jsonschema.Schema) []byte {
	if field.Default == nil {
		field, _ = schemas.NotNull(field)
	}
	if field.Default == nil {
		return nil
	}
	value, _ := stdjson.Marshal(field.Default) // the reflector gives numbers as that package's Number
	return value
}

// OmitEmpty returns the filter that removes each omitempty field that holds a zero
// struct or array, which the encoder keeps. It is nil if root has no such field.
func OmitEmpty(root reflect.Type, opts json.Options) Filter {
	t := newType(root)
	if t.walk(root) != nil || !t.emptyStructs {
		return nil
	}
	b := newBuilder(t, false)
	s := b.build()
	zeros := map[*jsonschema.Schema][]byte{}
	for field, typ := range b.omitEmpty {
		zeros[field], _ = json.Marshal(reflect.New(typ).Interface(), opts) // without a form, it equals nothing
	}
	omit := func(object *jsonschema.Schema, fields []schemas.Field) []schemas.Field {
		return slices.DeleteFunc(fields, func(f schemas.Field) bool {
			return bytes.Equal(f.Value, zeros[schemas.Property(object, f.Name)])
		})
	}
	return func(value []byte) []byte { return schemas.Rewrite(s, value, omit) }
}

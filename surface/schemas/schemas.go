// Package schemas reads the JSON Schemas of a surface's members, for those who
// write a face or a code generator.
//
// A member's schema is self-contained. Its types are written out in place, except
// that a recursive one is a "$ref" to an entry of the root's "$defs". Nothing here
// changes a schema that it is given.
package schemas

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

// RefPrefix leads the name in every "$ref" of a member's schema.
const RefPrefix = "#/$defs/"

// Resolve returns the schema that s refers to within root, or s if it is no reference.
func Resolve(root, s *jsonschema.Schema) *jsonschema.Schema {
	for range len(root.Definitions) { // bounded, in case references lead in a circle
		if s == nil || s.Ref == "" {
			break
		}
		target := root.Definitions[strings.TrimPrefix(s.Ref, RefPrefix)]
		if target == nil {
			break
		}
		s = target
	}
	return s
}

// NotNull returns the schema of a value that is not null, and whether s allows null beside it.
func NotNull(s *jsonschema.Schema) (*jsonschema.Schema, bool) {
	choices := Choices(s)
	if len(choices) == 2 && choices[1].Type == "null" {
		return choices[0], true
	}
	return s, false
}

// Choices returns the alternatives of a "oneOf" or an "anyOf".
func Choices(s *jsonschema.Schema) []*jsonschema.Schema {
	if len(s.OneOf) > 0 {
		return s.OneOf
	}
	return s.AnyOf
}

// IsFalse reports whether s is the schema that allows nothing.
func IsFalse(s *jsonschema.Schema) bool {
	return s == jsonschema.FalseSchema || s != nil && s.Type == "" && reflect.DeepEqual(s, jsonschema.FalseSchema)
}

// Property returns the schema of an object's field, or nil.
func Property(object *jsonschema.Schema, name string) *jsonschema.Schema {
	if object.Properties == nil {
		return nil
	}
	return object.Properties.Value(name)
}

// Values returns the schema of a map's values, or nil if s says nothing of them.
func Values(s *jsonschema.Schema) *jsonschema.Schema {
	if len(s.PatternProperties) == 1 { // a map whose keys are numbers
		return slices.Collect(maps.Values(s.PatternProperties))[0]
	}
	if IsFalse(s.AdditionalProperties) {
		return nil
	}
	return s.AdditionalProperties
}

// Literals returns the only values that s allows, from its "const" or "enum".
func Literals(s *jsonschema.Schema) []any {
	if s.Const != nil {
		return []any{s.Const}
	}
	return s.Enum
}

// Map returns a copy of s in which each schema directly inside it is replaced by change(that schema).
func Map(s *jsonschema.Schema, change func(*jsonschema.Schema) *jsonschema.Schema) *jsonschema.Schema {
	out := *s
	for _, one := range []**jsonschema.Schema{
		&out.Items, &out.AdditionalProperties, &out.Not, &out.If, &out.Then, &out.Else,
		&out.Contains, &out.PropertyNames, &out.ContentSchema,
	} {
		if *one != nil {
			*one = change(*one)
		}
	}
	for _, list := range []*[]*jsonschema.Schema{&out.OneOf, &out.AnyOf, &out.AllOf, &out.PrefixItems} {
		*list = slices.Clone(*list)
		for i, each := range *list {
			(*list)[i] = change(each)
		}
	}
	if s.Properties != nil {
		out.Properties = jsonschema.NewProperties()
		for name, each := range s.Properties.FromOldest() {
			out.Properties.Set(name, change(each))
		}
	}
	out.PatternProperties = mapValues(s.PatternProperties, change)
	out.DependentSchemas = mapValues(s.DependentSchemas, change)
	out.Definitions = mapValues(s.Definitions, change)
	return &out
}

func mapValues(
	named map[string]*jsonschema.Schema, change func(*jsonschema.Schema) *jsonschema.Schema,
) map[string]*jsonschema.Schema {
	out := maps.Clone(named)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		out[name] = change(named[name])
	}
	return out
}

// Visit calls visit for s and for every schema inside it. It does not follow references.
func Visit(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	visit(s)
	Map(s, func(inner *jsonschema.Schema) *jsonschema.Schema {
		Visit(inner, visit)
		return inner
	})
}

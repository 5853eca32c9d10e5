package surfacemcp

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/schemas"
)

// valueField holds an input or an answer that is not an object, since tools take and give only objects.
const valueField = "value"

func inputSchema(v *surface.Verb) json.RawMessage {
	return encodeSchema(portable(asObject(v.InputSchema()), true))
}

func outputSchema(v *surface.Verb) json.RawMessage {
	return encodeSchema(portable(asObject(v.OutputSchema()), false))
}

// input turns a tool's arguments into the verb's input.
func (t *tool) input(arguments json.RawMessage) ([]byte, error) {
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return nil, surface.Refuse(surface.CodeBadInput, "the arguments must be a JSON object")
	}
	schema := t.verb.InputSchema()
	if schema.Type != "object" {
		value, ok := fields[valueField]
		if !ok || len(fields) > 1 {
			return nil, surface.Refuse(surface.CodeBadInput, "the arguments must be the one field %q", valueField)
		}
		arguments = value
	} else if fields == nil {
		arguments = json.RawMessage("{}")
	}
	return schemas.Rewrite(schema, arguments, settleNulls), nil
}

// settleNulls lets null and a missing field stand for each other where only one of
// them is valid, since a model takes them for the same. A patch's field allows both.
func settleNulls(object *jsonschema.Schema, fields []schemas.Field) []schemas.Field {
	fields = slices.DeleteFunc(fields, func(f schemas.Field) bool {
		optional := schemas.Property(object, f.Name) != nil && !slices.Contains(object.Required, f.Name)
		return optional && string(f.Value) == "null" && !mayBeNull(object, f.Name)
	})
	for _, name := range object.Required {
		given := slices.ContainsFunc(fields, func(f schemas.Field) bool { return f.Name == name })
		if !given && mayBeNull(object, name) {
			fields = append(fields, schemas.Field{Name: name, Value: []byte("null")})
		}
	}
	return fields
}

func mayBeNull(object *jsonschema.Schema, name string) bool {
	field := schemas.Property(object, name)
	if field == nil {
		return false
	}
	_, nullable := schemas.NotNull(field)
	return nullable
}

func asObject(s *jsonschema.Schema) *jsonschema.Schema {
	switch s.Type {
	case "object":
		return s
	case "null":
		return &jsonschema.Schema{Type: "object"}
	}
	value := *s
	value.Definitions = nil // references start at the root
	fields := jsonschema.NewProperties()
	fields.Set(valueField, &value)
	return &jsonschema.Schema{
		Type: "object", Properties: fields, Required: []string{valueField}, Definitions: s.Definitions,
	}
}

// portable copies s in the subset of JSON Schema that model providers and clients
// take most widely. An object always lists its properties, and no schema is a bare
// true. An input has "anyOf" and "enum" in place of "oneOf" and "const", and names
// null only where that differs from leaving the field out.
func portable(s *jsonschema.Schema, input bool) *jsonschema.Schema {
	if some, nullable := schemas.NotNull(s); input && nullable {
		out := portable(some, input)
		out.Description = s.Description
		return out
	}
	out := schemas.Map(s, func(inner *jsonschema.Schema) *jsonschema.Schema {
		if inner == s.AdditionalProperties && inner.Type == "" && schemas.Choices(inner) == nil {
			return inner // true and false are usual here
		}
		return portable(inner, input)
	})
	if saysNothing(out) {
		return &jsonschema.Schema{Description: "Any JSON value."}
	}
	if out.Type == "object" && out.Properties == nil {
		out.Properties = jsonschema.NewProperties()
	}
	if input {
		simplifyInput(s, out)
	}
	return out
}

func saysNothing(s *jsonschema.Schema) bool {
	if s.Type != "" || s.Ref != "" {
		return false
	}
	return string(encodeSchema(s)) == "true"
}

// simplifyInput changes out, which is a copy of s.
func simplifyInput(s, out *jsonschema.Schema) {
	if out.AnyOf == nil {
		out.AnyOf, out.OneOf = out.OneOf, nil
	}
	if out.Const != nil {
		out.Enum, out.Const = []any{out.Const}, nil
	}
	out.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool { return mayBeNull(s, name) })
	for p := out.Properties.Oldest(); p != nil; p = p.Next() {
		if mayBeNull(s, p.Key) && !slices.Contains(s.Required, p.Key) {
			description := p.Value.Description
			p.Value.Description = ""
			p.Value = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{p.Value, {Type: "null"}}, Description: description}
		}
	}
}

func encodeSchema(s *jsonschema.Schema) json.RawMessage {
	encoded, err := json.Marshal(s)
	if err != nil {
		panic(fmt.Sprintf("surfacemcp: a type's own schema cannot be encoded: %v", err))
	}
	return encoded
}

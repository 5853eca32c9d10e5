package tsgen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/schemas"
)

// types writes TypeScript for schemas, and collects the named types among them.
type types struct{ catalog schemas.Catalog }

func newTypes() *types {
	// A generated type must not hide one of these, or merge with it.
	const taken = `Surface Verbs Array Boolean Date Error Function Iterator Map Number Object Promise Record Set
		String Symbol`
	return &types{schemas.Catalog{Reserved: strings.Fields(taken)}}
}

// of returns the TypeScript for a member's schema. The schema alone decides the
// shape, so that it is what the server checks. The Go type t only lends names.
func (g *types) of(t reflect.Type, s *jsonschema.Schema, indent string) string {
	return expression(g.catalog.Add(t, essence(s)), indent)
}

// essence drops what TypeScript cannot say, so that a Go type that is both an
// input and an output, or has a limit in one place, still gets one declaration.
func essence(s *jsonschema.Schema) *jsonschema.Schema {
	all := schemas.Map(s, essence)
	out := &jsonschema.Schema{
		Type: all.Type, Ref: all.Ref, Definitions: all.Definitions, Description: all.Description,
		Enum: all.Enum, Const: all.Const, OneOf: all.OneOf, AnyOf: all.AnyOf, AllOf: all.AllOf,
		Items: all.Items, Properties: all.Properties, Required: all.Required,
	}
	if s.Properties == nil && schemas.Values(s) != nil {
		out.AdditionalProperties = schemas.Values(all)
	}
	return out
}

// declarations declares every type that [types.of] has named.
func (g *types) declarations(export string) string {
	var b strings.Builder
	for _, named := range g.catalog.Types {
		s := named.Schema
		if s.Properties != nil && schemas.Choices(s) == nil && s.AllOf == nil {
			fmt.Fprintf(&b, "%sinterface %s %s\n\n", export, named.Name, object(s, ""))
		} else {
			fmt.Fprintf(&b, "%stype %s = %s;\n\n", export, named.Name, expression(s, ""))
		}
	}
	return b.String()
}

// expression writes what all the keywords of s say together.
func expression(s *jsonschema.Schema, indent string) string {
	if s == nil {
		return "unknown"
	}
	var choices []string
	for _, choice := range schemas.Choices(s) {
		choices = append(choices, expression(choice, indent))
	}
	parts := []string{s.Ref, ownType(s, indent)}
	if choices != nil && !slices.Contains(choices, "unknown") {
		parts = append(parts, union(choices))
	}
	for _, each := range s.AllOf {
		parts = append(parts, expression(each, indent))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "unknown" })
	switch len(parts) {
	case 0:
		return "unknown"
	case 1:
		return parts[0]
	}
	for i, part := range parts {
		parts[i] = operand(part)
	}
	return strings.Join(parts, " & ")
}

func ownType(s *jsonschema.Schema, indent string) string {
	if literals := schemas.Literals(s); len(literals) > 0 {
		var values []string
		for _, v := range literals {
			values = append(values, literal(v))
		}
		return union(values)
	}
	if s.Properties != nil {
		return object(s, indent)
	}
	switch s.Type {
	case "string", "boolean", "number", "null":
		return s.Type
	case "integer":
		return "number"
	case "array":
		return operand(expression(s.Items, indent)) + "[]"
	case "object":
		if schemas.Choices(s) != nil {
			return "" // the choices say it, and an index would allow any field
		}
		return "{ [key: string]: " + expression(s.AdditionalProperties, indent) + " }"
	}
	return ""
}

func operand(text string) string {
	if strings.Contains(text, " | ") || strings.Contains(text, " & ") {
		return "(" + text + ")"
	}
	return text
}

func object(s *jsonschema.Schema, indent string) string {
	inner := indent + "  "
	var b strings.Builder
	for name, field := range s.Properties.FromOldest() {
		mark := "?"
		if slices.Contains(s.Required, name) {
			mark = ""
		}
		b.WriteString(comment(field.Description, inner))
		fmt.Fprintf(&b, "%s%s%s: %s;\n", inner, key(name), mark, expression(field, inner))
	}
	return "{\n" + b.String() + indent + "}"
}

func union(choices []string) string {
	if len(choices) == 0 {
		return "never"
	}
	return strings.Join(choices, " | ")
}

func key(name string) string {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return literal(name)
		}
	}
	return name
}

func literal(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		return "unknown"
	}
	return string(text)
}

func comment(text, indent string) string {
	if text == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(text, "*/", `*\/`) + " */\n"
}

package tsgen

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"
)

// taken are the names that a generated type must not hide or merge with.
const taken = " Surface Verbs Array Boolean Date Error Function Iterator Map Number Object Promise Record Set String Symbol "

// types collects the declarations of named types, each after those it uses.
type types struct {
	export string
	bodies map[string]string
	out    strings.Builder
}

// of returns the TypeScript for s. The schema alone decides the shape, so that
// it is what the server checks. The Go type t, if known, only lends its name.
func (g *types) of(t reflect.Type, s *jsonschema.Schema, indent string) string {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case s == nil:
		return "unknown"
	case len(s.OneOf)+len(s.AnyOf) > 0:
		var choices []string
		for _, choice := range slices.Concat(s.OneOf, s.AnyOf) {
			choices = append(choices, g.of(t, choice, indent))
		}
		return union(choices)
	case len(s.Enum) > 0:
		var values []string
		for _, v := range s.Enum {
			values = append(values, literal(v))
		}
		if name := nameOf(t); name != "" {
			return g.declare(name, "type %s = %s;", union(values))
		}
		return union(values)
	}
	switch s.Type {
	case "string", "boolean", "number", "null":
		return s.Type
	case "integer":
		return "number"
	case "array":
		item := g.of(element(t), s.Items, indent)
		if strings.Contains(item, " | ") {
			item = "(" + item + ")"
		}
		return item + "[]"
	case "object":
		if s.Properties == nil {
			return "{ [key: string]: " + g.of(element(t), s.AdditionalProperties, indent) + " }"
		}
		if name := nameOf(t); name != "" {
			return g.declare(name, "interface %s %s", g.object(t, s, ""))
		}
		return g.object(t, s, indent)
	}
	return "unknown"
}

func (g *types) object(t reflect.Type, s *jsonschema.Schema, indent string) string {
	inner := indent + "  "
	var b strings.Builder
	for p := s.Properties.Oldest(); p != nil; p = p.Next() {
		colon := "?: "
		if slices.Contains(s.Required, p.Key) {
			colon = ": "
		}
		b.WriteString(comment(p.Value.Description, inner) + inner + key(p.Key) + colon + g.of(field(t, p.Key), p.Value, inner) + ";\n")
	}
	return "{\n" + b.String() + indent + "}"
}

// declare returns the name of a type, with a number added when another type has it.
func (g *types) declare(base, format, body string) string {
	for name, n := base, 2; ; name, n = base+strconv.Itoa(n), n+1 {
		switch g.bodies[name] {
		case body:
			return name
		case "":
			if !strings.Contains(taken, " "+name+" ") {
				g.bodies[name] = body
				fmt.Fprintf(&g.out, g.export+format+"\n\n", name, body)
				return name
			}
		}
	}
}

// nameOf is a declared type's name, without a generic type's arguments.
func nameOf(t reflect.Type) string {
	if t == nil || t.PkgPath() == "" {
		return ""
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	letters := []rune(name)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}

func element(t reflect.Type) reflect.Type {
	if t != nil && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map) {
		return t.Elem()
	}
	return nil
}

func field(t reflect.Type, name string) reflect.Type {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range reflect.VisibleFields(t) {
		if tagged, _, _ := strings.Cut(f.Tag.Get("json"), ","); tagged == name || tagged == "" && f.Name == name {
			return f.Type
		}
	}
	return nil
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

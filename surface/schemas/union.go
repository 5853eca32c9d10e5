package schemas

import (
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A Union is a choice among objects that one field, the tag, tells apart.
type Union struct {
	Tag string
	// Names are the values of the tag, in the order of the choices.
	Names []string
	// Variants are the objects' schemas by name, with references resolved.
	Variants map[string]*jsonschema.Schema
}

// UnionOf returns s as a tagged union, or nil if it is none. It recognises a
// hand-written "oneOf" too, if each choice requires a field with a constant text.
func UnionOf(root, s *jsonschema.Schema) *Union {
	choices := Choices(s)
	if len(choices) == 0 {
		return nil
	}
	for _, tag := range Resolve(root, choices[0]).Required {
		if union := taggedBy(tag, root, s); union != nil {
			return union
		}
	}
	return nil
}

func taggedBy(tag string, root, s *jsonschema.Schema) *Union {
	union := &Union{Tag: tag, Variants: map[string]*jsonschema.Schema{}}
	for _, choice := range Choices(s) {
		variant := Resolve(root, choice)
		field := Property(variant, tag)
		isObject := variant.Type == "object" || s.Type == "object"
		if !isObject || field == nil || !slices.Contains(variant.Required, tag) {
			return nil
		}
		values := Literals(Resolve(root, field))
		if len(values) != 1 {
			return nil
		}
		name, isText := values[0].(string)
		if !isText || union.Variants[name] != nil {
			return nil
		}
		union.Names = append(union.Names, name)
		union.Variants[name] = variant
	}
	return union
}

// NameIn returns the value of the tag in a JSON object, or "".
func (u *Union) NameIn(object []byte) string {
	var name []byte
	wire.Members(object, func(field, value []byte) bool {
		if string(field) != u.Tag {
			return true
		}
		name, _ = wire.Text(value)
		return false
	})
	return string(name)
}

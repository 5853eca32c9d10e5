package schemas

import (
	"bytes"
	"cmp"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// MaxDepth is how deeply an input's objects and arrays may nest.
const MaxDepth = 64

// A Field is a name and its JSON value.
type Field struct {
	Name  string
	Value []byte
}

// An Edit changes the fields of one object, whose schema it is given.
type Edit func(object *jsonschema.Schema, fields []Field) []Field

// Rewrite returns the JSON value with edit applied to each object that root
// describes as a struct, outer ones first. What does not fit the schema is left
// as it is, for validation to report.
func Rewrite(root *jsonschema.Schema, value []byte, edit Edit) []byte {
	r := rewriter{root: root, edit: edit}
	return r.appendValue(make([]byte, 0, len(value)), root, bytes.TrimSpace(value), 0)
}

type rewriter struct {
	root *jsonschema.Schema
	edit Edit
}

func (r rewriter) appendValue(out []byte, s *jsonschema.Schema, value []byte, depth int) []byte {
	if s == nil || len(value) == 0 || depth > MaxDepth {
		return append(out, value...)
	}
	s, _ = NotNull(Resolve(r.root, s))
	s = Resolve(r.root, s)
	switch value[0] {
	case '[':
		return r.appendArray(out, s, value, depth)
	case '{':
		return r.appendObject(out, s, value, depth)
	}
	return append(out, value...)
}

func (r rewriter) appendArray(out []byte, s *jsonschema.Schema, value []byte, depth int) []byte {
	start := len(out)
	out = append(out, '[')
	wellFormed := wire.Elements(value, func(item []byte) bool {
		if len(out) > start+1 {
			out = append(out, ',')
		}
		out = r.appendValue(out, s.Items, item, depth+1)
		return true
	})
	if !wellFormed {
		return append(out[:start], value...)
	}
	return append(out, ']')
}

func (r rewriter) appendObject(out []byte, s *jsonschema.Schema, value []byte, depth int) []byte {
	var fields []Field
	wellFormed := wire.Members(value, func(name, inner []byte) bool {
		fields = append(fields, Field{string(name), inner})
		return true
	})
	if !wellFormed {
		return append(out, value...)
	}
	// A hand-written union may list fields of its own, beside those of its variants.
	variant := r.variantOf(s, value)
	for _, object := range []*jsonschema.Schema{s, variant} {
		if object.Properties != nil {
			fields = r.edit(object, fields)
		}
	}
	out = append(out, '{')
	for i, f := range fields {
		if i > 0 {
			out = append(out, ',')
		}
		inner := cmp.Or(Property(variant, f.Name), Property(s, f.Name), Values(s))
		out = append(wire.Quote(out, f.Name), ':')
		out = r.appendValue(out, inner, f.Value, depth+1)
	}
	return append(out, '}')
}

var noVariant = &jsonschema.Schema{}

func (r rewriter) variantOf(s *jsonschema.Schema, value []byte) *jsonschema.Schema {
	union := UnionOf(r.root, s)
	if union == nil {
		return noVariant
	}
	return cmp.Or(union.Variants[union.NameIn(value)], noVariant)
}

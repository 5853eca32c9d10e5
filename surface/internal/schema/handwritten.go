package schema

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/gotype"
	"github.com/odu-ci/odu/surface/schemas"
)

// ownSchema returns a copy of what t's JSONSchema method gives, for a field's tags to add to.
func (b *builder) ownSchema(t reflect.Type) *jsonschema.Schema {
	if b.ownSchemas[t] == nil {
		b.ownSchemas[t] = b.adopt(t, reflect.New(t).Interface().(described).JSONSchema())
	}
	return deepCopy(b.ownSchemas[t])
}

func deepCopy(s *jsonschema.Schema) *jsonschema.Schema { return schemas.Map(s, deepCopy) }

// adopt makes a hand-written schema a part of the one being built. Its
// definitions move to the root, and its references follow them.
func (b *builder) adopt(t reflect.Type, own *jsonschema.Schema) *jsonschema.Schema {
	if own == nil {
		return &jsonschema.Schema{}
	}
	defs := jsonschema.Definitions{}
	schemas.Visit(own, func(s *jsonschema.Schema) { maps.Copy(defs, s.Definitions) })

	moved := map[string]string{} // from a reference as written to its name in b.defs
	var move func(s *jsonschema.Schema) *jsonschema.Schema
	moveTarget := func(ref, base string, target *jsonschema.Schema) string {
		if moved[ref] == "" {
			name := b.reserve(base)
			moved[ref] = name
			b.defs[name] = move(target)
		}
		return schemas.RefPrefix + moved[ref]
	}
	move = func(s *jsonschema.Schema) *jsonschema.Schema {
		bare := *s
		bare.Version, bare.ID, bare.Definitions = "", "", nil
		out := schemas.Map(&bare, move)
		name, local := strings.CutPrefix(s.Ref, schemas.RefPrefix)
		switch {
		case local && defs[name] != nil:
			out.Ref = moveTarget(s.Ref, name, defs[name])
		case s.Ref == "#", local && name == t.Name():
			out.Ref = moveTarget("#", gotype.Name(t), own)
		}
		return out
	}
	s := move(own)
	if name := moved["#"]; name != "" {
		return &jsonschema.Schema{Ref: schemas.RefPrefix + name}
	}
	return s
}

// verify finds the mistakes in a schema that would otherwise fail the first call.
func verify(root *jsonschema.Schema) error {
	var problems []error
	usual := true
	schemas.Visit(root, func(s *jsonschema.Schema) {
		usual = usual && (understood(s) || schemas.IsFalse(s))
		_, err := regexp.Compile(s.Pattern)
		if err != nil {
			problems = append(problems, fmt.Errorf("pattern %q: %w", s.Pattern, err))
		}
		if s.Ref != "" && root.Definitions[strings.TrimPrefix(s.Ref, schemas.RefPrefix)] == nil {
			const way = `a reference is "#", or "#/$defs/NAME" for an entry of the same schema's Definitions`
			problems = append(problems, fmt.Errorf("$ref %q leads nowhere: %s", s.Ref, way))
		}
	})
	for _, name := range slices.Sorted(maps.Keys(root.Definitions)) {
		if loops(root, root.Definitions[name], nil) {
			problems = append(problems, fmt.Errorf("schema %s refers to itself with no field or list between", name))
		}
	}
	if len(problems) > 0 || usual {
		return errors.Join(problems...)
	}
	_, err := compileFully(root) // slow, so only for keywords that nothing above has looked at
	return err
}

// loops reports whether s leads back to itself without going into a field or an item.
func loops(root, s *jsonschema.Schema, path []*jsonschema.Schema) bool {
	if slices.Contains(path, s) {
		return true
	}
	next := slices.Concat(s.OneOf, s.AnyOf, s.AllOf)
	if target := root.Definitions[strings.TrimPrefix(s.Ref, schemas.RefPrefix)]; target != nil {
		next = append(next, target)
	}
	return slices.ContainsFunc(next, func(n *jsonschema.Schema) bool { return loops(root, n, append(path, s)) })
}

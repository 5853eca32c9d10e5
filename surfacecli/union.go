package surfacecli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface/schemas"
)

// fieldsOfUnion returns the tag, and then each field that any variant has. They
// only collect words: the chosen variant says how those are read.
func fieldsOfUnion(root *jsonschema.Schema, union *schemas.Union) []*field {
	tag := &field{name: union.Tag, required: true, schema: &jsonschema.Schema{Type: "string"}}
	fields := []*field{tag}
	variantsWith := map[string][]string{}
	for _, name := range union.Names {
		tag.schema.Enum = append(tag.schema.Enum, name)
		for _, f := range fieldsOf(root, union.Variants[name]) {
			variantsWith[f.name] = append(variantsWith[f.name], name)
			first := fieldNamed(fields, f.name)
			if first == nil {
				f.required = false
				fields = append(fields, f)
			} else if first.typeName() != f.typeName() {
				first.schema = &jsonschema.Schema{}
			}
		}
	}
	for _, f := range fields[1:] {
		f.doc += " (for " + strings.Join(variantsWith[f.name], ", ") + ")"
	}
	return fields
}

func fieldNamed(fields []*field, name string) *field {
	i := slices.IndexFunc(fields, func(f *field) bool { return f.name == name })
	if i < 0 {
		return nil
	}
	return fields[i]
}

// chosenVariant returns the fields of the variant that the tag names, with what was typed for them.
func (v *verbCommand) chosenVariant(cmd *cobra.Command) ([]*field, error) {
	tag := v.fields[0]
	choices := strings.Join(v.union.Names, ", ")
	if len(tag.words) == 0 {
		return nil, fmt.Errorf("missing %s: choose from %s", spelling(cmd, tag), choices)
	}
	name := tag.words[len(tag.words)-1]
	variant := v.union.Variants[name]
	if variant == nil {
		return nil, tag.invalid(name, fmt.Errorf("choose from %s", choices))
	}
	fields := fieldsOf(v.verb.InputSchema(), variant)
	for _, typed := range v.fields {
		f := fieldNamed(fields, typed.name)
		if f != nil {
			f.flag = typed.flag
			f.words = typed.words
		} else if len(typed.words) > 0 {
			return nil, fmt.Errorf("%s does not go with %s %s", spelling(cmd, typed), spelling(cmd, tag), name)
		}
	}
	return fields, nil
}

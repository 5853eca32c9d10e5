package surfacecli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/schemas"
)

// A field collects one input field from a command line.
type field struct {
	name     string
	flag     string
	doc      string
	required bool
	form     form
	// schema describes each word: the field, or an element of a list or a map.
	schema *jsonschema.Schema

	// words are what was typed for the field, by flag or as arguments.
	words []string
}

type form int

const (
	single form = iota
	list        // a flag that is repeated
	table       // repeated KEY=VALUE
)

// fieldsOf returns the fields of an object within the schema root.
func fieldsOf(root, object *jsonschema.Schema) []*field {
	var fields []*field
	for name, s := range object.Properties.FromOldest() {
		fields = append(fields, newField(root, name, s, slices.Contains(object.Required, name)))
	}
	return fields
}

func newField(root *jsonschema.Schema, name string, declared *jsonschema.Schema, required bool) *field {
	s := resolved(root, declared)
	f := &field{name: name, doc: declared.Description, required: required, schema: s}
	items := resolved(root, s.Items)
	values := resolved(root, schemas.Values(s))
	switch {
	case s.Type == "array" && isWord(items):
		f.form = list
		f.schema = items
	case s.Type == "object" && s.Properties.Len() == 0 && isWord(values):
		f.form = table
		f.schema = values
	}
	if _, isObject := declared.Default.(map[string]any); declared.Default != nil && !isObject {
		f.doc += " (default " + defaultText(declared.Default) + ")"
	}
	f.doc += contents(root, f.schema)
	return f
}

// resolved follows the reference in s, also where s may be null.
func resolved(root, s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	s = schemas.Resolve(root, s)
	if some, nullable := schemas.NotNull(s); nullable {
		return &jsonschema.Schema{OneOf: []*jsonschema.Schema{schemas.Resolve(root, some), {Type: "null"}}}
	}
	return s
}

func defaultText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // it came from a schema, which is JSON
	return string(encoded)
}

// contents says, for help, what a value that is typed as JSON holds.
func contents(root, s *jsonschema.Schema) string {
	s, _ = schemas.NotNull(s)
	if union := schemas.UnionOf(root, s); union != nil {
		return fmt.Sprintf(" (%s: %s)", union.Tag, strings.Join(union.Names, ", "))
	}
	if s.Properties == nil || isWord(s) {
		return ""
	}
	return " (fields: " + strings.Join(slices.Collect(s.Properties.KeysFromOldest()), ", ") + ")"
}

// value returns the field for encoding, or nil to leave it out.
func (f *field) value() (any, error) {
	if len(f.words) == 0 && !f.required {
		return nil, nil
	}
	if f.form == table {
		return f.entries()
	}
	var values []jsontext.Value
	for _, word := range f.words {
		value, err := parseWord(f.schema, word)
		if err != nil {
			return nil, f.invalid(word, err)
		}
		values = append(values, value)
	}
	_, nullable := schemas.NotNull(f.schema)
	switch {
	case f.form == list:
		return values, nil
	case len(values) > 0:
		return values[len(values)-1], nil
	case nullable:
		return jsontext.Value("null"), nil
	}
	return nil, nil
}

func (f *field) entries() (map[string]jsontext.Value, error) {
	entries := map[string]jsontext.Value{}
	for _, word := range f.words {
		key, text, ok := strings.Cut(word, "=")
		if !ok || entries[key] != nil {
			return nil, f.invalid(word, errors.New("expected KEY=VALUE, with each key once"))
		}
		value, err := parseWord(f.schema, text)
		if err != nil {
			return nil, f.invalid(word, err)
		}
		entries[key] = value
	}
	return entries, nil
}

func (f *field) invalid(word string, err error) error {
	name := f.placeholder()
	if f.flag != "" {
		name = "--" + f.flag
	}
	return fmt.Errorf("invalid argument %q for %s: %w", word, name, err)
}

// typeName names the value in help.
func (f *field) typeName() string {
	s, _ := schemas.NotNull(f.schema)
	switch {
	case f.form == table:
		return "KEY=VALUE"
	case s.Format == attachment.Format:
		return "FILE"
	case s.Type == "boolean" && f.form == single:
		return "bool"
	case !isWord(s):
		return "JSON"
	}
	return s.Type
}

// isSwitch reports whether the flag goes without a value.
func (f *field) isSwitch() bool { return f.typeName() == "bool" }

func (f *field) placeholder() string {
	return strings.ToUpper(strings.ReplaceAll(kebab(f.name), "-", "_"))
}

func (f *field) usage() string {
	// pflag would take a word in backquotes for the value's name.
	text := strings.ReplaceAll(f.doc, "`", "'")
	if choices := f.choices(); len(choices) > 0 {
		text += " (" + strings.Join(choices, ", ") + ")"
	}
	_, nullable := schemas.NotNull(f.schema)
	if f.form != single {
		text += " (repeatable)"
	} else if f.required && !nullable {
		text += " (required)"
	}
	return strings.TrimSpace(text)
}

func (f *field) choices() []string {
	s, _ := schemas.NotNull(f.schema)
	words := make([]string, len(s.Enum))
	for i, v := range s.Enum {
		words[i] = fmt.Sprint(v)
	}
	return words
}

func (f *field) completion() cobra.CompletionFunc {
	if f.typeName() == "FILE" {
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return OneOf(f.choices()...)
}

// kebab spells expectedSha, expectedSHA and expected_sha as expected-sha.
func kebab(name string) string {
	var b strings.Builder
	previous := '-'
	for _, r := range strings.ReplaceAll(name, "_", "-") {
		if unicode.IsUpper(r) && !unicode.IsUpper(previous) && previous != '-' {
			b.WriteByte('-')
		}
		b.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return b.String()
}

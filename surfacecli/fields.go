package surfacecli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"
	"github.com/odu-ci/odu/surface"
)

// A field collects one input field from a command line. It is a pflag.Value.
type field struct {
	name     string
	flag     string
	doc      string
	required bool
	form     form
	// word describes each word: the field, or an element of a list or a map.
	word *jsonschema.Schema

	values []jsontext.Value
	keys   []string // of a map's values
}

type form int

const (
	single form = iota
	list        // a flag that is repeated
	table       // repeated KEY=VALUE
)

// fieldsOf returns the fields of a struct, or false for any other input.
func fieldsOf(input *jsonschema.Schema) ([]*field, bool) {
	if input.Type != "object" || input.Properties == nil {
		return nil, false
	}
	var fields []*field
	for p := input.Properties.Oldest(); p != nil; p = p.Next() {
		f := &field{name: p.Key, doc: p.Value.Description, required: slices.Contains(input.Required, p.Key), word: p.Value}
		switch s := p.Value; {
		case s.Type == "array" && isWord(s.Items):
			f.form, f.word = list, s.Items
		case s.Type == "object" && s.Properties.Len() == 0 && isWord(s.AdditionalProperties):
			f.form, f.word = table, s.AdditionalProperties
		}
		if p.Value.Default != nil {
			f.doc += fmt.Sprintf(" (default %v)", p.Value.Default)
		}
		fields = append(fields, f)
	}
	return fields, true
}

// notNull returns the schema of a value that is not null, and whether it may be.
func notNull(s *jsonschema.Schema) (*jsonschema.Schema, bool) {
	if len(s.OneOf) == 2 && s.OneOf[1].Type == "null" {
		return s.OneOf[0], true
	}
	return s, false
}

// isWord reports whether a value can be typed without JSON.
func isWord(s *jsonschema.Schema) bool {
	if s == nil {
		return false
	}
	s, _ = notNull(s)
	return s.Format == surface.AttachmentFormat || slices.Contains([]string{"string", "integer", "number", "boolean"}, s.Type)
}

// parseWord reads one word as s describes it. Constraints are left to validation.
func parseWord(s *jsonschema.Schema, word string) (jsontext.Value, error) {
	s, nullable := notNull(s)
	if nullable && word == "null" {
		return jsontext.Value(word), nil
	}
	if s.Format == surface.AttachmentFormat {
		file, err := surface.ReadAttachment(word)
		if err != nil {
			return nil, err
		}
		return file.MarshalJSON()
	}
	switch s.Type {
	case "integer":
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return json.Marshal(n)
		}
		if n, err := strconv.ParseUint(word, 10, 64); err == nil {
			return json.Marshal(n)
		}
		return nil, errors.New("expected a whole number")
	case "number":
		if n, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return json.Marshal(n)
		}
		return nil, errors.New("expected a number")
	case "boolean":
		if b, err := strconv.ParseBool(word); err == nil {
			return json.Marshal(b)
		}
		return nil, errors.New("expected true or false")
	case "object", "array":
		if !jsontext.Value(word).IsValid() {
			return nil, fmt.Errorf("expected a JSON %s", s.Type)
		}
		return jsontext.Value(word), nil
	case "":
		if jsontext.Value(word).IsValid() {
			return jsontext.Value(word), nil
		}
	}
	text, err := jsontext.AppendQuote(nil, word)
	if err != nil {
		return nil, errors.New("expected UTF-8 text")
	}
	return text, nil
}

func (f *field) Set(word string) error {
	if f.form == table {
		key, value, ok := strings.Cut(word, "=")
		if !ok || slices.Contains(f.keys, key) {
			return errors.New("expected KEY=VALUE, with each key once")
		}
		f.keys, word = append(f.keys, key), value
	}
	value, err := parseWord(f.word, word)
	if err == nil {
		f.values = append(f.values, value)
	}
	return err
}

func (f *field) String() string { return "" }

// Type names the value in help.
func (f *field) Type() string {
	s, _ := notNull(f.word)
	switch {
	case f.form == table:
		return "KEY=VALUE"
	case s.Format == surface.AttachmentFormat:
		return "FILE"
	case s.Type == "boolean" && f.form == single:
		return "bool"
	case !isWord(s):
		return "JSON"
	}
	return s.Type
}

// negate sets a boolean from its --no- flag.
func (f *field) negate(word string) error {
	on, err := strconv.ParseBool(word)
	if err != nil {
		return errors.New("expected true or false")
	}
	return f.Set(strconv.FormatBool(!on))
}

// bareValue is what the flag means without a value, if it may go without.
func (f *field) bareValue() string {
	if f.Type() == "bool" {
		return "true"
	}
	return ""
}

func (f *field) placeholder() string {
	return strings.ToUpper(strings.ReplaceAll(kebab(f.name), "-", "_"))
}

func (f *field) usage() string {
	// pflag would take a word in backquotes for the value's name.
	text := strings.ReplaceAll(f.doc, "`", "'")
	if choices := f.choices(); len(choices) > 0 {
		text += " (" + strings.Join(choices, ", ") + ")"
	}
	if s, _ := notNull(f.word); f.Type() == "JSON" && s.Properties != nil {
		var names []string
		for p := s.Properties.Oldest(); p != nil; p = p.Next() {
			names = append(names, p.Key)
		}
		text += " (fields: " + strings.Join(names, ", ") + ")"
	}
	if f.form != single {
		text += " (repeatable)"
	} else if _, nullable := notNull(f.word); f.required && !nullable {
		text += " (required)"
	}
	return strings.TrimSpace(text)
}

func (f *field) choices() []string {
	s, _ := notNull(f.word)
	words := make([]string, len(s.Enum))
	for i, v := range s.Enum {
		words[i] = fmt.Sprint(v)
	}
	return words
}

// value returns the field for encoding, or nil to leave it out.
func (f *field) value() any {
	_, nullable := notNull(f.word)
	switch {
	case len(f.values) == 0 && !f.required:
		return nil
	case f.form == list:
		return f.values
	case f.form == table:
		entries := map[string]jsontext.Value{}
		for i, key := range f.keys {
			entries[key] = f.values[i]
		}
		return entries
	case len(f.values) > 0:
		return f.values[len(f.values)-1]
	case nullable:
		return jsontext.Value("null")
	}
	return nil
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

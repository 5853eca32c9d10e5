package schema

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A plain check accepts, without allocating, JSON that is plainly valid. It
// never refuses: false means "ask the validator".
type plain func(value []byte) bool

func unsure([]byte) bool { return false }

// understood reports whether s uses only keywords that compile handles or that assert nothing.
func understood(s *jsonschema.Schema) bool {
	rest := *s
	rest.Title, rest.Description, rest.Format, rest.ContentEncoding = "", "", "", ""
	rest.Default, rest.Examples = nil, nil
	switch rest.Type = ""; s.Type {
	case "":
		rest.OneOf = nil
	case "object":
		rest.Properties, rest.Required, rest.AdditionalProperties = nil, nil, nil
	case "array":
		rest.Items, rest.MinItems, rest.MaxItems = nil, nil, nil
	case "string":
		rest.Enum, rest.Pattern, rest.MinLength, rest.MaxLength = nil, "", nil, nil
	case "integer", "number":
		rest.Minimum, rest.Maximum = "", ""
	}
	return reflect.ValueOf(&rest).Elem().IsZero()
}

func compile(s *jsonschema.Schema, depth int) plain {
	if s == nil {
		s = &jsonschema.Schema{}
	}
	if !understood(s) || depth >= MaxDepth {
		return unsure
	}
	switch s.Type {
	case "object":
		return object(s, depth)
	case "array":
		item := compile(s.Items, depth+1)
		return func(v []byte) bool {
			n := 0
			return wire.Elements(v, func(e []byte) bool { n++; return item(e) }) && within(n, s.MinItems, s.MaxItems)
		}
	case "string":
		return text(s)
	case "integer", "number":
		return number(s)
	case "boolean":
		return func(v []byte) bool { return string(v) == "true" || string(v) == "false" }
	case "":
		if s.OneOf == nil {
			return func(v []byte) bool { _, d := wire.Skip(v, 0); return depth+d <= MaxDepth }
		}
		if of := s.OneOf; len(of) == 2 && of[1].Type == "null" && understood(of[1]) && of[0].Type != "" && of[0].Type != "null" {
			some := compile(of[0], depth)
			return func(v []byte) bool { return string(v) == "null" || some(v) }
		}
	}
	return unsure
}

func within(n int, low, high *uint64) bool {
	return (low == nil || uint64(n) >= *low) && (high == nil || uint64(n) <= *high)
}

func object(s *jsonschema.Schema, depth int) plain {
	if len(s.Required) > 63 {
		return unsure
	}
	type property struct {
		check plain
		bit   uint64
	}
	properties := map[string]property{}
	for p := s.Properties.Oldest(); p != nil; p = p.Next() {
		var bit uint64
		if i := slices.Index(s.Required, p.Key); i >= 0 {
			bit = 1 << i
		}
		properties[p.Key] = property{compile(p.Value, depth+1), bit}
	}
	other := compile(s.AdditionalProperties, depth+1)
	return func(v []byte) bool {
		var seen uint64
		return wire.Members(v, func(name, value []byte) bool {
			p, ok := properties[string(name)]
			if !ok {
				return other(value)
			}
			seen |= p.bit
			return p.check(value)
		}) && seen == 1<<len(s.Required)-1
	}
}

func text(s *jsonschema.Schema) plain {
	if s.Enum == nil && s.Pattern == "" && s.MinLength == nil && s.MaxLength == nil {
		return func(v []byte) bool { return v[0] == '"' }
	}
	var pattern *regexp.Regexp
	if s.Pattern != "" {
		var err error
		if pattern, err = regexp.Compile(s.Pattern); err != nil {
			return unsure
		}
	}
	return func(v []byte) bool {
		t, ok := wire.Text(v)
		return ok && utf8.Valid(t) && within(utf8.RuneCount(t), s.MinLength, s.MaxLength) &&
			(pattern == nil || pattern.Match(t)) &&
			(s.Enum == nil || slices.ContainsFunc(s.Enum, func(e any) bool { name, ok := e.(string); return ok && name == string(t) }))
	}
}

// number is sure of whole numbers against whole bounds, and of any number without bounds.
func number(s *jsonschema.Schema) plain {
	low, lowErr := s.Minimum.Int64()
	high, highErr := s.Maximum.Int64()
	if s.Minimum != "" && lowErr != nil || s.Maximum != "" && highErr != nil {
		return unsure
	}
	if s.Type == "number" && s.Minimum == "" && s.Maximum == "" {
		return func(v []byte) bool { return v[0] == '-' || v[0] >= '0' && v[0] <= '9' }
	}
	return func(v []byte) bool {
		n, err := strconv.ParseInt(string(v), 10, 64)
		return err == nil && (s.Minimum == "" || n >= low) && (s.Maximum == "" || n <= high)
	}
}

package schema

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
	"github.com/odu-ci/odu/surface/schemas"
)

// A plain check accepts, without allocating, JSON that is plainly valid. It
// never refuses: false means "ask the validator".
type plain func(value []byte) bool

func unsure([]byte) bool { return false }

// understood reports whether s uses only keywords that compile handles or that assert nothing.
func understood(s *jsonschema.Schema) bool {
	rest := *s
	rest.Title, rest.Description, rest.Format, rest.ContentEncoding = "", "", "", ""
	rest.Default, rest.Examples, rest.Definitions = nil, nil, nil
	rest.Type = ""
	switch s.Type {
	case "":
		if s.Ref != "" {
			rest.Ref = ""
		} else {
			rest.OneOf = nil
		}
	case "object":
		rest.Properties, rest.Required, rest.AdditionalProperties = nil, nil, nil
	case "array":
		rest.Items, rest.MinItems, rest.MaxItems = nil, nil, nil
	case "string":
		rest.Pattern, rest.MinLength, rest.MaxLength = "", nil, nil
		if s.Const != nil {
			rest.Const = nil
		} else {
			rest.Enum = nil
		}
	case "integer", "number":
		rest.Minimum, rest.Maximum = "", ""
	case "boolean", "null":
	default:
		return false
	}
	return reflect.ValueOf(&rest).Elem().IsZero()
}

// A compiler makes the plain check of one schema.
type compiler struct {
	root *jsonschema.Schema
	refs map[string]*plain
}

func compilePlain(root *jsonschema.Schema) plain {
	c := compiler{root: root, refs: map[string]*plain{}}
	check := c.compile(root, 0)
	if len(c.refs) == 0 {
		return check
	}
	// A recursive schema puts no bound on the depth.
	return func(v []byte) bool { return depthOf(v) <= MaxDepth && check(v) }
}

func depthOf(value []byte) int {
	_, depth := wire.Skip(value, 0)
	return depth
}

func (c compiler) compile(s *jsonschema.Schema, depth int) plain {
	if s == nil {
		s = &jsonschema.Schema{}
	}
	if !understood(s) || depth >= MaxDepth {
		return unsure
	}
	switch s.Type {
	case "object":
		return c.object(s, depth)
	case "array":
		return c.array(s, depth)
	case "string":
		return text(s)
	case "integer", "number":
		return number(s)
	case "boolean":
		return func(v []byte) bool { return string(v) == "true" || string(v) == "false" }
	case "null":
		return isNull
	}
	if s.Ref != "" {
		return c.reference(s.Ref)
	}
	if s.OneOf != nil {
		return c.oneOf(s, depth)
	}
	return func(v []byte) bool { return depth+depthOf(v) <= MaxDepth }
}

func isNull(v []byte) bool { return string(v) == "null" }

func (c compiler) reference(ref string) plain {
	check := c.refs[ref]
	if check == nil {
		check = new(plain)
		c.refs[ref] = check
		*check = c.compile(c.root.Definitions[ref[len(schemas.RefPrefix):]], 0)
	}
	return func(v []byte) bool { return (*check)(v) }
}

// oneOf knows the two forms in which no value can fit two choices.
func (c compiler) oneOf(s *jsonschema.Schema, depth int) plain {
	if union := schemas.UnionOf(c.root, s); union != nil {
		checks := map[string]plain{}
		for i, name := range union.Names {
			checks[name] = c.compile(s.OneOf[i], depth)
		}
		return func(v []byte) bool {
			check := checks[union.NameIn(v)]
			return check != nil && check(v)
		}
	}
	some, nullable := schemas.NotNull(s)
	if !nullable || !understood(s.OneOf[1]) {
		return unsure
	}
	target := schemas.Resolve(c.root, some)
	if target.Type == "null" || target.Type == "" && schemas.UnionOf(c.root, target) == nil {
		return unsure
	}
	check := c.compile(some, depth)
	return func(v []byte) bool { return isNull(v) || check(v) }
}

func within(n int, low, high *uint64) bool {
	return (low == nil || uint64(n) >= *low) && (high == nil || uint64(n) <= *high)
}

func (c compiler) array(s *jsonschema.Schema, depth int) plain {
	item := c.compile(s.Items, depth+1)
	return func(v []byte) bool {
		count := 0
		valid := wire.Elements(v, func(element []byte) bool {
			count++
			return item(element)
		})
		return valid && within(count, s.MinItems, s.MaxItems)
	}
}

func (c compiler) object(s *jsonschema.Schema, depth int) plain {
	if len(s.Required) > 63 {
		return unsure
	}
	type property struct {
		check plain
		bit   uint64 // one for each required field
	}
	properties := map[string]property{}
	for p := s.Properties.Oldest(); p != nil; p = p.Next() {
		var bit uint64
		if i := slices.Index(s.Required, p.Key); i >= 0 {
			bit = 1 << i
		}
		properties[p.Key] = property{c.compile(p.Value, depth+1), bit}
	}
	other := c.compile(s.AdditionalProperties, depth+1)
	return func(v []byte) bool {
		var seen uint64
		valid := wire.Members(v, func(name, value []byte) bool {
			p, ok := properties[string(name)]
			if !ok {
				return other(value)
			}
			seen |= p.bit
			return p.check(value)
		})
		return valid && seen == 1<<len(s.Required)-1
	}
}

func text(s *jsonschema.Schema) plain {
	literals := schemas.Literals(s)
	if literals == nil && s.Pattern == "" && s.MinLength == nil && s.MaxLength == nil {
		return func(v []byte) bool { return v[0] == '"' }
	}
	pattern, err := regexp.Compile(s.Pattern)
	if err != nil {
		return unsure
	}
	allowed := map[string]bool{}
	for _, literal := range literals {
		if word, ok := literal.(string); ok {
			allowed[word] = true
		}
	}
	return func(v []byte) bool {
		content, ok := wire.Text(v)
		if !ok || !utf8.Valid(content) || !within(utf8.RuneCount(content), s.MinLength, s.MaxLength) {
			return false
		}
		return (s.Pattern == "" || pattern.Match(content)) && (literals == nil || allowed[string(content)])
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

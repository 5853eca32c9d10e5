package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/odu-ci/odu/surface/schemas"
)

// MaxDepth is how deeply an input's objects and arrays may nest.
const MaxDepth = schemas.MaxDepth

const (
	maxProblems    = 5
	maxProblemText = 300
	// maxNumberText keeps the validator's exact arithmetic cheap.
	maxNumberText = 400
)

// Invalid says what is wrong with an input, in words for its sender.
type Invalid string

func (e Invalid) Error() string { return string(e) }

const errHugeNumber = Invalid("input has a number that is out of range")

// Validator checks JSON against one schema. It is safe for concurrent use.
type Validator struct {
	plain plain
	full  func() (*validator.Schema, error)
}

// NewValidator is cheap: the schema is compiled for the first input that is not plainly valid.
func NewValidator(s *jsonschema.Schema) *Validator {
	full := func() (*validator.Schema, error) { return compileFully(s) }
	return &Validator{plain: compilePlain(s), full: sync.OnceValues(full)}
}

func compileFully(s *jsonschema.Schema) (*validator.Schema, error) {
	text, err := byTag(s, s).MarshalJSON()
	if err != nil {
		return nil, err
	}
	doc, err := validator.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	c := validator.NewCompiler()
	c.UseLoader(validator.SchemeURLLoader{}) // by default a $ref may read files
	if err := c.AddResource("surface:input", doc); err != nil {
		return nil, err
	}
	return c.Compile("surface:input")
}

// byTag rewrites each tagged union so that the tag chooses the one variant to
// check. A plain "oneOf" tries them all: it reports the faults of variants that
// were not meant, and on a recursive union its time doubles with each level.
func byTag(root, s *jsonschema.Schema) *jsonschema.Schema {
	out := schemas.Map(s, func(inner *jsonschema.Schema) *jsonschema.Schema { return byTag(root, inner) })
	union := schemas.UnionOf(root, s)
	if union == nil {
		return out
	}
	tagIs := func(names ...any) *jsonschema.Schema {
		fields := jsonschema.NewProperties()
		fields.Set(union.Tag, &jsonschema.Schema{Enum: names})
		return &jsonschema.Schema{Type: "object", Properties: fields, Required: []string{union.Tag}}
	}
	var names []any
	for i, variant := range schemas.Choices(out) {
		names = append(names, union.Names[i])
		out.AllOf = append(out.AllOf, &jsonschema.Schema{If: tagIs(union.Names[i]), Then: variant})
	}
	out.AllOf = append(out.AllOf, tagIs(names...))
	if len(out.OneOf) > 0 {
		out.OneOf = nil
	} else {
		out.AnyOf = nil
	}
	return out
}

// Validate returns an [Invalid] for a bad input, and another error for a bad
// schema. Input is not empty and has no leading space. Its syntax may be left
// for its decoder to check.
func (v *Validator) Validate(input []byte) error {
	if v.plain(input) {
		return nil
	}
	return v.validateFully(input)
}

func (v *Validator) validateFully(input []byte) error {
	if depthOf(input) > MaxDepth {
		return Invalid(fmt.Sprintf("input nests deeper than %d levels", MaxDepth))
	}
	full, err := v.full()
	if err != nil {
		return fmt.Errorf("compile the input schema: %w", err)
	}
	doc, err := validator.UnmarshalJSON(bytes.NewReader(input))
	if err != nil {
		return Invalid("input is not JSON: " + err.Error())
	}
	if hugeNumber(doc) {
		return errHugeNumber
	}
	var failure *validator.ValidationError
	err = full.Validate(doc)
	if !errors.As(err, &failure) {
		return err
	}
	found := problems(nil, failure, message.NewPrinter(language.English))
	slices.Sort(found)
	return Invalid(strings.Join(slices.Compact(found), "; "))
}

func hugeNumber(doc any) bool {
	switch v := doc.(type) {
	case []any:
		return slices.ContainsFunc(v, hugeNumber)
	case map[string]any:
		for _, e := range v {
			if hugeNumber(e) {
				return true
			}
		}
	case fmt.Stringer: // only numbers are
		text := v.String()
		i := strings.IndexAny(text, "eE")
		return len(text) > maxNumberText || i >= 0 && len(strings.TrimLeft(text[i+1:], "+-0")) > 3
	}
	return false
}

func problems(found []string, e *validator.ValidationError, p *message.Printer) []string {
	if len(found) >= maxProblems {
		return found
	}
	causes := e.Causes
	if _, ok := e.ErrorKind.(*kind.OneOf); ok && len(causes) == 2 {
		if t, ok := causes[1].ErrorKind.(*kind.Type); ok && slices.Equal(t.Want, []string{"null"}) {
			causes = causes[:1] // "want null" helps nobody
		}
	}
	for _, cause := range causes {
		found = problems(found, cause, p)
	}
	if len(causes) > 0 {
		return found
	}
	each := func(what string, names []string) []string {
		for _, name := range names[:min(len(names), maxProblems)] {
			found = append(found, what+" "+place(append(slices.Clip(e.InstanceLocation), name)))
		}
		return found
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return each("missing", k.Missing)
	case *kind.AdditionalProperties:
		return each("unknown", k.Properties)
	}
	why := e.ErrorKind.LocalizedString(p)
	return append(found, fmt.Sprintf("%s: %.*s", place(e.InstanceLocation), maxProblemText, why))
}

func place(path []string) string {
	if len(path) == 0 {
		return "input"
	}
	name := strings.Join(path, ".")
	if len(name) > maxProblemText { // the end of the path names the field
		name = "…" + strings.ToValidUTF8(name[len(name)-maxProblemText:], "")
	}
	return fmt.Sprintf("field %q", name)
}

// Explain words the error of decoding an input that its schema allows, such as 300 for a byte.
func Explain(err error) Invalid {
	var e *json.SemanticError
	if !errors.As(err, &e) {
		return Invalid(fmt.Sprintf("input is not JSON: %.*s", maxProblemText, err))
	}
	where := place(slices.Collect(e.JSONPointer.Tokens()))
	var own Invalid
	switch {
	case errors.As(e.Err, &own):
		return Invalid(where + ": " + string(own))
	case e.Err != nil:
		return Invalid(fmt.Sprintf("%s: not a valid %v: %.*s", where, e.GoType, maxProblemText, e.Err))
	}
	return Invalid(fmt.Sprintf("%s: not a valid %v", where, e.GoType))
}

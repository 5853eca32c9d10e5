package surface

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/internal/schema"
	"github.com/odu-ci/odu/surface/internal/wire"
)

// Limits that are the same on every link.
const (
	// MaxFrame is the size in bytes of the largest request, answer or stream item with its envelope: 16 MiB.
	MaxFrame = wire.MaxFrame
	// MaxDepth is how deeply the objects and arrays of an input may nest: 64 levels.
	MaxDepth = schema.MaxDepth
)

var (
	// Inputs refuse duplicate names, or the validator and the handler could see different values.
	inputOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true))
	// Maps are sorted so that equal values have equal encodings.
	valueOptions = json.JoinOptions(inputOptions, jsontext.AllowDuplicateNames(true), json.Deterministic(true))
)

const null = "null"

func encode[T any](v *T) ([]byte, error) {
	if _, void := any(v).(*struct{}); void {
		return []byte(null), nil
	}
	return json.Marshal(v, valueOptions)
}

func decode[T any](raw []byte) (v T, err error) {
	if len(raw) == 0 {
		return v, nil
	}
	if err := json.Unmarshal(raw, &v, valueOptions); err != nil {
		return v, badAnswer(err)
	}
	return v, nil
}

func badAnswer(err error) error {
	return &Error{Kind: Fault, Code: CodeBadAnswer, Message: "the answer does not fit its declaration: " + err.Error(), cause: err}
}

// A shape is a Go type as an input or an output. Everything about it is worked out on first use.
type shape struct {
	typ reflect.Type

	walked      sync.Once
	err         error
	attachments bool

	inputOnce sync.Once
	input     *jsonschema.Schema
	validator *schema.Validator
	defaults  []byte

	outputOnce sync.Once
	output     *jsonschema.Schema
	encoders   sync.Pool // of its items
}

func shapeOf[T any]() *shape { return &shape{typ: reflect.TypeFor[T]()} }

func (s *shape) void() bool { return s.typ == reflect.TypeFor[struct{}]() }

func (s *shape) check() error {
	s.walked.Do(func() {
		s.err = schema.Walk(s.typ, func(t reflect.Type) {
			s.attachments = s.attachments || t == reflect.TypeFor[attachment.File]()
		})
	})
	return s.err
}

// schema is the schema that accepts anything if the type has none; check reports that.
func (s *shape) schema(open bool) *jsonschema.Schema {
	if s.check() != nil {
		return &jsonschema.Schema{}
	}
	return schema.Of(s.typ, open)
}

func (s *shape) asOutput() *jsonschema.Schema {
	s.outputOnce.Do(func() {
		if s.output = s.schema(true); s.void() {
			s.output = &jsonschema.Schema{Type: null}
		}
	})
	return s.output
}

func (s *shape) asInput() *jsonschema.Schema {
	s.inputOnce.Do(func() {
		s.input = s.schema(false)
		s.validator = schema.NewValidator(s.input)
		defaults := map[string]any{}
		for p := s.input.Properties.Oldest(); p != nil; p = p.Next() {
			if p.Value.Default != nil {
				defaults[p.Key] = p.Value.Default
			}
		}
		if len(defaults) > 0 {
			s.defaults, _ = stdjson.Marshal(defaults) // the reflector gives numbers as that package's Number
		}
	})
	return s.input
}

// read validates an input and decodes it into dst, over the defaults of its
// fields. A bad input is a [schema.Invalid].
func (s *shape) read(raw []byte, dst any, opts json.Options) error {
	if err := s.check(); err != nil {
		return err
	}
	object := s.asInput().Type == "object"
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == null {
		if raw = []byte(null); object {
			raw = []byte("{}")
		}
	}
	if err := s.validator.Validate(raw); err != nil {
		return err
	}
	if s.defaults != nil {
		if err := json.Unmarshal(s.defaults, dst, opts); err != nil {
			return fmt.Errorf("a default does not fit its field: %w", err)
		}
	}
	if err := json.Unmarshal(raw, dst, opts); err != nil {
		if errors.Is(err, errNoAttachments) {
			return errNoAttachments
		}
		return schema.Explain(err)
	}
	return nil
}

// accept reads an input for code that runs beside the caller.
func (m *Member) accept(raw []byte, dst any) error {
	return m.surface.explain(m.in.read(raw, dst, inputOptions))
}

// explain turns a [schema.Invalid] into the refusal that s has for bad input.
func (s *Surface) explain(err error) error {
	invalid, ok := errors.AsType[schema.Invalid](err)
	if !ok {
		return err
	}
	if s != nil && s.badInput != nil {
		if e := recognise(s.badInput(string(invalid)), s); e != nil {
			return e
		}
	}
	return frameworkRefusal(CodeBadInput, string(invalid))
}

// checkShapes reports why a pair of types cannot be an input and an output.
func checkShapes(in, out *shape) error {
	if err := in.check(); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	if err := out.check(); err != nil {
		return fmt.Errorf("output: %w", err)
	}
	if out.attachments {
		return errors.New("output: an attachment is for inputs only; answer with its Manifest")
	}
	return nil
}

// rawHeader names the header that asks for items of this type unencoded, or is empty.
func (s *shape) rawHeader() string {
	switch s.typ {
	case reflect.TypeFor[[]byte]():
		return bytesHeader
	case reflect.TypeFor[string]():
		return textHeader
	}
	return ""
}

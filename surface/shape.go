package surface

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/internal/schema"
)

// AllowUnknownFields declares that a member's input may have fields that its type
// lacks, at any depth, and that they are ignored. A webhook needs it.
func AllowUnknownFields() Option { return func(m *Member) { m.in.open = true } }

// A shape is a Go type as an input or an output. Everything about it is worked out on first use.
type shape struct {
	typ reflect.Type
	// open says that an input may have unknown fields.
	open bool

	inspectOnce sync.Once
	inspected   *schema.Type
	err         error
	attachments bool

	inputOnce sync.Once
	input     *jsonschema.Schema
	validator *schema.Validator
	defaults  schema.Filter

	outputOnce sync.Once
	output     *jsonschema.Schema
	encoders   sync.Pool // of its items
}

func shapeOf[T any]() *shape { return &shape{typ: reflect.TypeFor[T]()} }

func (s *shape) void() bool { return s.typ == reflect.TypeFor[struct{}]() }

func (s *shape) check() error {
	s.inspectOnce.Do(func() {
		s.inspected, s.err = schema.Inspect(s.typ)
		s.attachments = s.err == nil && s.inspected.Contains(reflect.TypeFor[attachment.File]())
	})
	return s.err
}

func (s *shape) hasAttachments() bool { return s.check() == nil && s.attachments }

// asOutput accepts anything if the type has no schema, as asInput does. It is check that reports such a type.
func (s *shape) asOutput() *jsonschema.Schema {
	s.outputOnce.Do(func() {
		switch {
		case s.void():
			s.output = &jsonschema.Schema{Type: null}
		case s.check() != nil:
			s.output = &jsonschema.Schema{}
		default:
			s.output = s.inspected.OutputSchema()
		}
	})
	return s.output
}

func (s *shape) asInput() *jsonschema.Schema {
	s.inputOnce.Do(func() {
		s.input = &jsonschema.Schema{}
		if s.check() == nil {
			s.input = s.inspected.Schema(s.open)
		}
		s.validator = schema.NewValidator(s.input)
		s.defaults = schema.Defaults(s.input)
	})
	return s.input
}

// read validates an input and decodes it into dst, with the defaults of the
// fields that it lacks. A bad input is a [schema.Invalid].
func (s *shape) read(raw []byte, dst any, opts json.Options) error {
	if err := s.check(); err != nil {
		return err
	}
	input := s.asInput()
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 {
		raw = []byte(null)
	}
	if string(raw) == null && input.Type == "object" {
		raw = []byte("{}")
	}
	if err := s.validator.Validate(raw); err != nil {
		return err
	}
	if s.defaults != nil {
		raw = s.defaults(raw)
	}
	err := json.Unmarshal(raw, dst, opts)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNoAttachments):
		return errNoAttachments
	}
	return schema.Explain(err)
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

// Check reports why m's types cannot travel, as [Server.Check] does for a whole exposure.
func (m *Member) Check() error {
	if err := checkShapes(m.in, m.out); err != nil {
		return fmt.Errorf("member %q: %w", m.Name, err)
	}
	return nil
}

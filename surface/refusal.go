package surface

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A Refusal is an app's error that is meant for the caller. It is a struct, or
// a pointer to one, and travels as {"_tag": RefusalTag(), fields}. Fields named
// "code" and "message" fill those of [Error].
type Refusal interface {
	error
	// RefusalTag names the type on the wire. It is also called on a zero value.
	RefusalTag() string
}

// Refuses declares that handlers of s may return E, as a struct or a pointer;
// callers get it back as E. It returns s, so that it can wrap [New] in a package
// variable. It panics if the tag is taken or E is no struct.
func Refuses[E Refusal](s *Surface) *Surface {
	t := reflect.TypeFor[E]()
	zero := reflect.New(t).Elem()
	if t.Kind() == reflect.Pointer {
		zero = reflect.New(t.Elem())
	}
	if reflect.Indirect(zero).Kind() != reflect.Struct {
		panic(fmt.Sprintf("surface %s: refusal %s is not a struct", s.name, t))
	}
	tag := zero.Interface().(Refusal).RefusalTag()
	if other, taken := s.refusals[tag]; taken && other != t {
		panic(fmt.Sprintf("surface %s: refusals %s and %s share the tag %q", s.name, other, t, tag))
	}
	if s.refusals == nil {
		s.refusals = map[string]reflect.Type{}
	}
	s.refusals[tag] = t
	return s
}

// A RefusalType describes a declared refusal, for code generators.
type RefusalType struct {
	Tag    string
	Type   reflect.Type       // the struct
	Schema *jsonschema.Schema // of its fields, without "_tag"
}

// Refusals returns what [Refuses] declared, sorted by tag.
func (s *Surface) Refusals() []RefusalType {
	var all []RefusalType
	for _, tag := range slices.Sorted(maps.Keys(s.refusals)) {
		t := s.refusals[tag]
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		all = append(all, RefusalType{tag, t, (&shape{typ: t}).asOutput()})
	}
	return all
}

// OnBadInput makes the server answer input that fails validation with a
// declared refusal of the app's own, in place of [CodeBadInput]. It returns s.
func OnBadInput(s *Surface, refuse func(message string) error) *Surface {
	s.badInput = refuse
	return s
}

// refusalFrom reads a refusal's JSON.
func refusalFrom(data []byte) *Error {
	e := &Error{Kind: Refused, Data: data}
	wire.Members(data, func(name, value []byte) bool {
		text, _ := wire.Text(value)
		switch string(name) {
		case "_tag":
			e.tag = string(text)
		case "code":
			e.Code = string(text)
		case "message":
			e.Message = string(text)
		}
		return true
	})
	if e.Code == "" {
		e.Code = e.tag
	}
	if e.Message == "" {
		e.Message = "refused: " + string(data)
	}
	return e
}

// Typed is for a face that makes untyped calls to m. If err is a refusal that m's
// surface declares, errors.As finds the app's own type in the result. A nil member changes nothing.
func (m *Member) Typed(err error) error {
	e, ok := err.(*Error) //nolint:errorlint // the link returns it bare
	if m == nil || !ok || e.Kind != Refused || e.framework {
		return err
	}
	declared := m.surface.refusals[e.tag]
	if declared == nil {
		return err
	}
	v := reflect.New(declared)
	if json.Unmarshal(e.Data, v.Interface(), valueOptions) == nil {
		e.cause = v.Elem().Interface().(error)
		e.Message = e.cause.Error()
	}
	return e
}

// declares reports whether r is of a declared type, as a struct or as a pointer.
func (s *Surface) declares(r Refusal) bool {
	got := reflect.TypeOf(r)
	for _, t := range s.refusals {
		if got == t || got == reflect.PointerTo(t) || reflect.PointerTo(got) == t {
			return true
		}
	}
	return false
}

// refusalTypes returns the declared types, sorted by tag. A nil surface has none.
func (s *Surface) refusalTypes() []reflect.Type {
	if s == nil {
		return nil
	}
	var types []reflect.Type
	for _, tag := range slices.Sorted(maps.Keys(s.refusals)) {
		types = append(types, s.refusals[tag])
	}
	return types
}

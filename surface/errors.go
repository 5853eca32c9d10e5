package surface

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// ErrorKind says who failed.
type ErrorKind string

// The three kinds of error.
const (
	// Refused is the server's considered no. Asking again changes nothing by itself.
	Refused ErrorKind = "refused"
	// Fault is a defect in the server. The caller gets fixed text and the server's log the detail.
	Fault ErrorKind = "fault"
	// Transport means that no answer came. A call may or may not have taken effect.
	Transport ErrorKind = "transport"
)

// The codes of the framework's own errors. An app's refusals bring theirs.
const (
	CodeBadInput      = "bad_input"               // Refused: the input fails its schema
	CodeUnknownMember = "unknown_member"          // Refused: not declared, or not exposed
	CodeLimit         = "limit_exceeded"          // Refused: too large, or too many at once
	CodeOverflow      = "overflow"                // Refused: a reader of events fell too far behind
	CodeNoAttachments = "attachments_unsupported" // Refused: the face lacks the [Attachments] grant
	CodeInternal      = "internal"                // Fault: a handler failed or panicked
	CodeBadAnswer     = "bad_answer"              // Fault: the answer does not fit the declared type
	CodeUnreachable   = "unreachable"             // Transport: the dial failed, so nothing was sent
	CodeLinkLost      = "link_lost"               // Transport: the link ended before the answer
	CodeInterrupted   = "interrupted"             // Transport: the server shut down before the answer
	CodeNoAnswer      = "no_answer"               // Transport: a one-shot read got no value
	CodeClosed        = "closed"                  // Transport: the client was closed
)

// ErrFrameTooLarge ends a link whose peer sent a frame past [MaxFrame].
var ErrFrameTooLarge = wire.ErrTooLarge

// An Error is any failure of a call, except that a call whose context ends
// returns the context's error. For a declared refusal, errors.As also finds the app's own type.
type Error struct {
	Kind    ErrorKind
	Code    string // a refusal's "code" field if it has one, else its tag
	Message string
	Data    []byte // a refusal as JSON: {"_tag": ..., fields}

	tag     string
	builtin bool // sent as a defect with a code, since no client has declared it
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the app's typed refusal, or what broke the link.
func (e *Error) Unwrap() error { return e.cause }

// JSON returns e as one object for a face to show. It always has a "_tag"
// ("Fault" or "Transport" for those kinds) and a "message".
func (e *Error) JSON() []byte {
	fields := map[string]bool{}
	out := []byte("{")
	add := func(name string, value []byte) {
		if !fields[name] {
			fields[name] = true
			out = append(append(append(wire.Quote(out, name), ':'), value...), ',')
		}
	}
	wire.Members(e.Data, func(name, value []byte) bool { add(string(name), value); return true })
	if len(fields) == 0 {
		add("_tag", wire.Quote(nil, map[ErrorKind]string{Refused: plainRefusal, Fault: "Fault", Transport: "Transport"}[e.Kind]))
		add("code", wire.Quote(nil, e.Code))
	}
	add("message", wire.Quote(nil, e.Message))
	return append(out[:len(out)-1], '}')
}

// Permanent marks a [Dialer]'s error as one that trying again will not cure, so
// that [Resubscribe] gives up.
func Permanent(err error) error { return permanent{err} }

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// IsTransport reports whether err says that no answer came.
func IsTransport(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == Transport
}

const plainRefusal = "Refused"

// Refuse makes a refusal that needs no declaration: {"_tag":"Refused", code, message}.
// The caller sees its text.
func Refuse(code, format string, args ...any) *Error {
	message := fmt.Sprintf(format, args...)
	data := wire.Quote([]byte(`{"_tag":"`+plainRefusal+`","code":`), code)
	data = append(wire.Quote(append(data, `,"message":`...), message), '}')
	return &Error{Kind: Refused, Code: code, Message: message, Data: data, tag: plainRefusal}
}

func builtin(code, message string) *Error {
	e := Refuse(code, "%s", message)
	e.builtin = true
	return e
}

func internalFault() *Error {
	return &Error{Kind: Fault, Code: CodeInternal, Message: "internal error; the server's log has the detail"}
}

func transportError(code, message string, cause error) *Error {
	if cause != nil {
		message += ": " + cause.Error()
	}
	return &Error{Kind: Transport, Code: code, Message: message, cause: cause}
}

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

// typed attaches the app's own type to a refusal that s declares.
func (s *Surface) typed(err error) error {
	e, ok := err.(*Error) //nolint:errorlint // the client returns it bare
	if !ok || e.Kind != Refused || s.refusals[e.tag] == nil {
		return err
	}
	v := reflect.New(s.refusals[e.tag])
	if json.Unmarshal(e.Data, v.Interface(), valueOptions) == nil {
		e.cause = v.Elem().Interface().(error)
		e.Message = e.cause.Error()
	}
	return e
}

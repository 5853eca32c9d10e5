package surface

import (
	"errors"
	"fmt"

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
	CodeBadInput        = "bad_input"               // Refused: the input fails its schema
	CodeUnknownMember   = "unknown_member"          // Refused: not declared, or not exposed
	CodeLimit           = "limit_exceeded"          // Refused: too large, or too many at once
	CodeOverflow        = "overflow"                // Refused: a reader of events fell too far behind
	CodeNoAttachments   = "attachments_unsupported" // Refused: the face lacks the [Attachments] grant
	CodeUnauthenticated = "unauthenticated"         // Refused: the credential is missing, wrong, expired or revoked
	CodeForbidden       = "forbidden"               // Refused: not allowed, as a write outside a [View] is
	CodeIncompatible    = "incompatible_version"    // Refused: the client is of another major version
	CodeInternal        = "internal"                // Fault: a handler failed or panicked
	CodeBadAnswer       = "bad_answer"              // Fault: the answer does not fit the declared type
	CodeUnreachable     = "unreachable"             // Transport: the dial failed, so nothing was sent
	CodeLinkLost        = "link_lost"               // Transport: the link ended before the answer
	CodeInterrupted     = "interrupted"             // Transport: the server shut down before the answer
	CodeNoAnswer        = "no_answer"               // Transport: a one-shot read got no value
	CodeClosed          = "closed"                  // Transport: the client was closed
)

// ErrFrameTooLarge ends a link whose peer sent a frame past [MaxFrame].
var ErrFrameTooLarge = wire.ErrTooLarge

// ErrInterrupted is what a handler returns when its own source has gone away.
// Its caller gets [CodeInterrupted], and may try again.
var ErrInterrupted = interrupted()

// An Error is any failure of a call, except that a call whose context ends
// returns the context's error. For a declared refusal, errors.As also finds the app's own type.
type Error struct {
	Kind    ErrorKind
	Code    string // a refusal's "code" field if it has one, else its tag
	Message string
	Data    []byte // a refusal as JSON: {"_tag": ..., fields}

	tag        string
	framework  bool // not the application's, so it is sent as a defect with a code
	fromClient bool // a Client returned it, so it is about a call that this process made
	cause      error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the app's typed refusal, or what broke the link.
func (e *Error) Unwrap() error { return e.cause }

// JSON returns e as one object for a face to show. It always has a "_tag"
// ("Fault" or "Transport" for those kinds) and a "message".
func (e *Error) JSON() []byte {
	var object wire.Object
	object.AddAll(e.Data)
	if object.Len() == 0 {
		object.AddText("_tag", kindTags[e.Kind])
		object.AddText("code", e.Code)
	}
	object.AddText("message", e.Message)
	return object.JSON()
}

var kindTags = map[ErrorKind]string{Refused: plainRefusal, Fault: "Fault", Transport: "Transport"}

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
	var data wire.Object
	data.AddText("_tag", plainRefusal)
	data.AddText("code", code)
	data.AddText("message", message)
	return &Error{Kind: Refused, Code: code, Message: message, Data: data.JSON(), tag: plainRefusal}
}

func frameworkRefusal(code, message string) *Error {
	e := Refuse(code, "%s", message)
	e.framework = true
	return e
}

// clientRefusal is a refusal of the framework's as a Client returns it.
func clientRefusal(code, message string) *Error {
	e := frameworkRefusal(code, message)
	e.fromClient = true
	return e
}

// withCode returns the *Error in err if it has that code. Only for errors of the framework's or a link's.
func withCode(err error, code string) *Error {
	if e, ok := errors.AsType[*Error](err); ok && e.Code == code {
		return e
	}
	return nil
}

func interrupted() *Error {
	return transportError(CodeInterrupted, "the server, or its source, stopped before it answered", nil)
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

package surface

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// Classify turns any error into one that a face may show: an [*Error] or a
// [Refusal] as it is, and anything else as a [Fault] with fixed text, whose
// detail goes to [slog.Default].
//
// It looks through the wrappers of fmt.Errorf and errors.Join, and calls no
// Error, Is, As or Unwrap method of any other type, so an error that blocks or
// panics cannot hold up an answer. Servers treat their handlers' errors in the same way.
func Classify(err error) *Error {
	if err == nil {
		return nil
	}
	if e := recognise(err, nil); e != nil {
		return e
	}
	logFault(slog.Default(), "", err)
	return internalFault()
}

var standardWrappers = sync.OnceValue(func() []reflect.Type {
	return []reflect.Type{
		reflect.TypeOf(fmt.Errorf("%w", io.EOF)),
		reflect.TypeOf(fmt.Errorf("%w%w", io.EOF, io.EOF)),
		reflect.TypeOf(errors.Join(io.EOF, io.EOF)),
	}
})

// search returns the first non-nil result of match on err and what the standard wrappers hold.
func search(err error, match func(error) *Error) *Error {
	if e := match(err); e != nil || !slices.Contains(standardWrappers(), reflect.TypeOf(err)) {
		return e
	}
	switch w := err.(type) { //nolint:errorlint // errors.As would call foreign methods
	case interface{ Unwrap() error }:
		return search(w.Unwrap(), match)
	case interface{ Unwrap() []error }:
		for _, inner := range w.Unwrap() {
			if e := search(inner, match); e != nil {
				return e
			}
		}
	}
	return nil
}

// recognise finds the *Error or the refusal in err. With a surface, only the refusals that it declares count.
func recognise(err error, s *Surface) *Error {
	return search(err, func(err error) *Error {
		switch e := err.(type) { //nolint:errorlint // errors.As would call foreign methods
		case *Error:
			return e
		case Refusal:
			if s == nil {
				return encodeRefusal(e)
			}
			for _, t := range s.refusals {
				if got := reflect.TypeOf(e); got == t || got == reflect.PointerTo(t) || reflect.PointerTo(got) == t {
					return encodeRefusal(e)
				}
			}
		}
		return nil
	})
}

// encodeRefusal returns nil for a refusal that cannot be sent, which makes it a fault.
func encodeRefusal(r Refusal) (e *Error) {
	defer func() { _ = recover() }()
	fields, err := json.Marshal(r, valueOptions)
	if err != nil || fields[0] != '{' {
		return nil
	}
	data := wire.Quote([]byte(`{"_tag":`), r.RefusalTag())
	wire.Members(fields, func(name, value []byte) bool {
		if string(name) != "_tag" {
			data = append(append(wire.Quote(append(data, ','), string(name)), ':'), value...)
		}
		return true
	})
	e = refusalFrom(append(data, '}'))
	e.cause = r
	return e
}

// A panicError keeps a panic's value unformatted, as that may be foreign too.
type panicError struct {
	value any
	stack []byte
}

func recovered(value any) error { return &panicError{value, debug.Stack()} }

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", p.value, p.stack) }

// maxFaultLogs bounds the goroutines that errors with a blocking Error method can pin.
const maxFaultLogs = 256

var faultLogs atomic.Int32

// logFault logs off the caller's path.
func logFault(log *slog.Logger, tag string, err error) {
	if faultLogs.Add(1) > maxFaultLogs {
		faultLogs.Add(-1)
		log.Error("call failed", "tag", tag, "type", reflect.TypeOf(err).String())
		return
	}
	go func() {
		defer faultLogs.Add(-1)
		log.Error("call failed", "tag", tag, "error", fmt.Sprint(err)) // fmt contains a panic in Error
	}()
}

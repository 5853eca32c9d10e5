package surface

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// Classify turns any error into one that a face may show: an [*Error] or a
// [Refusal] as it is, and anything else as a [Fault] with fixed text, whose
// detail goes to [slog.Default].
//
// It looks through wrappers as errors.As does. An error whose methods panic, or
// block for half a second, is a fault. Servers treat their handlers' errors in the same way.
func Classify(err error) *Error {
	if err == nil {
		return nil
	}
	return classify(slog.Default(), "", err)
}

func classify(log *slog.Logger, tag string, err error) *Error {
	if e := recognise(err, nil); e != nil {
		return e
	}
	logFault(log, tag, err)
	return internalFault()
}

// recognise finds the outermost *Error or refusal in err. With a surface, only the refusals that it declares count.
func recognise(err error, s *Surface) *Error {
	e, bare := err.(*Error)                            //nolint:errorlint // the usual cases need no goroutine
	if bare || err == nil || err == context.Canceled { //nolint:errorlint // as above
		return e
	}
	found, _ := guarded(func() *Error {
		search := errorSearch{surface: s}
		return search.in(err)
	})
	return found
}

// maxWrappers ends the search of an error that wraps itself.
const maxWrappers = 10_000

// An errorSearch is errors.As for several types at once, so that the outermost of them wins.
type errorSearch struct {
	surface *Surface
	visited int
}

func (s *errorSearch) in(err error) *Error {
	s.visited++
	if err == nil || s.visited > maxWrappers {
		return nil
	}
	if e := s.match(err); e != nil {
		return e
	}
	switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
	case interface{ Unwrap() error }:
		return s.in(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			if e := s.in(inner); e != nil {
				return e
			}
		}
	}
	return nil
}

// match looks at err itself, and at what its As method offers.
func (s *errorSearch) match(err error) *Error {
	if e, ok := err.(*Error); ok { //nolint:errorlint // in unwraps
		return e
	}
	refusal, ok := err.(Refusal) //nolint:errorlint // in unwraps
	if ok && (s.surface == nil || s.surface.declares(refusal)) {
		return encodeRefusal(refusal)
	}
	converter, ok := err.(interface{ As(any) bool })
	if !ok {
		return nil
	}
	var e *Error
	if converter.As(&e) {
		return e
	}
	for _, t := range s.surface.refusalTypes() {
		target := reflect.New(t)
		if converter.As(target.Interface()) {
			return encodeRefusal(target.Elem().Interface().(Refusal))
		}
	}
	return nil
}

// encodeRefusal returns nil for a refusal that cannot be sent, which makes it a fault.
func encodeRefusal(r Refusal) *Error {
	fields, err := json.Marshal(r, valueOptions)
	if err != nil || fields[0] != '{' {
		return nil
	}
	var data wire.Object
	data.AddText("_tag", r.RefusalTag())
	data.AddAll(fields)
	e := refusalFrom(data.JSON())
	e.cause = r
	return e
}

func isCancellation(err error) bool {
	if err == nil || err == context.Canceled { //nolint:errorlint // the usual cases need no goroutine
		return err != nil
	}
	cancelled, _ := guarded(func() bool { return errors.Is(err, context.Canceled) })
	return cancelled
}

// A panicError keeps a panic's value unformatted, since formatting it runs the application's code.
type panicError struct {
	value any
	stack []byte
}

func recovered(value any) error { return &panicError{value, debug.Stack()} }

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", p.value, p.stack) }

// logFault returns when the fault is logged, so that a process which exits right after the answer loses nothing.
func logFault(log *slog.Logger, tag string, err error) {
	text, ok := guarded(func() string { return fmt.Sprint(err) })
	if !ok {
		text = fmt.Sprintf("a %T whose Error method does not return", err)
	}
	log.Error("call failed", "tag", tag, "error", text)
}

// The wait of guarded is counted in ticks, so that time during which the process was suspended does not use it up.
const (
	guardTick  = 50 * time.Millisecond
	guardTicks = 10
)

// guarded runs f, which calls methods of an application's error. It gives up if f panics or takes too long.
func guarded[T any](f func() T) (result T, ok bool) {
	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		done <- f()
	}()
	ticker := time.NewTicker(guardTick)
	defer ticker.Stop()
	for range guardTicks {
		select {
		case result, ok = <-done:
			return result, ok
		case <-ticker.C:
		}
	}
	return result, false
}

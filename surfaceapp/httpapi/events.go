package httpapi

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/odu-ci/odu/surface"
)

const eventsType = "text/event-stream"

const (
	// refusalWindow is how long the status waits for a first value. A refusal within it gets a status of its own.
	refusalWindow = 250 * time.Millisecond
	// keepAlive is how often a comment is sent, so that proxies leave a quiet stream open.
	keepAlive = 25 * time.Second
	// lastWrite is how long a client that does not read can hold a stream that has ended.
	lastWrite = 2 * time.Second
)

func acceptsEvents(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Accept")), eventsType)
}

type step struct {
	value value
	err   error
}

// follow sends a subscription as server-sent events, until it or ctx ends.
func follow(ctx context.Context, w http.ResponseWriter, values iter.Seq2[value, error]) {
	out := &eventStream{w: w, control: http.NewResponseController(w)}
	_ = out.control.SetWriteDeadline(time.Time{}) // a server's WriteTimeout is for ordinary answers
	stopWatching := context.AfterFunc(ctx, func() { _ = out.control.SetWriteDeadline(time.Now().Add(lastWrite)) })
	defer stopWatching()
	returned := make(chan struct{})
	defer close(returned)
	steps := asChannel(values, returned)

	quiet := time.NewTimer(refusalWindow)
	defer quiet.Stop()
	for out.err == nil {
		select {
		case <-quiet.C:
			out.write(":\n\n")
		case next, more := <-steps:
			switch {
			case !more:
				out.event("end", []byte("null"))
				return
			case next.err != nil:
				out.fail(explainEnd(ctx, next.err))
				return
			case next.value.Present:
				out.write("data: %s\n\n", next.value.Value)
			default:
				out.event("absent", []byte("null"))
			}
		}
		quiet.Reset(keepAlive)
	}
}

// asChannel lets a subscription be awaited beside a timer.
func asChannel(values iter.Seq2[value, error], stop <-chan struct{}) <-chan step {
	steps := make(chan step)
	go func() {
		defer close(steps)
		for v, err := range values {
			select {
			case steps <- step{v, err}:
			case <-stop:
				return
			}
		}
	}()
	return steps
}

// An eventStream sends its status with its first write.
type eventStream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	started bool
	err     error // of the last write
}

func (s *eventStream) write(format string, args ...any) {
	if !s.started {
		s.started = true
		s.w.Header().Set("Content-Type", eventsType)
		s.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	}
	_, s.err = fmt.Fprintf(s.w, format, args...)
	if s.err == nil {
		s.err = s.control.Flush()
	}
}

func (s *eventStream) event(name string, data []byte) { s.write("event: %s\ndata: %s\n\n", name, data) }

func (s *eventStream) fail(err error) {
	if !s.started {
		writeError(s.w, err)
		return
	}
	// Not "error", which is the name that EventSource gives to a lost connection.
	s.event("failure", surface.Classify(err).JSON())
}

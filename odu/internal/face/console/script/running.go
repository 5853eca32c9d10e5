package script

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface"
)

// parallelCalls is how many of a script's calls are made at once. Its process
// holds back the rest, so they count against its memory and not the server's.
const parallelCalls = 32

// message is a line from a script's process. One field is set.
type message struct {
	Log  *string  `json:"log"`
	Call *request `json:"call"`
	End  *struct {
		JSON   string   `json:"json"`
		Thrown *Failure `json:"thrown"`
	} `json:"end"`
}

// request asks for a call by its name, or for a large result by its offset.
type request struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	JSON   string `json:"json"`
	Offset int    `json:"offset"`
}

type answer struct {
	ID    int            `json:"id"`
	JSON  string         `json:"json,omitzero"`
	Error jsontext.Value `json:"error,omitzero"`
}

// running is the server's side of a script that has passed its check.
type running struct {
	Script
	members *members
	child   *child
	outcome Outcome
	printed int
}

func (r *running) serve(ctx context.Context, j job) error {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(ctx, r.child.stop)
	slots := make(chan struct{}, parallelCalls)

	r.child.send(j)
	for {
		var m message
		err := r.child.receive(&m)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return r.explain(err)
		case m.Log != nil:
			r.print(*m.Log)
		case m.End != nil && m.End.Thrown != nil:
			return r.thrown(m.End.Thrown)
		case m.End != nil:
			return r.keep(m.End.JSON)
		case m.Call != nil:
			if m.Call.ID > r.Limits.Calls {
				return overLimit("the script made more than %d calls", r.Limits.Calls)
			}
			slots <- struct{}{}
			calls.Go(func() {
				defer func() { <-slots }()
				output, err := r.call(ctx, m.Call)
				switch {
				case err == nil:
					r.child.send(answer{ID: m.Call.ID, JSON: string(output)})
				case ctx.Err() != nil, surface.IsTransport(err):
					end(err)
				default:
					r.child.send(answer{ID: m.Call.ID, Error: surface.Classify(err).JSON()})
				}
			})
		}
	}
}

func (r *running) call(ctx context.Context, req *request) ([]byte, error) {
	call, known := r.members.byName[req.Name]
	switch {
	case req.Offset > 0:
		return r.Load(req.Offset)
	case !known:
		return nil, surface.Refuse(surface.CodeUnknownMember, "there is no member %.100q", req.Name)
	case len(req.JSON) > r.Limits.Result:
		return nil, surface.Refuse(surface.CodeLimit, "the input of %s is over %s", req.Name, size(r.Limits.Result))
	case call.reads:
		output, _, err := r.Client.Read(ctx, call.tag, []byte(req.JSON))
		return output, err
	}
	return r.Client.Call(ctx, call.tag, []byte(req.JSON))
}

func (r *running) print(line string) {
	room := r.Limits.Console - r.printed
	r.printed += len(line) + 1
	if len(line) >= room {
		r.outcome.ConsoleCut = true
		r.printed = r.Limits.Console
		line = strings.ToValidUTF8(line[:max(room-1, 0)], "")
		if line == "" {
			return
		}
	}
	r.Print(line)
}

func (r *running) explain(err error) error {
	switch {
	case errors.Is(err, errCPU):
		return overLimit("the script computed for more than %v", r.Limits.CPU)
	case errors.Is(err, errMemory):
		return overLimit("the script needed more than %s of memory", size(r.Limits.Memory))
	case errors.Is(err, bufio.ErrTooLong):
		return overLimit("the script's result, or the input of a call, is over %s", size(r.Limits.Result))
	}
	return fmt.Errorf("the script could not go on: %w", err)
}

func (r *running) thrown(failure *Failure) error {
	if failure.Message == outOfMemory || failure.Message == noRoomForError {
		return r.explain(errMemory)
	}
	failure.Kind = Threw
	return failure
}

func (r *running) keep(result string) error {
	if len(result) > r.Limits.Result {
		return overLimit("the script's result is over %s: return less of it", size(r.Limits.Result))
	}
	if result == "" {
		r.outcome.Type = "undefined"
		return nil
	}
	value := jsontext.Value(result)
	if err := value.Format(lenient, jsontext.PreserveRawStrings(false)); err != nil {
		return &Failure{Kind: Threw, Message: fmt.Sprintf("the script's result is not valid JSON: %.200v", err)}
	}
	kind, err := typeOf(value)
	if err != nil {
		return err
	}
	r.outcome.JSON, r.outcome.Type = value, kind
	return nil
}

func size(bytes int) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

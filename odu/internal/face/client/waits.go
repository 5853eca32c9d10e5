package client

import (
	"context"
	"fmt"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// Waits says how a face offers the verbs that can wait.
type Waits struct {
	// Redial lets a wait go on across a restart of the service.
	Redial bool
	// Longest, unless 0, shortens a wait that is asked to last longer.
	Longest time.Duration
}

// Verbs stands in for every verb that can wait. This is the one list of them.
func (w Waits) Verbs() []*surface.Verb {
	return []*surface.Verb{
		waiting(w, api.RunWait, Wait, func(in *api.WaitInput) *int64 { return in.DeadlineMs }),
		waiting(w, api.LogRead, ReadLog, func(in *api.LogInput) *int64 { return &in.WaitMs }),
		waiting(w, api.ScriptRun, api.ScriptRun.Call, func(in *api.ScriptInput) *int64 { return in.DeadlineMs }),
		waiting(w, api.ScriptRead, api.ScriptRead.Call, func(in *api.ScriptReadInput) *int64 { return &in.DeadlineMs }),
	}
}

// waiting makes one stand-in. redialling is the call that outlasts a restart, and
// deadline points at the input's milliseconds, or is nil for the verb's default.
func waiting[In, Out any](
	w Waits, p *surface.Procedure[In, Out],
	redialling func(context.Context, *surface.Client, In) (Out, error), deadline func(*In) *int64,
) *surface.Verb {
	call := p.Call
	if w.Redial {
		call = redialling
	}
	if w.Longest == 0 {
		return p.Via(call)
	}
	verb := p.Via(func(ctx context.Context, c *surface.Client, in In) (Out, error) {
		if ms := deadline(&in); ms != nil {
			*ms = min(*ms, w.Longest.Milliseconds())
		}
		return call(ctx, c, in)
	})
	verb.Doc += fmt.Sprintf(" One call waits at most %.0f s.", w.Longest.Seconds())
	return verb
}

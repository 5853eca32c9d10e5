package agent

import (
	"context"
	"fmt"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// maxWaitMs keeps a wait well inside the minute after which many MCP clients give a call up.
const maxWaitMs = 45_000

type call[In, Out any] = func(context.Context, *surface.Client, In) (Out, error)

// finiteWaits stands in for every verb that can wait, so that it answers in time.
func finiteWaits(wait call[api.WaitInput, api.Attention], readLog call[api.LogInput, api.LogPage]) []*surface.Verb {
	return append(consoleWaits(),
		finite(api.RunWait, wait, func(in *api.WaitInput) *int64 { return in.DeadlineMs }),
		finite(api.LogRead, readLog, func(in *api.LogInput) *int64 { return &in.WaitMs }))
}

// finite shortens the wait that deadline points at, which is nil for the verb's default.
func finite[In, Out any](p *surface.Procedure[In, Out], call call[In, Out], deadline func(*In) *int64) *surface.Verb {
	v := p.Via(func(ctx context.Context, c *surface.Client, in In) (Out, error) {
		if ms := deadline(&in); ms != nil {
			*ms = min(*ms, maxWaitMs)
		}
		return call(ctx, c, in)
	})
	v.Doc += fmt.Sprintf(" One call waits at most %d s.", maxWaitMs/1000)
	return v
}

package client

import (
	"context"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

// DefaultSettleTimeout is how long a wait for a checkout's verdict lasts when
// the caller does not say.
const DefaultSettleTimeout = 10 * time.Minute

// Drift says how a checkout differs from what a finished run tested.
type Drift struct {
	// Changed is true after any edit or commit.
	Changed bool
	// HeadMoved is true when HEAD is a commit with other content, so that a pass says nothing of it.
	HeadMoved bool
}

// DriftOf is the drift in an answer of run_wait or run_read.
func DriftOf(answer api.Attention) Drift {
	return Drift{Changed: answer.CheckoutChanged != nil && *answer.CheckoutChanged, HeadMoved: answer.HeadMoved}
}

// ReadDrift asks the service for a run's drift. A live run has none.
func ReadDrift(ctx context.Context, c *surface.Client, run api.Row) (Drift, error) {
	if run.State.Live() {
		return Drift{}, nil
	}
	answer, err := Call(ctx, c, api.RunRead, api.ReadInput{RunID: run.RunID, After: run.Cursor})
	return DriftOf(answer), err
}

// SettleOptions says how to wait for a checkout's verdict.
type SettleOptions struct {
	// Timeout bounds the wait. At 0 the verdict is given at once.
	Timeout time.Duration
	// FailFast ends the wait at the first red node.
	FailFast bool
}

// Settlement is where a checkout's CI stood when a wait ended.
type Settlement struct {
	// View has each node's latest result along the chain of retries.
	*View
	Drift Drift
	// If the run goes on, one of these says why the wait did not.
	Interrupted, FoundRed, TimedOut bool
	Waited                          time.Duration
}

// Settle waits for the verdict of the checkout whose current run is run. If ctx
// ends first, the settlement says Interrupted.
func Settle(ctx context.Context, c *surface.Client, run api.Row, o SettleOptions) (Settlement, error) {
	start := time.Now()
	watch, stop := context.WithCancel(ctx)
	defer stop()
	out := Settlement{View: &View{Combined: true, Run: run}}
	var timer *time.Timer
	for frame, err := range Frames(watch, c, run.RunID) {
		if err != nil && watch.Err() == nil {
			return out, err
		} else if err != nil {
			break
		}
		out.Apply(frame)
		if o.FailFast && out.Red() {
			break
		}
		if timer == nil { // even the shortest wait sees the snapshot
			timer = time.AfterFunc(o.Timeout-time.Since(start), stop)
			defer timer.Stop()
		}
	}

	var err error
	switch {
	case out.Done:
		out.Drift, err = ReadDrift(ctx, c, out.Run)
	case ctx.Err() != nil:
		out.Interrupted = true
	case o.FailFast && out.Red():
		out.FoundRed = true
	default:
		out.TimedOut = true
	}
	out.Waited = time.Since(start)
	return out, err
}

// ExpectSHA refuses a run that is not of the commit that sha starts. An empty sha expects nothing.
func ExpectSHA(run api.Row, sha string) error {
	if strings.HasPrefix(run.SHA, strings.ToLower(sha)) {
		return nil
	}
	return api.Refuse(api.CheckoutRefused, "run %s is of commit %s, not %s", run.RunID, api.ShortSHA(run.SHA), sha).
		Suggest("odu", "run")
}

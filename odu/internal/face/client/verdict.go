package client

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/surface"
)

// DefaultSettleTimeout is how long a wait for a checkout's verdict lasts when
// the caller does not say.
const DefaultSettleTimeout = 10 * time.Minute

// Verdict is where a checkout's CI stands, with each node's latest result along
// the chain of retries. Its first fields are the TypeScript Odu's.
type Verdict struct {
	Settled         bool       `json:"settled"`
	Passed          bool       `json:"passed" doc:"True only for a settled run in which every node is ok."`
	Failed          []string   `json:"failed"`
	Errored         []string   `json:"errored"`
	CancelledNodes  []string   `json:"cancelled_nodes"`
	FailFastTripped bool       `json:"fail_fast_tripped" doc:"A node is red and the run goes on."`
	TimedOut        bool       `json:"timed_out" doc:"The wait ran out and the run goes on: wait again."`
	Cancelled       bool       `json:"cancelled" doc:"The wait itself was interrupted."`
	DurationMs      int64      `json:"duration_ms" doc:"How long the wait took."`
	SHA7            string     `json:"sha7"`
	Seq             int        `json:"seq"`
	Unposted        []api.Debt `json:"unposted"`

	RunID           string        `json:"run_id"`
	OwnerLost       bool          `json:"owner_lost" doc:"The run's coordinator died, so there will be no verdict. Retry the run."`
	FullScope       bool          `json:"full_scope" doc:"The whole pipeline was tested, on every platform."`
	CheckoutChanged *bool         `json:"checkout_changed,omitzero" doc:"Once the run has ended: the checkout no longer holds what was tested."`
	Failures        []api.Failure `json:"failures" doc:"What broke, where and why, for as many red nodes as fit."`
}

// SettleOptions says how to wait for a Verdict.
type SettleOptions struct {
	// Timeout bounds the wait. At 0 the verdict is given at once.
	Timeout time.Duration
	// FailFast ends the wait at the first red node.
	FailFast bool
	// ExpectedSHA, if set, refuses a run of any other commit.
	ExpectedSHA string
}

// Settle waits for the verdict of the checkout whose newest run is run. If ctx
// ends first, the verdict says Cancelled.
func Settle(ctx context.Context, c *surface.Client, run api.Row, o SettleOptions) (Verdict, error) {
	if err := ExpectSHA(run, o.ExpectedSHA); err != nil {
		return Verdict{}, err
	}
	start := time.Now()
	watch, stop := context.WithCancel(ctx)
	defer stop()
	v := &View{Combined: true, Run: run}
	var timer *time.Timer
	for frame, err := range Frames(watch, c, run.RunID) {
		if err != nil && watch.Err() == nil {
			return Verdict{}, err
		} else if err != nil {
			break
		}
		if v.Apply(frame); o.FailFast && v.Red() {
			break
		}
		if timer == nil { // even the shortest wait sees the snapshot
			timer = time.AfterFunc(o.Timeout-time.Since(start), stop)
			defer timer.Stop()
		}
	}

	result := v.Result()
	out := Verdict{
		Settled: v.Run.Settled, Passed: result.Passed, FullScope: result.FullScope,
		Failed: v.With(api.Failed), Errored: v.With(api.Errored), CancelledNodes: v.With(api.Cancelled),
		SHA7: legacy.Short(run.SHA), Seq: run.Seq, Unposted: v.Debt, RunID: run.RunID,
		OwnerLost: v.Run.State == api.StateOwnerLost, Failures: failures(v),
	}
	switch {
	case v.Done:
		last, err := Call(ctx, c, api.RunRead, api.ReadInput{RunID: run.RunID, After: v.Run.Cursor})
		if err != nil {
			return Verdict{}, err
		}
		out.CheckoutChanged = last.CheckoutChanged
	case ctx.Err() != nil:
		out.Cancelled = true
	case o.FailFast && v.Red():
		out.FailFastTripped = true
	default:
		out.TimedOut = true
	}
	out.DurationMs = time.Since(start).Milliseconds()
	return out, nil
}

// ExpectSHA refuses a run that is not of the commit that sha starts. An empty sha expects nothing.
func ExpectSHA(run api.Row, sha string) error {
	if strings.HasPrefix(run.SHA, strings.ToLower(sha)) {
		return nil
	}
	return api.Refuse(api.CheckoutRefused, "run %s is of commit %s, not %s", run.RunID, legacy.Short(run.SHA), sha).Suggest("odu", "run")
}

// failures keeps to the room of one run_wait answer, less some for the rest of the verdict.
func failures(v *View) []api.Failure {
	var list []api.Failure
	room := api.MaxAttentionBytes * 3 / 4
	for _, n := range v.Nodes {
		if n.Failure == nil {
			continue
		}
		encoded, _ := json.Marshal(n.Failure) // it was decoded from JSON
		if room -= len(encoded); room < 0 && list != nil {
			break
		}
		list = append(list, *n.Failure)
	}
	return list
}

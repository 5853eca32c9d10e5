package legacy

import (
	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
)

// Verdict is the answer of odu wait and of the tool wait_for_settle. The fields up to Unposted are the
// TypeScript Odu's, and the rest are added.
type Verdict struct {
	Settled         bool       `json:"settled"`
	Passed          bool       `json:"passed" doc:"True only for a settled run in which every node is ok, and not after head_moved."`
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
	Folder          string        `json:"folder,omitzero" doc:"The justfile's folder inside the checkout; left out at the top."`
	OwnerLost       bool          `json:"owner_lost" doc:"The run's coordinator died, so there will be no verdict. Retry the run."`
	FullScope       bool          `json:"full_scope" doc:"The whole pipeline was tested, on every platform."`
	CheckoutChanged *bool         `json:"checkout_changed,omitzero" doc:"Once the run has ended: the checkout no longer holds what was tested."`
	HeadMoved       bool          `json:"head_moved,omitzero" doc:"HEAD is another commit with other content, which has no verdict. Start a new run."`
	Failures        []api.Failure `json:"failures" doc:"What broke, where and why, for as many red nodes as fit."`

	api.Savings
	api.Products
	Reuse   []api.NodeReuse   `json:"reuse,omitempty" doc:"With odu:cache: why the first few nodes ran, or that they were reused."`
	Running []string          `json:"running,omitempty" doc:"With timed_out: the first few nodes that are running."`
	Omitted int               `json:"omitted,omitzero" doc:"How many ids were left out of failed, errored and cancelled_nodes for room."`
	Stalled []api.StalledNode `json:"stalled,omitempty" doc:"Running nodes that may hang."`
}

// maxListed bounds Reuse, Running and Stalled, so that a verdict stays small.
const maxListed = 10

// NewVerdict says how a wait for a checkout ended.
func NewVerdict(s client.Settlement) Verdict {
	result := s.Result()
	out := Verdict{
		Settled:         s.Run.Settled,
		Passed:          result.Passed && !s.Drift.HeadMoved,
		Failed:          s.With(api.Failed),
		Errored:         s.With(api.Errored),
		CancelledNodes:  s.With(api.Cancelled),
		FailFastTripped: s.FoundRed,
		TimedOut:        s.TimedOut,
		Cancelled:       s.Interrupted,
		DurationMs:      s.Waited.Milliseconds(),
		SHA7:            api.ShortSHA(s.Run.SHA),
		Seq:             s.Run.Seq,
		Unposted:        s.Debt,
		RunID:           s.Run.RunID,
		Folder:          s.Run.Folder,
		OwnerLost:       s.Run.State == api.StateOwnerLost,
		FullScope:       result.FullScope,
		HeadMoved:       s.Drift.HeadMoved,
		Failures:        failures(s.Nodes),
		Savings:         s.Run.Savings,
		Products:        s.Run.Products,
		Reuse:           firstFew(api.ReuseOf(s.Nodes)),
		Stalled:         firstFew(stalled(s.Nodes)),
	}
	if s.Done {
		out.CheckoutChanged = &s.Drift.Changed
	}
	if s.TimedOut {
		out.Running = firstFew(s.With(api.Running))
	}
	return out
}

// Shortened cuts the lists of ids down, for a reader with little room.
func (v Verdict) Shortened() Verdict {
	const listed = 20
	for _, ids := range []*[]string{&v.Failed, &v.Errored, &v.CancelledNodes} {
		if len(*ids) > listed {
			v.Omitted += len(*ids) - listed
			*ids = (*ids)[:listed]
		}
	}
	return v
}

// failures lists the first failure, and as many more as fit in three quarters of a run_wait answer.
// The last quarter is for the rest of the verdict.
func failures(nodes []api.Node) []api.Failure {
	var list []api.Failure
	room := api.MaxAttentionBytes * 3 / 4
	for _, n := range nodes {
		if n.Failure == nil {
			continue
		}
		encoded, _ := json.Marshal(n.Failure) // it was decoded from JSON
		room -= len(encoded)
		if room < 0 && list != nil {
			break
		}
		list = append(list, *n.Failure)
	}
	return list
}

func firstFew[T any](list []T) []T { return list[:min(len(list), maxListed)] }

func stalled(nodes []api.Node) []api.StalledNode {
	var list []api.StalledNode
	for _, n := range nodes {
		if node, ok := n.Stalled(n.ID); ok {
			list = append(list, node)
		}
	}
	return list
}

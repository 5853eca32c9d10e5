package run

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// Event is one line of a journal. Beside Seq and At, exactly one field is set.
type Event struct {
	// Seq counts from 1, with no gaps.
	Seq int64 `json:"seq"`
	At  int64 `json:"at"`

	Lane     *api.Lane `json:"lane,omitzero"`
	Graph    *Graph    `json:"graph,omitzero"`
	Started  *Started  `json:"started,omitzero"`
	Stalled  *Stalled  `json:"stalled,omitzero"`
	Finished *Finished `json:"finished,omitzero"`
	Retry    *Retry    `json:"retry,omitzero"`
	Cancel   *Cancel   `json:"cancel,omitzero"`
	Debt     *Debt     `json:"debt,omitzero"`
	Changes  *Changes  `json:"changes,omitzero"`
	Settled  bool      `json:"settled,omitzero"`
	Lost     *Lost     `json:"lost,omitzero"`
}

// Graph adds the nodes that a platform's lane resolved.
type Graph struct {
	Platform string     `json:"platform"`
	Nodes    []NodeSpec `json:"nodes"`
	// Pipeline holds the order that a retry must respect. An imported run has none.
	Pipeline *pipeline.Graph `json:"pipeline,omitzero"`
}

// NodeSpec is a node's place in the graph.
type NodeSpec struct {
	ID    string       `json:"id"`
	Kind  api.NodeKind `json:"kind"`
	Needs []string     `json:"needs,omitempty"`
	Shard *api.Shard   `json:"shard,omitzero"`
}

// Started begins a node's latest attempt.
type Started struct {
	Node    string `json:"node"`
	Host    string `json:"host,omitzero"`
	ReadyAt int64  `json:"readyAt,omitzero"`

	WaitedFor api.WaitedFor `json:"waitedFor,omitzero"`
	UsualMs   int64         `json:"usualMs,omitzero"`
}

// Stalled replaces the signs that a running attempt hangs.
type Stalled struct {
	Node string `json:"node"`
	api.Stall
}

// Finished ends a node's latest attempt, whose log is already sealed.
type Finished struct {
	Node        string     `json:"node"`
	Status      api.Status `json:"status"`
	ExitCode    *int       `json:"exitCode,omitzero"`
	Signal      string     `json:"signal,omitzero"`
	TimedOut    bool       `json:"timedOut,omitzero"`
	LogBytes    int64      `json:"logBytes,omitzero"`
	LogComplete bool       `json:"logComplete,omitzero"`
	api.Reuse
	api.ArtifactCounts
	// Diagnosis makes a red attempt a failure to report. A sharded recipe has
	// none when one of its shards already says why.
	Diagnosis *diagnose.Diagnosis `json:"diagnosis,omitzero"`
}

// Retry gives finished nodes a new, pending attempt.
type Retry struct {
	// RequestID is empty when the coordinator moved a lane by itself.
	RequestID  string            `json:"requestId,omitzero"`
	Roots      []string          `json:"roots"`
	Dependants []string          `json:"dependants,omitempty"`
	Attempts   []api.NodeAttempt `json:"attempts"`
}

// Cancel records a cancellation. The nodes that it ends follow as Finished.
type Cancel struct {
	RequestID string     `json:"requestId,omitzero"`
	Effective api.Effect `json:"effective"`
	Detail    string     `json:"detail"`
}

// Superseding, and then a run's id, is the request id of the cancellation that made room for that run.
const Superseding = "superseded-by-"

// Debt replaces the list of statuses that the run owes GitHub.
type Debt struct {
	Owed []api.Debt `json:"owed"`
}

// Lost is written by whoever finds the run's lock free before it has settled.
// Every unfinished node becomes lost.
type Lost struct {
	// LogBytes has the size of each log that was still open, by node.
	LogBytes map[string]int64 `json:"logBytes,omitempty"`
}

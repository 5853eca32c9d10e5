// Package legacy reads and writes the files that the TypeScript Odu keeps in a
// checkout's .ci folder, which its users' scripts read.
package legacy

import (
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
)

// Record is one run in .ci/<sha7>/runs/<seq>.json.
type Record struct {
	Version    int         `json:"version"`
	Repo       *string     `json:"repo"`
	SHA        string      `json:"sha"`
	Seq        int         `json:"seq"`
	Dirty      bool        `json:"dirty"`
	Pipeline   string      `json:"pipeline"`
	Outcome    api.Outcome `json:"outcome"`
	StartedAt  Millis      `json:"startedAt"`
	FinishedAt Millis      `json:"finishedAt"`
	Lanes      []Lane      `json:"lanes"`
	Nodes      []Node      `json:"nodes"`
	Unposted   []api.Debt  `json:"unposted,omitempty"`

	// Only our own records have these.
	RunID     string `json:"runId,omitzero"`
	FullScope *bool  `json:"fullScope,omitzero"`
}

// Lane says where a platform ran.
type Lane struct {
	Platform string `json:"platform"`
	Host     string `json:"host"`
}

// Node is a node's last result. An interrupted run's may be pending or running.
type Node struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Status     api.Status `json:"status"`
	ExitCode   *int       `json:"exitCode"`
	DurationMs *Millis    `json:"durationMs"`
}

// Millis is a time or a duration in milliseconds.
type Millis int64

// UnmarshalJSON takes fractions too: JavaScript has one kind of number.
func (m *Millis) UnmarshalJSON(data []byte) error {
	var f float64
	err := json.Unmarshal(data, &f)
	*m = Millis(math.Round(f))
	return err
}

// New makes the record of a run that has ended. A record speaks for the
// checkout, so for a relaunched retry, nodes must be each node's latest result
// along the chain, and the outcome is the combined one.
func New(run api.Row, nodes []api.Node, debt []api.Debt) Record {
	r := Record{
		Version: 1, SHA: run.SHA, Seq: run.Seq, Dirty: run.Dirty, Pipeline: run.Pipeline,
		Outcome: api.OutcomeIncomplete, StartedAt: Millis(run.CreatedAt), FinishedAt: Millis(run.CreatedAt),
		Unposted: debt, RunID: run.RunID, FullScope: &run.FullScope,
	}
	if strings.Contains(run.Repo, "/") {
		r.Repo = &run.Repo
	}
	if run.FinishedAt != nil {
		r.FinishedAt = Millis(*run.FinishedAt)
	}
	switch {
	case run.Combined != nil:
		r.FullScope = &run.Combined.FullScope
		if run.Combined.Outcome != "" {
			r.Outcome = run.Combined.Outcome
		}
	case run.Outcome != nil:
		r.Outcome = *run.Outcome
	}
	for _, n := range nodes {
		name, platform := api.SplitNodeID(n.ID)
		r.Nodes = append(r.Nodes, Node{n.ID, name, oldStatus(n), n.ExitCode, (*Millis)(n.DurationMs)})
		if lane := (Lane{platform, n.Host}); n.Kind == api.SetupNode && n.Host != "" && !slices.Contains(r.Lanes, lane) {
			r.Lanes = append(r.Lanes, lane)
		}
	}
	return r
}

// oldStatus leaves a lost node as it was last seen, as the TypeScript Odu does:
// its readers drop a record with a status that they do not know.
func oldStatus(n api.Node) api.Status {
	switch {
	case n.Status != api.Lost:
		return n.Status
	case n.StartedAt != nil:
		return api.Running
	}
	return api.Pending
}

// valid reports whether r is a run's record, and not a reservation or damaged.
func (r Record) valid() bool {
	if r.Version != 1 || r.Seq < 1 || len(r.SHA) < 40 || strings.Trim(r.SHA, "0123456789abcdef") != "" ||
		!slices.Contains(r.Outcome.Enum(), string(r.Outcome)) {
		return false
	}
	return !slices.ContainsFunc(r.Nodes, func(n Node) bool {
		name, platform := api.SplitNodeID(n.ID)
		return name == "" || platform == "" || !slices.Contains(n.Status.Enum(), string(n.Status))
	})
}

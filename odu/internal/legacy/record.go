// Package legacy reads and writes the files that the TypeScript Odu keeps in a
// checkout's .ci folder, which its users' scripts read.
package legacy

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// New makes the record of a run that has ended. A record speaks for the
// checkout, so for a relaunched retry, nodes must be each node's latest result
// along the chain, and the outcome is the combined one.
func New(run api.Row, nodes []api.Node, debt []api.Debt) api.Record {
	r := api.Record{
		Version: 1, SHA: run.SHA, Seq: run.Seq, Dirty: run.Dirty, Pipeline: run.Pipeline,
		Outcome: api.OutcomeIncomplete, StartedAt: api.Millis(run.CreatedAt), FinishedAt: api.Millis(run.CreatedAt),
		Unposted: debt, RunID: run.RunID, FullScope: &run.FullScope,
	}
	if strings.Contains(run.Repo, "/") {
		r.Repo = &run.Repo
	}
	if run.FinishedAt != nil {
		r.FinishedAt = api.Millis(*run.FinishedAt)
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
		r.Nodes = append(r.Nodes, api.RecordNode{ID: n.ID, Name: name, Status: oldStatus(n), ExitCode: n.ExitCode, DurationMs: (*api.Millis)(n.DurationMs)})
		if lane := (api.RecordLane{Platform: platform, Host: n.Host}); n.Kind == api.SetupNode && n.Host != "" && !slices.Contains(r.Lanes, lane) {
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
func valid(r api.Record) bool {
	if r.Version != 1 || r.Seq < 1 || len(r.SHA) < 40 || strings.Trim(r.SHA, "0123456789abcdef") != "" ||
		!slices.Contains(r.Outcome.Enum(), string(r.Outcome)) {
		return false
	}
	return !slices.ContainsFunc(r.Nodes, func(n api.RecordNode) bool {
		name, platform := api.SplitNodeID(n.ID)
		return name == "" || platform == "" || !slices.Contains(n.Status.Enum(), string(n.Status))
	})
}

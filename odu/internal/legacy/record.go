// Package legacy holds the shapes of the TypeScript Odu, which its users' scripts and
// agents read: its JSON here, its MCP tools in package tools, and its files in package
// cifolder. Only the faces and the program's main package import these three.
package legacy

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// NewRecord makes the record of a run that has ended. A record speaks for the
// checkout, so for a relaunched retry, nodes must be each node's latest result
// along the chain, and the outcome is the combined one.
func NewRecord(run api.Row, nodes []api.Node, debt []api.Debt) api.Record {
	record := api.Record{
		Version: 1, SHA: run.SHA, Seq: run.Seq, Dirty: run.Dirty, Pipeline: run.Pipeline,
		Outcome: api.OutcomeIncomplete, StartedAt: api.Millis(run.CreatedAt), FinishedAt: api.Millis(run.CreatedAt),
		Unposted: debt, RunID: run.RunID, Folder: run.Folder, FullScope: &run.FullScope,
	}
	if strings.Contains(run.Repo, "/") {
		record.Repo = &run.Repo
	}
	if run.FinishedAt != nil {
		record.FinishedAt = api.Millis(*run.FinishedAt)
	}
	switch {
	case run.Combined != nil:
		record.FullScope = &run.Combined.FullScope
		if run.Combined.Outcome != "" {
			record.Outcome = run.Combined.Outcome
		}
	case run.Outcome != nil:
		record.Outcome = *run.Outcome
	}
	for _, n := range nodes {
		name, platform := api.SplitNodeID(n.ID)
		record.Nodes = append(record.Nodes, api.RecordNode{
			ID: n.ID, Name: name, Status: oldStatus(n), ExitCode: n.ExitCode, DurationMs: (*api.Millis)(n.DurationMs),
		})
		lane := api.RecordLane{Platform: platform, Host: n.Host}
		if n.Kind == api.SetupNode && n.Host != "" && !slices.Contains(record.Lanes, lane) {
			record.Lanes = append(record.Lanes, lane)
		}
	}
	return record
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

package history

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// maxListed caps the lists of names in a row or an attention.
const maxListed = 20

// namedChanges is how many changed files a row names.
const namedChanges = 3

// Row is the run as the board shows it.
func (s *State) Row() api.Row {
	m := s.Manifest
	flaky := s.flaky()
	row := api.Row{
		RunID: m.ID, Repo: m.Repo, RepoRoot: m.RepoRoot, Folder: m.Folder, Dir: m.Dir,
		Branch: m.Branch, Ref: m.Ref, Subject: m.Subject,
		SHA: m.SHA, ContentSHA: m.ContentSHA, Dirty: m.Dirty, Mode: m.Mode, Seq: m.Seq,
		Pipeline: m.Scope.Root, CreatedAt: m.CreatedAt, State: s.state(), Stale: s.Stale && !s.Final(),
		Flaky: flaky[:min(len(flaky), maxListed)], Counts: s.counts, Savings: s.savings,
		Scope: m.Scope, FullScope: m.FullScope, Options: m.Options, Combined: s.combined(),
		ReportingDebt: len(s.Debt), HostsSource: m.HostsSource, Damage: s.Damage, Cursor: run.Cursor(m.ID, s.Seq),
	}
	row.SupersededBy = s.supersededBy
	row.Products = api.Products{ArtifactCounts: s.artifacts, Changes: run.SumChanges(s.Changes, namedChanges)}
	if s.Final() {
		outcome := s.outcome()
		row.Settled, row.Passed, row.Outcome = row.State == api.StateSettled, outcome == api.OutcomePassed, &outcome
		row.FinishedAt = new(max(s.finishedAt, m.CreatedAt))
	}
	if l := m.Lineage; l != nil {
		row.ParentRunID, row.OriginRunID = &l.Parent, l.Origin
	}
	for _, e := range slices.Backward(s.notable) {
		if s.unresolved(e) != nil {
			row.UnresolvedFailures++
			row.FirstFailure = e.Node
		}
	}
	for _, lane := range s.Lanes {
		row.QueuePosition = max(row.QueuePosition, lane.Position)
	}
	return row
}

func (s *State) state() api.RunState {
	switch {
	case s.Lost || s.Damage != "":
		return api.StateOwnerLost
	case s.Settled:
		return api.StateSettled
	case len(s.graphs) > 0:
		return api.StateRunning
	case len(s.Lanes) > 0 && !slices.ContainsFunc(s.Lanes, hasSlot):
		return api.StateQueued
	default:
		return api.StateProvisioning
	}
}

func hasSlot(l api.Lane) bool { return l.Phase != api.LaneQueued }

// Snapshot is the first frame of the nodes stream.
func (s *State) Snapshot() api.NodesFrame {
	frame := s.Delta(-1)
	frame.Kind = api.Snapshot
	if l := s.Manifest.Lineage; l != nil {
		frame.Inherited = l.Results.Nodes
	}
	return frame
}

// Delta is the frame for a reader who has seen the events up to seq.
func (s *State) Delta(seq int64) api.NodesFrame {
	row := s.Row()
	return api.NodesFrame{Kind: api.Delta, State: row.State, Done: s.Final(),
		Nodes: s.changedSince(seq), Lanes: s.Lanes, Run: row, Debt: s.Debt}
}

func (s *State) changedSince(seq int64) []api.Node {
	var nodes []api.Node
	for _, n := range s.Nodes {
		if n.changed > seq {
			nodes = append(nodes, api.Node{ID: n.ID, Kind: n.Kind, Needs: n.Needs, Shard: n.Shard,
				Attempt: *n.Latest(), Attempts: slices.Clone(n.Attempts), Failure: n.failure(),
				EarlierFailures: slices.Clone(n.earlierFailures)})
		}
	}
	return nodes
}

// maxEarlierFailures keeps a node that is retried again and again from swelling every frame.
const maxEarlierFailures = 10

// retireFailure makes way for a new attempt.
func (n *Node) retireFailure() {
	if f := n.failure(); f != nil {
		kept := n.earlierFailures[max(0, len(n.earlierFailures)+1-maxEarlierFailures):]
		n.earlierFailures = append(kept, *f)
	}
	n.diagnosis = nil
}

func (n *Node) failure() *api.Failure {
	if n.diagnosis == nil {
		return nil
	}
	d, a := n.diagnosis, n.Latest()
	_, platform := api.SplitNodeID(n.ID)
	f := &api.Failure{
		Node: n.ID, Attempt: a.Attempt, Status: a.Status, ExitCode: a.ExitCode, TimedOut: a.TimedOut,
		Platform: platform, Host: a.Host, LogKey: a.LogKey, LogComplete: a.LogComplete, LogBytes: a.LogBytes,
		Excerpt: d.Excerpt, ExcerptSource: d.Source, ExcerptTruncated: d.Truncated, ExcerptLine: d.Line,
		Tests: d.Tests, TestsTotal: max(d.TestsTotal, len(d.Tests)), Snippet: d.Snippet, Hint: d.Hint,
	}
	if a.Signal != "" {
		f.Signal = new(a.Signal)
	}
	return f
}

package history

import (
	"maps"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// outcome is the verdict so far. Only Settled makes it final.
func (s *State) outcome() api.Outcome {
	return verdict(s.counts, s.Settled && s.Damage == "" && s.whole())
}

func verdict(c api.Counts, whole bool) api.Outcome {
	switch {
	case c.Red() > 0:
		return api.OutcomeFailed
	case whole && c.AllPassed():
		return api.OutcomePassed
	default:
		return api.OutcomeIncomplete
	}
}

// whole reports whether the nodes are all that the run was asked for, and
// something: a journal that lacks a lane's graph has only green nodes too.
func (s *State) whole() bool {
	for _, lane := range s.Manifest.Lanes {
		if _, resolved := s.graphs[lane.Platform]; !resolved {
			return false
		}
	}
	return slices.ContainsFunc(s.Nodes, func(n *Node) bool { return n.Kind == api.RecipeNode })
}

// CutShort reports whether any of the run was cancelled or lost.
func (s *State) CutShort() bool {
	cancelled := slices.ContainsFunc(s.notable, func(e api.Event) bool { return e.Kind == api.EventCancel })
	return cancelled || s.Lost || s.Damage != "" || s.Manifest.LaunchError != ""
}

// Own is this run's results alone.
func (s *State) Own() run.Results {
	failed := s.everFailed(func(*Node) bool { return true })
	return run.Results{Nodes: s.changedSince(-1), Graphs: maps.Clone(s.graphs), Failed: failed}
}

// Results has each node's latest result: this run's, else the earlier runs'.
func (s *State) Results() run.Results {
	if l := s.Manifest.Lineage; l != nil {
		return l.Results.Then(s.Own())
	}
	return s.Own()
}

func (s *State) combined() *api.Combined {
	l := s.Manifest.Lineage
	if l == nil {
		return nil
	}
	c := &api.Combined{FullScope: l.FullScope, Counts: s.counts}
	for _, n := range l.Results.Nodes {
		if s.byID[n.ID] == nil {
			c.Counts.Add(n.Status, 1)
		}
	}
	if s.Final() {
		c.Outcome = verdict(c.Counts, s.outcome() == api.OutcomePassed)
		c.Passed = c.Outcome == api.OutcomePassed
	}
	return c
}

// everFailed names the nodes that have failed here or in the earlier runs, and
// that wanted accepts. It gets nil for a node that only the earlier runs have.
func (s *State) everFailed(wanted func(*Node) bool) []string {
	var failed []string
	if l := s.Manifest.Lineage; l != nil {
		failed = slices.DeleteFunc(slices.Clone(l.Results.Failed), func(id string) bool { return !wanted(s.byID[id]) })
	}
	for _, n := range s.Nodes {
		if wanted(n) && slices.ContainsFunc(n.Attempts, func(a api.Attempt) bool { return a.Status == api.Failed }) {
			failed = append(failed, n.ID)
		}
	}
	slices.Sort(failed)
	return slices.Compact(failed)
}

// flaky names the nodes that failed and then passed. A run in the checkout
// itself has none: its content may have been edited between attempts.
func (s *State) flaky() []string {
	if s.Manifest.Mode == api.InPlace {
		return nil
	}
	return s.everFailed(func(n *Node) bool { return n != nil && n.Latest().Status.Passed() })
}

// unresolved is the node of a failure event, while that attempt is its latest.
func (s *State) unresolved(e api.Event) *Node {
	if n := s.byID[e.Node]; e.Kind == api.EventFailure && len(n.Attempts) == e.Attempt {
		return n
	}
	return nil
}

// Package retry decides which nodes a retry or a cancel covers. It is pure, and serves both
// the coordinator of a live run and the service that relaunches a finished one.
package retry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// Match gives the ids of the nodes that a selector names: a node id, a recipe
// on one platform or on all, or @platform.
func Match(results run.Results, text string) ([]string, error) {
	ids := api.NodeIDs(results.Nodes)
	name, platform := api.SplitNodeID(text)
	if len(ids) == 0 || platform != "" && len(selector.Closest("@"+platform, ids)) == 0 {
		return nil, api.Refuse(api.BadInput, "the run has no lane for %.80q; name one of its platforms", platform)
	}
	// The graphs also know the recipes that are no nodes, so they decide what a recipe's name means.
	found, ambiguous := selector.Find(text, ids)
	var named []string
	for _, i := range found {
		if name == "" || ids[i] == text || results.Nodes[i].Kind != api.RecipeNode {
			named = append(named, ids[i])
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	var refusal error = api.Refuse(api.BadInput,
		"the run has no node %.120q, or none yet; see its nodes for their ids", text)
	for _, p := range slices.Sorted(maps.Keys(results.Graphs)) {
		if graph := results.Graphs[p]; graph != nil && (platform == "" || platform == p) {
			tasks, err := graph.Match(name)
			for _, task := range tasks {
				named = append(named, api.NodeID(task, p))
			}
			refusal = cmp.Or(err, refusal)
		}
	}
	if len(named) == 0 {
		return nil, cmp.Or(ambiguous, refusal)
	}
	return named, nil
}

// CheckAttempt refuses a request that was meant for an attempt which is no longer its node's latest.
func CheckAttempt(results run.Results, runID string, expect *api.NodeAttempt) error {
	if expect == nil {
		return nil
	}
	ids, err := Match(results, expect.Node)
	if err != nil {
		return err
	}
	for _, n := range results.Nodes {
		if n.Attempt.Attempt != expect.Attempt && slices.Contains(ids, n.ID) {
			return api.Refuse(api.StaleAttempt, "%s is at attempt %d, not %d; read the run before you act on it",
				n.ID, n.Attempt.Attempt, expect.Attempt).Suggest("odu", "surface", "run_read", "--run-id", runID)
		}
	}
	return nil
}

// Wanted gives the nodes that a request asks to run again, before any closure.
func Wanted(results run.Results, in api.RetryInput) ([]string, error) {
	if err := CheckAttempt(results, in.RunID, in.ExpectAttempt); err != nil {
		return nil, err
	}
	selectors := in.Selectors
	if in.Selector != "" {
		selectors = append(slices.Clip(selectors), in.Selector)
	}
	selected := map[string]bool{}
	for _, selector := range selectors {
		ids, err := Match(results, selector)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			selected[id] = true
		}
	}
	var wanted []string
	for _, n := range results.Nodes {
		switch {
		case len(selectors) == 0 && !unpassed(n):
		case len(selectors) > 0 && !selected[n.ID] && (n.Kind != api.ShardNode || !selected[n.Shard.Of]):
		case n.Kind == api.SetupNode && !unpassed(n):
			// A lane is set up again only if its nodes need that.
		default:
			wanted = append(wanted, n.ID)
		}
	}
	if len(wanted) == 0 {
		return nil, api.Refuse(api.BadInput, "there is nothing to retry: "+
			"no recipe that was asked for has finished without passing; name the recipes to run again")
	}
	return wanted, nil
}

// WantedOfEnded is Wanted for a run that has ended. One that was lost after its
// last node has no verdict, and by default runs all that it ran, to get one.
func WantedOfEnded(row api.Row, results run.Results, in api.RetryInput) ([]string, error) {
	namesNothing := in.Selector == "" && len(in.Selectors) == 0
	if row.State == api.StateOwnerLost && row.Counts.OK == row.Counts.Total && namesNothing {
		in.Selectors = row.Scope.Selectors
		if len(in.Selectors) == 0 {
			for _, platform := range row.Scope.Platforms {
				in.Selectors = append(in.Selectors, "@"+platform)
			}
		}
	}
	return Wanted(results, in)
}

func unpassed(n api.Node) bool { return n.Status.Done() && !n.Status.Passed() }

// Cancels gives the unfinished nodes that a cancellation covers. A sharded
// recipe takes its shards with it.
func Cancels(results run.Results, scope api.CancelScope) ([]string, error) {
	var named []string
	var err error
	switch scope.Kind {
	case api.CancelRun: // it covers every node
	case api.CancelNode:
		named, err = Match(results, scope.Node)
	case api.CancelLane:
		named, err = Match(results, "@"+scope.Platform)
	}
	selected := map[string]bool{}
	for _, id := range named {
		selected[id] = true
	}
	var ids []string
	for _, n := range results.Nodes {
		covered := scope.Kind == api.CancelRun || selected[n.ID] || (n.Shard != nil && selected[n.Shard.Of])
		if covered && !n.Status.Done() {
			ids = append(ids, n.ID)
		}
	}
	return ids, err
}

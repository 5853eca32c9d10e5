// Package retry decides which nodes a retry or a cancel covers. It is pure, and serves both
// the coordinator of a live run and the service that relaunches a finished one.
package retry

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Match gives the ids of the nodes that a selector names: a node id, a recipe
// on one platform or on all, or @platform.
func Match(nodes []api.Node, selector string) ([]string, error) {
	name, platform := api.SplitNodeID(selector)
	var exact, onPlatform []string
	var recipes pipeline.Graph
	platforms := map[string][]string{} // by recipe name
	for _, n := range nodes {
		nodeName, nodePlatform := api.SplitNodeID(n.ID)
		if platform != "" && platform != nodePlatform {
			continue
		}
		onPlatform = append(onPlatform, n.ID)
		if n.Kind != api.RecipeNode {
			if nodeName == name {
				exact = append(exact, n.ID)
			}
			continue
		}
		if platforms[nodeName] == nil {
			recipe, _, _ := strings.Cut(nodeName, "(")
			recipes.Tasks = append(recipes.Tasks, pipeline.Task{ID: nodeName, Recipe: recipe})
		}
		platforms[nodeName] = append(platforms[nodeName], nodePlatform)
	}
	switch {
	case len(onPlatform) == 0:
		return nil, api.Refuse(api.BadInput, "the run has no lane for %.80q; name one of its platforms", platform)
	case name == "" && platform != "":
		return onPlatform, nil
	case len(exact) > 0:
		return exact, nil
	}
	names, err := recipes.Match(name)
	var ids []string
	for _, name := range names {
		for _, platform := range platforms[name] {
			ids = append(ids, api.NodeID(name, platform))
		}
	}
	return ids, err
}

// Wanted gives the nodes that a request asks to run again, before any closure.
func Wanted(nodes []api.Node, in api.RetryInput) ([]string, error) {
	if expect := in.ExpectAttempt; expect != nil {
		ids, err := Match(nodes, expect.Node)
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			if n.Attempt.Attempt != expect.Attempt && slices.Contains(ids, n.ID) {
				return nil, api.Refuse(api.StaleAttempt, "%s is at attempt %d, not %d; read the run before you retry it", n.ID, n.Attempt.Attempt, expect.Attempt).
					Suggest("odu", "surface", "run_read", "--run-id", in.RunID)
			}
		}
	}
	selectors := in.Selectors
	if in.Selector != "" {
		selectors = append(slices.Clip(selectors), in.Selector)
	}
	selected := map[string]bool{}
	for _, selector := range selectors {
		ids, err := Match(nodes, selector)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			selected[id] = true
		}
	}
	var wanted []string
	for _, n := range nodes {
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
		return nil, api.Refuse(api.BadInput, "there is nothing to retry: no recipe that was asked for has finished without passing; name the recipes to run again")
	}
	return wanted, nil
}

func unpassed(n api.Node) bool { return n.Status.Done() && n.Status != api.OK }

// Cancels gives the unfinished nodes that a cancellation covers. A sharded
// recipe takes its shards with it.
func Cancels(nodes []api.Node, scope api.CancelScope) ([]string, error) {
	var named []string
	var err error
	switch scope.Kind {
	case api.CancelNode:
		named, err = Match(nodes, scope.Node)
	case api.CancelLane:
		named, err = Match(nodes, "@"+scope.Platform)
	}
	selected := map[string]bool{}
	for _, id := range named {
		selected[id] = true
	}
	var ids []string
	for _, n := range nodes {
		if !n.Status.Done() && (scope.Kind == api.CancelRun || selected[n.ID] || (n.Shard != nil && selected[n.Shard.Of])) {
			ids = append(ids, n.ID)
		}
	}
	return ids, err
}

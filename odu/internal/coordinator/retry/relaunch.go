package retry

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// Relaunch is the manifest of a run that tests the wanted nodes and their closure
// again, on the content and hosts of parent. The caller gives it an identity.
func Relaunch(parent *run.Manifest, results run.Results, wanted []string) *run.Manifest {
	lineage := &run.Lineage{Origin: parent.ID, FullScope: parent.FullScope, Lanes: parent.Lanes}
	if earlier := parent.Lineage; earlier != nil {
		*lineage = *earlier
	}
	closure := Close(results, wanted)
	// What only prepared a shard's lane may not exist next time, and its recipe's result already counts it.
	results.Nodes = slices.DeleteFunc(slices.Clone(results.Nodes), preparesShard)
	in := set(closure.All())
	closure = split(results.Nodes, in, set(closure.Dependants))
	lineage.Parent, lineage.Results = parent.ID, results
	lineage.Roots, lineage.Dependants = closure.Roots, closure.Dependants

	child := *parent
	child.Lineage, child.Lanes, child.FullScope, child.LaunchError = lineage, nil, false, ""
	child.Options.NoWait = false
	child.Scope.Selectors, child.Scope.Platforms = nil, nil
	for _, first := range lineage.Lanes {
		lane, selectors := replayLane(first, results.Nodes, in)
		if len(selectors) > 0 {
			child.Lanes = append(child.Lanes, lane)
			child.Scope.Platforms = append(child.Scope.Platforms, lane.Platform)
			child.Scope.Selectors = append(child.Scope.Selectors, selectors...)
		}
	}
	// Arguments go with the recipe that was named, which a node's id is not.
	if len(parent.Scope.Args) > 0 {
		child.Scope.Selectors = parent.Scope.Selectors
	}
	return &child
}

// replayLane narrows the first run's lane to the nodes that are in.
func replayLane(first run.LanePlan, nodes []api.Node, in map[string]bool) (run.LanePlan, []string) {
	lane := run.LanePlan{Platform: first.Platform, Selectors: first.Selectors, Partitions: map[string]run.Partition{}}
	var selectors []string
	for _, n := range nodes {
		name, platform := api.SplitNodeID(n.ID)
		if platform != lane.Platform {
			continue
		}
		if n.Kind == api.ShardNode {
			task, _ := api.SplitNodeID(n.Shard.Of)
			partition := lane.Partitions[task]
			partition.Total = n.Shard.Total
			if in[n.ID] {
				partition.Only = append(partition.Only, n.Shard.Index)
			}
			lane.Partitions[task] = partition
		} else if n.Kind == api.RecipeNode && in[n.ID] {
			lane.Replay = append(lane.Replay, name)
		}
		if in[n.ID] && n.Kind != api.SetupNode {
			selectors = append(selectors, n.ID)
		}
	}
	// A lane that was never set up has no nodes to name.
	if len(lane.Replay) == 0 && in[run.SetupID(lane.Platform)] {
		for _, selector := range lane.Selectors {
			name, _ := api.SplitNodeID(selector)
			selectors = append(selectors, api.NodeID(name, lane.Platform))
		}
		if len(selectors) == 0 {
			selectors = []string{"@" + lane.Platform}
		}
	}
	return lane, selectors
}

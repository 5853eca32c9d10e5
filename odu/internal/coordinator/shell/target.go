package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// target is a node, and where it ran.
type target struct {
	job worker.Job
	// before is the tasks whose outputs the node may need, in their order.
	before []pipeline.Task
	lane   run.LanePlan
	host   hosts.Host
	// label is that of the workspace that it ran in, and workspace its path.
	label, workspace string
}

func findTarget(state *history.State, plan coordinator.Plan, id string) (target, error) {
	n := state.Node(id)
	if n == nil {
		return target{}, api.Refuse(api.BadInput, "run %s has no node %.120q", state.Manifest.ID, id)
	}
	_, platform := api.SplitNodeID(id)
	graph := state.Own().Graphs[platform]
	if n.Kind == api.SetupNode || graph == nil {
		return target{}, api.Refuse(api.BadInput, "%s runs no recipe, so it has no place to open a shell in", id).
			Suggest("odu", "logs", "--run", state.Manifest.ID, id)
	}
	t := target{job: worker.Job{Node: id, Attempt: n.Latest().Attempt}}
	if n.Kind == api.ShardNode {
		t.job.ShardIndex, t.job.ShardTotal = n.Shard.Index, n.Shard.Total
	}
	task := taskOf(n)
	tasks := graph.Replay([]string{task}).Tasks
	i := slices.IndexFunc(tasks, func(other pipeline.Task) bool { return other.ID == task })
	if i < 0 {
		return target{}, fmt.Errorf("the run's graph has no recipe %s", task)
	}
	t.job.Task, t.before = tasks[i], tasks[:i]

	for _, lane := range state.Manifest.Lanes {
		if lane.Platform == platform {
			t.lane = lane
		}
	}
	setup, attempt := setupOf(state, n, platform)
	t.label = coordinator.WorkspaceLabel(state.Manifest.ID, setup, attempt.Attempt)
	for _, lane := range state.Lanes {
		if lane.Setup == setup {
			t.workspace = lane.Workspace
		}
	}
	hostName := cmp.Or(n.Latest().Host, attempt.Host)
	pool := plan.Pools[platform]
	i = slices.IndexFunc(pool, func(host hosts.Host) bool { return host.Name == hostName })
	if i < 0 {
		return target{}, api.Refuse(api.BadInput, "%s was never given a host; run it first", id)
	}
	t.host = pool[i]
	return t, nil
}

// shardPrefix starts the names of the nodes on a shard's own lane.
func shardPrefix(shard *api.Shard) string {
	recipe, _ := api.SplitNodeID(shard.Of)
	return run.ShardName(recipe, shard.Index, shard.Total) + "::"
}

func taskOf(n *history.Node) string {
	name, _ := api.SplitNodeID(n.ID)
	if n.Kind == api.ShardNode {
		name, _ = api.SplitNodeID(n.Shard.Of)
	}
	if n.Kind == api.SupportNode {
		name = strings.TrimPrefix(name, shardPrefix(n.Shard))
	}
	return name
}

// setupOf finds the setup node, and its attempt, that made the workspace of a node's latest attempt.
func setupOf(state *history.State, n *history.Node, platform string) (id string, attempt api.Attempt) {
	setup := state.Node(run.SetupID(platform))
	if n.Shard != nil {
		// A shard that found no slot of its own has run on the main lane.
		own := state.Node(api.NodeID(shardPrefix(n.Shard)+api.SetupName, platform))
		if own != nil && own.Latest().Host != "" {
			setup = own
		}
	}
	started := n.Latest().StartedAt
	for _, candidate := range setup.Attempts {
		if candidate.StartedAt != nil && (started == nil || *candidate.StartedAt <= *started) {
			attempt = candidate
		}
	}
	return setup.ID, attempt
}

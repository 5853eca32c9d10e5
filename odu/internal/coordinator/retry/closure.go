package retry

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// Closure is what a retry resets, in the run's order.
type Closure struct {
	// Roots wait for nothing else in the closure.
	Roots      []string
	Dependants []string
}

// All lists the roots, then the dependants.
func (c Closure) All() []string { return slices.Concat(c.Roots, c.Dependants) }

// preparesShard reports whether a node only prepares a shard's own lane.
func preparesShard(n api.Node) bool { return n.Shard != nil && n.Kind != api.ShardNode }

func set(ids []string) map[string]bool {
	s := make(map[string]bool, len(ids))
	for _, id := range ids {
		s[id] = true
	}
	return s
}

// Close adds to the wanted nodes whatever kept them from running, and every
// node that waits for them and is not held back by another failure.
func Close(results run.Results, wanted []string) Closure {
	in, dependants := set(wanted), map[string]bool{}
	for platform, graph := range results.Graphs {
		l := lane{graph: graph, platform: platform, in: in}
		for _, n := range results.Nodes {
			if _, p := api.SplitNodeID(n.ID); p == platform {
				l.nodes = append(l.nodes, n)
			}
		}
		l.addCauses()
		l.addShards()
		for _, id := range l.dependants() {
			in[id], dependants[id] = true, true
		}
		l.addShards()
	}
	return split(results.Nodes, in, dependants)
}

// split tells the roots among the nodes that are in from their dependants.
func split(nodes []api.Node, in, dependants map[string]bool) (c Closure) {
	for _, n := range nodes {
		switch {
		case !in[n.ID]:
		case dependants[n.ID] || slices.ContainsFunc(n.Needs, func(need string) bool { return in[need] }):
			c.Dependants = append(c.Dependants, n.ID)
		default:
			c.Roots = append(c.Roots, n.ID)
		}
	}
	return c
}

// lane is one platform's part of a closure in the making.
type lane struct {
	graph    *pipeline.Graph
	platform string
	nodes    []api.Node
	in       map[string]bool
}

// tasks names the recipes that pass keep, as the graph does.
func (l lane) tasks(keep func(api.Node) bool) (tasks []string) {
	for _, n := range l.nodes {
		if name, _ := api.SplitNodeID(n.ID); n.Kind == api.RecipeNode && keep(n) {
			tasks = append(tasks, name)
		}
	}
	return tasks
}

// addCauses adds what did not pass before a wanted node that never started,
// and all that did not pass after a wanted setup.
func (l lane) addCauses() {
	setup, before := l.in[run.SetupID(l.platform)], map[string]bool{}
	neverStarted := l.tasks(func(n api.Node) bool { return l.in[n.ID] && n.StartedAt == nil })
	for _, task := range l.graph.Replay(neverStarted).Tasks {
		before[api.NodeID(task.ID, l.platform)] = true
	}
	for _, n := range l.nodes {
		if unpassed(n) && (setup || before[n.ID]) {
			l.in[n.ID] = true
		}
	}
}

// addShards keeps each sharded recipe's nodes together. A shard brings its
// recipe, which counts the results again, and what failed on its lane. A recipe
// that comes without a shard brings them all.
func (l lane) addShards() {
	wanted, hasWanted := map[api.Shard]bool{}, map[string]bool{}
	for _, n := range l.nodes {
		if n.Shard != nil && l.in[n.ID] {
			wanted[*n.Shard] = true
			hasWanted[n.Shard.Of] = true
			l.in[n.Shard.Of] = true
		}
	}
	for _, n := range l.nodes {
		if n.Shard == nil || !l.in[n.Shard.Of] {
			continue
		}
		shardRuns := wanted[*n.Shard] || !hasWanted[n.Shard.Of]
		if shardRuns && (!preparesShard(n) || unpassed(n)) {
			l.in[n.ID] = true
		}
	}
}

// dependants names the recipes that wait for the closure, and that no other failure holds back.
func (l lane) dependants() (ids []string) {
	stillRed := map[string]bool{} // sharded recipes that will not pass this time either
	for _, n := range l.nodes {
		if n.Kind == api.ShardNode && unpassed(n) && !l.in[n.ID] {
			stillRed[n.Shard.Of] = true
		}
	}
	again := l.tasks(func(n api.Node) bool { return l.in[n.ID] && !stillRed[n.ID] })
	waiting := set(l.graph.Dependants(again, nil))
	stillFailed := l.tasks(func(n api.Node) bool {
		name, _ := api.SplitNodeID(n.ID)
		return unpassed(n) && n.StartedAt != nil && !waiting[name] && (!l.in[n.ID] || stillRed[n.ID])
	})
	held := set(l.graph.Dependants(stillFailed, nil))
	for _, task := range l.graph.Dependants(again, stillFailed) {
		if !held[task] {
			ids = append(ids, api.NodeID(task, l.platform))
		}
	}
	return ids
}

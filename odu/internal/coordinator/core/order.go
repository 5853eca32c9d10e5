package core

import (
	"cmp"
	"slices"
	"sort"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Past is what a pipeline's earlier runs say of a node.
type Past struct {
	UsualMs int64 // 0 if it has never passed
	Failed  bool  // at its last run
}

// rank orders the nodes that are ready. With no history all are equal, and keep the justfile's order.
type rank struct {
	// failed is set on a task that failed last time, and leadsToFailed also on all that it waits for.
	failed, leadsToFailed bool
	// aheadMs is the usual time of the longest path from the task's start to the end of the run.
	aheadMs int64
}

func (a rank) before(b rank) bool {
	switch {
	case a.failed != b.failed:
		return a.failed
	case a.leadsToFailed != b.leadsToFailed:
		return a.leadsToFailed
	default:
		return a.aheadMs > b.aheadMs
	}
}

// rankTasks ranks the tasks of a platform's graph. One that has never passed is taken to be of average length.
func (r *Run) rankTasks(graph *pipeline.Graph, platform string) map[string]rank {
	past := func(task pipeline.Task) Past { return r.Past[api.NodeID(task.ID, platform)] }
	var total, known int64
	for _, task := range graph.Tasks {
		if usual := past(task).UsualMs; usual > 0 {
			total += usual
			known++
		}
	}
	ranks := make(map[string]rank, len(graph.Tasks))
	// Backwards, each task comes after its dependants, which have left the best of their ranks in its entry.
	for _, task := range slices.Backward(graph.Tasks) {
		own := ranks[task.ID]
		own.failed = past(task).Failed
		own.leadsToFailed = own.leadsToFailed || own.failed
		own.aheadMs += cmp.Or(past(task).UsualMs, total/max(known, 1))
		ranks[task.ID] = own
		for _, id := range task.Needs {
			need := ranks[id]
			need.leadsToFailed = need.leadsToFailed || own.leadsToFailed
			need.aheadMs = max(need.aheadMs, own.aheadMs)
			ranks[id] = need
		}
	}
	return ranks
}

// insertByRank puts a node in a line, behind all that rank higher, or the same and were ready before it.
func insertByRank(line []*node, n *node) []*node {
	at := sort.Search(len(line), func(i int) bool {
		return n.rank().before(line[i].rank()) || n.rank() == line[i].rank() && n.arrival < line[i].arrival
	})
	return slices.Insert(line, at, n)
}

func (n *node) rank() rank { return n.lane.ranks[n.task.ID] }

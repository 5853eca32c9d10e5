package pipeline

// Replay is the graph that runs ids in a new workspace: they, their dependencies, and all that comes before them on
// the path that reaches them first.
func (g *Graph) Replay(ids []string) *Graph {
	run, _ := g.rehearse()
	r := replay{graph: g, kept: make([]int, len(g.Calls)), runs: make([]bool, len(g.Calls)), paths: map[edge]bool{}}
	for _, id := range ids {
		c, known := run.byID[id]
		if !known {
			continue
		}
		r.runs[c] = true
		r.keep(c, len(g.Calls[c].Before))
		for c != 0 && !r.paths[run.calls[c].via] {
			via := run.calls[c].via
			r.keepPath(via)
			c = via.call
		}
	}
	keepEdge := func(e edge) bool { return e.index < r.kept[e.call] || r.paths[e] }
	return g.part(Call{Before: []int{0}}, keepEdge, func(c int) bool { return r.runs[c] })
}

// replay collects the part of a graph that Replay gives.
type replay struct {
	graph *Graph
	kept  []int         // for each call, how many of its dependencies stay, from the first
	runs  []bool        // for each call, whether its task stays
	paths map[edge]bool // the edges from the root to the wanted tasks
}

// keep takes c's dependencies up to end, with all below them.
func (r *replay) keep(c, end int) {
	for r.kept[c] < end {
		child := r.graph.Calls[c].child(r.kept[c])
		r.kept[c]++
		r.runs[child] = true
		r.keep(child, r.graph.Calls[child].size())
	}
}

// keepPath takes one edge of a path, and what its call runs before it follows that edge.
func (r *replay) keepPath(via edge) {
	r.paths[via] = true
	call := r.graph.Calls[via.call]
	afterBody := via.index >= len(call.Before)
	r.runs[via.call] = r.runs[via.call] || afterBody
	if !call.Parallel {
		r.keep(via.call, via.index)
	} else if afterBody {
		r.keep(via.call, len(call.Before))
	}
}

// Dependants lists the tasks to run again along with ids: those that wait for
// one of them on every path, by dependency or by order. stillFailed are the
// tasks that failed or were cancelled and are not being retried; a path through
// one of them does not count as a way round.
func (g *Graph) Dependants(ids, stillFailed []string) []string {
	_, waiting := g.rehearse(ids)
	_, blocked := g.rehearse(stillFailed)
	_, both := g.rehearse(ids, stillFailed)
	var out []string
	for _, t := range g.Tasks {
		if waiting[t.ID] || both[t.ID] && !blocked[t.ID] {
			out = append(out, t.ID)
		}
	}
	return out
}

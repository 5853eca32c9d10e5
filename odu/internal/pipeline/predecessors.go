package pipeline

import "slices"

// Reuses reports whether any task may be reused.
func (g *Graph) Reuses() bool {
	return slices.ContainsFunc(g.Tasks, func(t Task) bool { return t.Cache != "" })
}

// Predecessors gives, for each task, the tasks that come before it on any path from the root.
// Whatever part of the graph a run selects, no other task is sure to end before it starts.
func (g *Graph) Predecessors() map[string]map[string]bool {
	parents := make([][]edge, len(g.Calls))
	for c, call := range g.Calls {
		for i := range call.size() {
			parents[call.child(i)] = append(parents[call.child(i)], edge{c, i})
		}
	}
	taskOf := g.taskOf()
	all := make(map[string]map[string]bool, len(g.Tasks))
	for c, call := range g.Calls {
		if taskOf[c] < 0 {
			continue
		}
		complete, bodies := g.awaited(c, parents)
		ended := g.reach(complete)
		for _, body := range bodies {
			ended[body] = true
		}
		all[call.ID] = map[string]bool{}
		for other, isBefore := range ended {
			if isBefore && other != c && taskOf[other] >= 0 {
				all[call.ID][g.Calls[other].ID] = true
			}
		}
	}
	return all
}

// awaited lists the calls that are complete, and those whose bodies have run, when some path starts c's body.
func (g *Graph) awaited(c int, parents [][]edge) (complete, bodies []int) {
	complete = slices.Clone(g.Calls[c].Before)
	seen := map[int]bool{c: true}
	for queue := []int{c}; len(queue) > 0; queue = queue[1:] {
		for _, via := range parents[queue[0]] {
			parent := g.Calls[via.call]
			earlier := via.index
			if parent.Parallel {
				earlier = 0
			}
			if via.index >= len(parent.Before) {
				earlier = max(earlier, len(parent.Before))
				bodies = append(bodies, via.call)
			}
			for i := range earlier {
				complete = append(complete, parent.child(i))
			}
			if !seen[via.call] {
				seen[via.call] = true
				queue = append(queue, via.call)
			}
		}
	}
	return complete, bodies
}

package pipeline

import (
	"maps"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
)

// Match gives the tasks that a selector names: a task id, a recipe (every call
// of it), or a "::" suffix of either that fits one recipe only. A recipe with no
// body stands for the tasks under it. It is for a run's graph, which may be only a
// part of the pipeline. The error is a bad_input refusal.
func (g *Graph) Match(selector string) ([]string, error) {
	calls, err := g.lookUp(selector)
	if err != nil {
		return nil, err
	}
	taskOf := g.taskOf()
	under := g.reach(slices.DeleteFunc(slices.Clone(calls), func(c int) bool { return taskOf[c] >= 0 }))
	for _, c := range calls {
		under[c] = true
	}
	chosen := make([]bool, len(g.Tasks))
	for c, task := range taskOf {
		if under[c] && task >= 0 {
			chosen[task] = true
		}
	}
	var ids, all []string
	for i, t := range g.Tasks {
		if all = append(all, t.ID); chosen[i] {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) > 0 {
		return ids, nil
	} else if near := nearest(selector, all); near != "" && len(calls) == 0 {
		return nil, api.Refuse(api.BadInput, "the run has no node %q; did you mean %q?", selector, near)
	}
	return nil, api.Refuse(api.BadInput, "the run has no node %q: it has %s. To run another recipe, start a new run", selector, list(all))
}

// lookUp gives the calls that a selector names, which may be none.
func (g *Graph) lookUp(text string) ([]int, error) {
	var ids []string
	for _, call := range g.Calls {
		ids = append(ids, call.ID)
	}
	ids = append(ids, slices.Sorted(maps.Keys(g.Inside))...)
	found, err := selector.Find(text, ids)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if found[0] >= len(g.Calls) {
		recipe := ids[found[0]]
		return nil, api.Refuse(api.BadInput,
			"%q is not a node of its own: it runs inside %q. Select that, or make it the root",
			recipe, g.Inside[recipe]).Suggest("odu", "run", "--root", recipe)
	}
	return found, nil
}

// find is lookUp, and refuses a selector that names nothing.
func (g *Graph) find(selector string) ([]int, error) {
	if calls, err := g.lookUp(selector); err != nil || len(calls) > 0 {
		return calls, err
	}
	var ids []string
	for _, call := range g.Calls {
		if call.ID != "" {
			ids = append(ids, call.ID)
		}
	}
	if near := nearest(selector, ids); near != "" {
		return nil, api.Refuse(api.BadInput, "pipeline %q has no %q; did you mean %q?", g.Name, selector, near)
	}
	return nil, api.Refuse(api.BadInput, "pipeline %q has no %q: it has %s. To run a recipe outside it, use --root",
		g.Name, selector, list(ids)).Suggest("odu", "graph")
}

// Select is the graph of what just would need for the selected recipes, which
// run side by side. With noDeps it holds only their own tasks, still in the
// order of their dependencies. No selector selects the root.
func (g *Graph) Select(selectors []string, noDeps bool) (*Graph, error) {
	var roots, followers []int
	if len(selectors) == 0 {
		if !noDeps {
			return g, nil
		}
		roots = []int{0}
	}
	for _, selector := range selectors {
		calls, err := g.find(selector)
		if err != nil {
			return nil, err
		}
		roots = append(roots, calls...)
	}
	selected := make([]bool, len(g.Calls))
	for _, c := range roots {
		selected[c] = true
	}
	for c, reached := range g.reach(roots) {
		if reached {
			followers = append(followers, g.Calls[c].After...)
		}
	}
	// What follows another selection through "&&" must not also start at once.
	follows := g.reach(followers)
	top := Call{Parallel: true, Before: slices.DeleteFunc(roots, func(c int) bool { return follows[c] })}
	sub := g.part(top, func(edge) bool { return true }, func(c int) bool { return !noDeps || selected[c] })
	if len(sub.Tasks) == 0 {
		if noDeps {
			return nil, api.Refuse(api.BadInput, "with --no-deps there is nothing to run: select a recipe that has a body")
		}
		return nil, api.Refuse(api.BadInput, "%s runs nothing: no recipe there has a body", list(selectors))
	}
	if noDeps {
		for i := range sub.Tasks {
			sub.Tasks[i].Whole, sub.Tasks[i].Why = false, ""
		}
	}
	return sub, nil
}

// Replay is the graph that runs ids in a new workspace: they, their
// dependencies, and all that comes before them on the path that reaches them first.
func (g *Graph) Replay(ids []string) *Graph {
	run, _ := g.rehearse()
	kept := make([]int, len(g.Calls)) // how many of each call's dependencies stay, from the first
	body, onPath := make([]bool, len(g.Calls)), make([]bool, len(g.Calls))
	paths := map[edge]bool{}
	var keep func(c, end int)
	keep = func(c, end int) {
		for call := g.Calls[c]; kept[c] < end; {
			child := call.child(kept[c])
			kept[c]++
			body[child] = true
			keep(child, g.Calls[child].size())
		}
	}
	for _, id := range ids {
		c, known := run.byID[id]
		if !known {
			continue
		}
		body[c] = true
		keep(c, len(g.Calls[c].Before))
		for c != 0 && !onPath[c] {
			onPath[c] = true
			via := run.calls[c].via
			paths[via], c = true, via.call
			call := g.Calls[c]
			follows := via.index >= len(call.Before)
			body[c] = body[c] || follows
			if !call.Parallel {
				keep(c, via.index)
			} else if follows {
				keep(c, len(call.Before))
			}
		}
	}
	return g.part(Call{Before: []int{0}},
		func(e edge) bool { return e.index < kept[e.call] || paths[e] },
		func(c int) bool { return body[c] })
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

// part copies what top reaches over the kept edges. top, which has no ID, is the new root.
func (g *Graph) part(top Call, keepEdge func(edge) bool, keepTask func(c int) bool) *Graph {
	sub := *g
	sub.Calls, sub.Tasks = []Call{{Parallel: top.Parallel}}, nil
	taskOf, index := g.taskOf(), make([]int, len(g.Calls))
	var add func(c int) int
	add = func(c int) int {
		if index[c] != 0 {
			return index[c]
		}
		old := g.Calls[c]
		index[c] = len(sub.Calls)
		sub.Calls = append(sub.Calls, Call{})
		call := Call{ID: old.ID, Parallel: old.Parallel}
		for i := range old.size() {
			switch {
			case !keepEdge(edge{c, i}):
			case i < len(old.Before):
				call.Before = append(call.Before, add(old.child(i)))
			default:
				call.After = append(call.After, add(old.child(i)))
			}
		}
		if taskOf[c] >= 0 && keepTask(c) {
			sub.Tasks = append(sub.Tasks, g.Tasks[taskOf[c]])
		}
		sub.Calls[index[c]] = call
		return index[c]
	}
	for _, c := range top.Before {
		child := add(c)
		sub.Calls[0].Before = append(sub.Calls[0].Before, child)
	}
	sub.draw()
	return &sub
}

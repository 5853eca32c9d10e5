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
		all = append(all, t.ID)
		if chosen[i] {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) > 0 {
		return ids, nil
	}
	if near := nearest(selector, all); near != "" && len(calls) == 0 {
		return nil, api.Refuse(api.BadInput, "the run has no node %q; did you mean %q?", selector, near)
	}
	return nil, api.Refuse(api.BadInput,
		"the run has no node %q: it has %s. To run another recipe, start a new run", selector, list(all))
}

// names lists the ids of the calls, and after them the recipes that run only inside a whole task.
func (g *Graph) names() []string {
	var names []string
	for _, call := range g.Calls {
		names = append(names, call.ID)
	}
	return append(names, slices.Sorted(maps.Keys(g.Inside))...)
}

// lookUp gives the calls that a selector names, which may be none.
func (g *Graph) lookUp(text string) ([]int, error) {
	names := g.names()
	text, platform := api.SplitNodeID(text)
	if c := slices.Index(names[:len(g.Calls)], text); c >= 0 && text != "" && platform != "" {
		return []int{c}, nil // a whole node id, which leaves out the recipe's other calls
	}
	found, err := selector.Find(text, names)
	if err != nil {
		return nil, err
	}
	for i, index := range found {
		if index < len(g.Calls) {
			continue
		}
		recipe := names[index]
		if !selector.NamesModule(text, names) {
			return nil, api.Refuse(api.BadInput,
				"%q is not a node of its own: it runs inside %q. Select that, or make it the root",
				recipe, g.Inside[recipe]).Suggest("odu", "run", "--root", recipe)
		}
		found[i] = slices.Index(names, g.Inside[recipe]) // a module brings the nodes that run its recipes
	}
	return slices.DeleteFunc(found, func(c int) bool { return c < 0 }), nil
}

// find is lookUp, and refuses a selector that names nothing.
func (g *Graph) find(text string) ([]int, error) {
	calls, err := g.lookUp(text)
	if err != nil || len(calls) > 0 {
		return calls, err
	}
	text, _ = api.SplitNodeID(text)
	ids := slices.DeleteFunc(g.names()[:len(g.Calls)], func(id string) bool { return id == "" })
	if near := nearest(text, ids); near != "" {
		return nil, api.Refuse(api.BadInput, "pipeline %q has no %q; did you mean %q?", g.Name, text, near)
	}
	return nil, api.Refuse(api.BadInput,
		"pipeline %q has no %q, and the justfile has no such recipe or module. The pipeline has %s",
		g.Name, text, list(ids)).Suggest("odu", "graph")
}

// Recipes gives the namepaths of the recipes that the selectors name. One that names nothing adds none.
func (g *Graph) Recipes(selectors []string) []string {
	var recipes []string
	for _, text := range selectors {
		calls, _ := g.lookUp(text) // Select refuses it
		for _, c := range calls {
			recipes = append(recipes, selector.Recipe(g.Calls[c].ID))
		}
	}
	return recipes
}

// Select is the graph of what just would need for the selected recipes, which run side by side. Those of a selected
// module keep the order that the pipeline gives them. With noDeps the graph holds only the selected recipes' own
// tasks, still in the order of their dependencies. No selector selects the root.
func (g *Graph) Select(selectors []string, noDeps bool) (*Graph, error) {
	if len(selectors) == 0 && !noDeps {
		return g, nil
	}
	var atOnce, inOrder []int
	if len(selectors) == 0 {
		atOnce = []int{0}
	}
	for _, text := range selectors {
		calls, err := g.find(text)
		if err != nil {
			return nil, err
		}
		name, _ := api.SplitNodeID(text)
		if selector.NamesModule(name, g.names()) {
			inOrder = append(inOrder, calls...)
		} else {
			atOnce = append(atOnce, calls...)
		}
	}
	selected := slices.Concat(atOnce, inOrder)
	runs := g.reach(selected)
	top := Call{Parallel: true, Before: g.withoutFollowers(atOnce, runs)}
	if len(inOrder) > 0 {
		top.Before = append(top.Before, 0) // the root's calls order the tasks that stay
	}
	if noDeps {
		clear(runs)
		for _, c := range selected {
			runs[c] = true
		}
	}
	sub := g.part(top, func(edge) bool { return true }, func(c int) bool { return runs[c] })
	switch {
	case len(sub.Tasks) == 0 && noDeps:
		return nil, api.Refuse(api.BadInput, "with --no-deps there is nothing to run: select a recipe that has a body")
	case len(sub.Tasks) == 0:
		return nil, api.Refuse(api.BadInput, "%s runs nothing: no recipe there has a body", list(selectors))
	case noDeps:
		for i := range sub.Tasks {
			sub.Tasks[i].Whole, sub.Tasks[i].Why = false, ""
		}
	}
	return sub, nil
}

// withoutFollowers drops the calls that follow one that runs through "&&", since those must not also start at once.
func (g *Graph) withoutFollowers(calls []int, runs []bool) []int {
	var followers []int
	for c, call := range g.Calls {
		if runs[c] {
			followers = append(followers, call.After...)
		}
	}
	follows := g.reach(followers)
	return slices.DeleteFunc(slices.Clone(calls), func(c int) bool { return follows[c] })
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

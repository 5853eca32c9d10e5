package pipeline

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// Build makes the graph under root, or under the justfile's own root if that is
// "". It also lists every recipe that the graph runs. The error is a
// pipeline_refused refusal.
func Build(top *Module, root string, source Source) (*Graph, []*Recipe, error) {
	e := expansion{index: newIndex(top, source), definitions: map[*Recipe]*definition{}, variables: map[string]value{}}
	recipe, err := e.root(root)
	if err != nil {
		return nil, nil, err
	}
	first, err := e.invoke(recipe, nil)
	if err != nil {
		return nil, nil, err
	}
	e.linkLookalikes()
	enclose(first)

	g := new(first.options.graph)
	g.Name, g.Tagged = recipe.Namepath, recipe.tagged()
	b := builder{expansion: &e, graph: g, placed: map[*invocation]int{}, inside: map[*Recipe]string{}, inner: map[*Recipe][]*definition{}}
	if _, err := b.add(first); err != nil {
		return nil, nil, err
	}
	if len(g.Tasks) == 0 {
		return nil, nil, api.Refuse(api.PipelineRefused, "pipeline %q runs nothing: neither it nor a dependency has a body", g.Name)
	}
	for v := range b.placed {
		delete(b.inside, v.Recipe)
	}
	for r, id := range b.inside {
		if g.Inside == nil {
			g.Inside = map[string]string{}
		}
		g.Inside[r.Namepath] = id
	}
	g.draw()
	return g, e.used, nil
}

// builder writes the invocations outside whole tasks into a graph.
type builder struct {
	*expansion
	graph  *Graph
	placed map[*invocation]int
	inside map[*Recipe]string
	inner  map[*Recipe][]*definition
}

func (b *builder) add(v *invocation) (int, error) {
	if c, ok := b.placed[v]; ok {
		return c, nil
	}
	c := len(b.graph.Calls)
	b.placed[v] = c
	call := Call{ID: v.id()}
	b.graph.Calls = append(b.graph.Calls, call)

	task := v.options.task
	task.ID, task.Recipe, task.Args = call.ID, v.Namepath, v.args
	if v.whole {
		task.Whole, task.Why = true, v.why
		if err := b.absorb(&task, v.definition); err != nil {
			return 0, err
		}
	} else {
		call.Parallel = v.tagged() || len(v.Attribute("parallel")) > 0
		for i, dependency := range slices.Concat(v.before, v.after) {
			child, err := b.add(dependency)
			if err != nil {
				return 0, err
			}
			if i < len(v.before) {
				call.Before = append(call.Before, child)
			} else {
				call.After = append(call.After, child)
			}
		}
		b.graph.Calls[c] = call
	}
	if v.whole || len(v.Body) > 0 {
		task.Locks = slices.Compact(slices.Sorted(slices.Values(task.Locks)))
		b.graph.Tasks = append(b.graph.Tasks, task)
	} else if key := v.options.needingBody(); key != "" {
		return 0, api.Refuse(api.PipelineRefused,
			"recipe %q has no body, so its %s would do nothing: put it on the recipes that do the work", v.Namepath, key)
	}
	return c, nil
}

// absorb gives a whole task the locks and reports of the recipes inside it, and
// refuses what cannot be honoured there.
func (b *builder) absorb(task *Task, d *definition) error {
	merged := options{task: *task}
	for _, inner := range b.optionsUnder(d, task.ID) {
		for _, e := range inner.options.entries {
			if e.key.on == onRoot || e.key.single && d.options.has(e.key) {
				continue
			}
			if e.key.single {
				return api.Refuse(api.PipelineRefused,
					"recipe %q has %s, but it runs inside the one node %q, because %s. "+
						"Remove that cause, or move the metadata to %q",
					inner.Namepath, e.key.name, task.ID, task.Why, task.Recipe)
			}
			if err := e.key.read(&merged, e.value); err != nil {
				return err
			}
		}
	}
	*task = merged.task
	return nil
}

// optionsUnder lists the recipes below d that have options for a task, and notes
// all below d as inside the task id.
func (b *builder) optionsUnder(d *definition, id string) []*definition {
	found, known := b.inner[d.Recipe]
	if known {
		return found
	}
	seen := map[*definition]bool{}
	for _, r := range d.targets {
		if b.inside[r] == "" {
			b.inside[r] = id
		}
		target := b.definitions[r]
		for _, in := range append(slices.Clip(b.optionsUnder(target, id)), target) {
			if len(in.options.entries) > 0 && !seen[in] {
				seen[in] = true
				found = append(found, in)
			}
		}
	}
	b.inner[d.Recipe] = found
	return found
}

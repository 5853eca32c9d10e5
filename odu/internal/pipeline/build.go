package pipeline

import (
	"cmp"
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// built is a graph, with the recipe and the arguments behind each of its calls.
type built struct {
	*Graph
	calls []wanted
}

// build makes the graph under root or, if there are any, of the given calls side by side, under root's metadata.
// It also lists every recipe that the graph runs.
func (x index) build(root *Recipe, calls []wanted) (built, []*Recipe, error) {
	e := &expansion{index: x, definitions: map[*Recipe]*definition{}, variables: map[string]value{}}
	rootOptions, err := readOptions(root)
	if err != nil {
		return built{}, nil, err
	}
	first, err := e.top(root, calls)
	if err != nil {
		return built{}, nil, err
	}
	e.linkLookalikes()
	enclose(first)
	if first.whole && len(calls) > 0 {
		return built{}, nil, api.Refuse(api.BadInput,
			"these recipes share a dependency and cannot run side by side, because %s: run them one at a time",
			first.why)
	}

	g := new(rootOptions.graph)
	g.Name, g.Tagged = root.Namepath, root.tagged() && len(calls) == 0
	b := builder{
		definitions: e.definitions,
		root:        &definition{Recipe: root, options: rootOptions},
		graph:       g,
		placed:      map[*invocation]int{},
		inside:      map[*Recipe]string{},
		withOptions: map[*Recipe][]*definition{},
	}
	if _, err := b.add(first); err != nil {
		return built{}, nil, err
	}
	if len(g.Tasks) == 0 && len(calls) == 0 {
		return built{}, nil, api.Refuse(api.PipelineRefused,
			"pipeline %q runs nothing: neither it nor a dependency has a body", g.Name)
	}
	b.recordInside()
	g.draw()
	result := built{Graph: g, calls: make([]wanted, len(g.Calls))}
	for v, c := range b.placed {
		result.calls[c] = wanted{recipe: v.Recipe, args: v.args, typed: v == first}
	}
	return result, e.used, nil
}

// builder writes the invocations outside whole tasks into a graph.
type builder struct {
	definitions map[*Recipe]*definition
	root        *definition
	graph       *Graph
	placed      map[*invocation]int       // its index in graph.Calls
	inside      map[*Recipe]string        // the first whole task that runs it
	withOptions map[*Recipe][]*definition // the answers of optionsUnder
}

// add places v and its dependencies, and gives its index among the calls.
func (b *builder) add(v *invocation) (int, error) {
	if c, ok := b.placed[v]; ok {
		return c, nil
	}
	c := len(b.graph.Calls)
	b.placed[v] = c
	b.graph.Calls = append(b.graph.Calls, Call{ID: v.id()})
	if !v.whole {
		before, err := b.addAll(v.before)
		if err != nil {
			return 0, err
		}
		after, err := b.addAll(v.after)
		if err != nil {
			return 0, err
		}
		if v.runsFirst {
			before, after = nil, before
		}
		parallel := v.tagged() || len(v.Attribute("parallel")) > 0
		b.graph.Calls[c] = Call{ID: v.id(), Before: before, After: after, Parallel: parallel}
	}
	if v.whole || v.isNode {
		return c, b.addTask(v)
	}
	return c, b.checkNoTaskOptions(v)
}

func (b *builder) addAll(invocations []*invocation) ([]int, error) {
	var calls []int
	for _, v := range invocations {
		c, err := b.add(v)
		if err != nil {
			return nil, err
		}
		calls = append(calls, c)
	}
	return calls, nil
}

func (b *builder) addTask(v *invocation) error {
	task := v.options.task
	task.ID, task.Recipe, task.Args = v.id(), v.Namepath, v.args
	if v.whole {
		task.Whole, task.Why = true, v.why
		if err := b.absorb(&task, v.definition); err != nil {
			return err
		}
	}
	task.Locks = slices.Compact(slices.Sorted(slices.Values(task.Locks)))
	task.TimeoutMs = cmp.Or(task.TimeoutMs, b.root.options.task.TimeoutMs)
	task.Cache = b.cacheOf(v)
	b.graph.Tasks = append(b.graph.Tasks, task)
	return nil
}

// checkNoTaskOptions refuses metadata that would do nothing on v, which is no node.
func (b *builder) checkNoTaskOptions(v *invocation) error {
	key := v.options.needingBody(v.Recipe == b.root.Recipe)
	if v.options.cache == cacheOff && v.Recipe != b.root.Recipe {
		key = "odu:cache=false"
	}
	if key == "" {
		return nil
	}
	return api.Refuse(api.PipelineRefused,
		"recipe %q has no body, so its %s would do nothing: put it on the recipes that do the work", v.Namepath, key)
}

// absorb gives a whole task the metadata of the recipes inside it, and refuses what cannot be honoured there.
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

// optionsUnder lists the recipes below d that have odu: metadata, and notes all below d as inside the task id.
func (b *builder) optionsUnder(d *definition, id string) []*definition {
	found, known := b.withOptions[d.Recipe]
	if known {
		return found
	}
	seen := map[*definition]bool{}
	for _, r := range d.Targets {
		if b.inside[r] == "" {
			b.inside[r] = id
		}
		target := b.definitions[r]
		for _, inner := range append(slices.Clip(b.optionsUnder(target, id)), target) {
			if len(inner.options.entries) > 0 && !seen[inner] {
				seen[inner] = true
				found = append(found, inner)
			}
		}
	}
	b.withOptions[d.Recipe] = found
	return found
}

// recordInside fills in Graph.Inside.
func (b *builder) recordInside() {
	for v := range b.placed {
		delete(b.inside, v.Recipe)
	}
	if len(b.inside) == 0 {
		return
	}
	b.graph.Inside = map[string]string{}
	for r, id := range b.inside {
		b.graph.Inside[r.Namepath] = id
	}
}

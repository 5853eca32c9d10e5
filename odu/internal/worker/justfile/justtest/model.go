package justtest

import (
	"fmt"
	"slices"
	"strings"
)

// Model is the slow and obvious reading of a Case: every run of every recipe,
// and which of them some path from the root has come to.
type Model struct {
	root     *instance
	size     int
	parallel bool
}

type instance struct {
	*recipe
	label         string // the line that it writes
	before, after []*instance
	parallel, ran bool
}

// Model starts a run. With sideBySide, a tagged root is [parallel].
func (c *Case) Model(sideBySide bool) *Model {
	m := &Model{}
	m.root = m.expand(c.recipes[0], nil, map[string]*instance{})
	m.root.parallel = m.root.parallel || c.tagged && sideBySide
	m.parallel = m.parallel || m.root.parallel
	return m
}

func (m *Model) expand(r *recipe, args []string, memory map[string]*instance) *instance {
	key := fmt.Sprintf("%s%s%q", r.module, r.name, args)
	if memory[key] != nil {
		return memory[key]
	}
	n := &instance{recipe: r, label: r.module + r.name, parallel: r.parallel}
	if r.parameter == "*v" {
		n.label += fmt.Sprint(" ", len(args))
	}
	if r.parameter != "" {
		n.label += " " + r.value(args)
	}
	if r.asksCaller {
		n.label += fmt.Sprint(" ", m.size > 0)
	}
	memory[key] = n
	m.size++
	m.parallel = m.parallel || r.parallel
	all := func(dependencies []dependency, memory map[string]*instance) (out []*instance) {
		for _, d := range dependencies {
			var values []string
			for _, a := range d.args {
				values = append(values, strings.ReplaceAll(a.value, "$v", r.value(args)))
			}
			if m.size < 100 { // Generate drops a case this large
				out = append(out, m.expand(d.to, values, memory))
			}
		}
		return out
	}
	n.before = all(r.before, memory)
	n.after = all(r.after, map[string]*instance{})
	return n
}

// walk reports whether n is complete, and collects the bodies under it that could start.
func (n *instance) walk(ready *[]*instance) bool {
	all := func(list []*instance) bool {
		complete := true
		for _, child := range list {
			if complete || n.parallel {
				complete = child.walk(ready) && complete
			}
		}
		return complete
	}
	if !all(n.before) {
		return false
	}
	if !n.bodyless && !n.ran && !slices.Contains(*ready, n) {
		*ready = append(*ready, n)
	}
	return (n.bodyless || n.ran && !n.fails) && all(n.after)
}

// Ready lists the lines that could be written next.
func (m *Model) Ready() (labels []string) {
	var ready []*instance
	m.root.walk(&ready)
	for _, n := range ready {
		labels = append(labels, n.label)
	}
	return labels
}

// Step records that a line was written, and reports whether it was ready.
func (m *Model) Step(label string) bool {
	var ready []*instance
	m.root.walk(&ready)
	i := slices.IndexFunc(ready, func(n *instance) bool { return n.label == label })
	if i >= 0 {
		ready[i].ran = true
	}
	return i >= 0
}

// allows reports whether trace, from its ith line on, can be the rest of a whole run.
func (m *Model) allows(trace []string, i int, failed bool) bool {
	var ready []*instance
	m.root.walk(&ready)
	if i == len(trace) {
		return len(ready) == 0
	}
	for _, n := range ready {
		n.ran = n.label == trace[i]
		if n.ran && m.allows(trace, i+1, failed || n.fails) {
			return true
		}
		n.ran = false
	}
	// just forgets a recipe that failed, so a parallel path that asks for it tries it again.
	return failed && m.parallel && slices.Contains(trace[:i], trace[i]) && m.allows(trace, i+1, failed)
}

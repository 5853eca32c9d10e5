package pipeline

import (
	"fmt"
	"slices"
)

// placement decides whether an invocation can be a node, or must run inside one.
//
// just remembers what it has run, and starts with an empty memory for the
// dependencies after each "&&". An invocation that is reached under two memories
// runs twice, which one node cannot show. It stays a node under the memory
// nearest the root, and the owners of the others run whole.
//
// A recipe can run whole only if nothing outside it shares one of its
// dependencies, which would then run twice. Otherwise the need moves up the
// dominator tree until that holds, as it always does at the root.
type placement struct {
	sorted bool

	memory  *invocation // whose "&&" it runs under; nil under the root's memory
	nesting int         // how many "&&" lie above it

	parent *invocation // its immediate dominator
	jump   *invocation // a farther dominator, to find common ones in logarithmic time
	depth  int
	escape int // the least depth of a dominator of anything that it leads to

	why   string // why it, or a dominator, must run whole
	whole bool
}

// enclose marks the invocations that run whole.
func enclose(root *invocation) {
	var order []*invocation // dependencies first
	var visit func(v *invocation)
	visit = func(v *invocation) {
		if !v.sorted {
			v.sorted = true
			for _, child := range slices.Concat(v.before, v.after) {
				visit(child)
			}
			order = append(order, v)
		}
	}
	visit(root)

	root.jump = root
	for _, v := range slices.Backward(order) {
		if v != root {
			v.settle()
		}
		for _, child := range v.before {
			child.offer(v, v.memory, v.nesting)
		}
		for _, child := range v.after {
			child.offer(v, v, v.nesting+1)
		}
	}

	for _, v := range order {
		v.escape = v.depth
		for _, child := range v.before {
			if child.memory == v.memory {
				v.escape = min(v.escape, child.escape, child.parent.depth)
			}
		}
		if v == root {
			v.whole = v.why != ""
			break
		}
		why := v.needsCaller()
		if why == "" && v.escape < v.depth {
			why = v.why
		}
		v.whole = why == "" && v.why != ""
		v.parent.require(why)
	}
}

// needsCaller says why v cannot be started from a command line, or is "".
func (v *invocation) needsCaller() string {
	switch {
	case v.typed:
		// It does come from a command line.
	case v.isDependency:
		return fmt.Sprintf("%s calls is_dependency()", v.Namepath)
	case v.checksLate:
		return fmt.Sprintf("%s computes an [env] value before its arguments are checked", v.Namepath)
	case v.opaque:
		return fmt.Sprintf("an argument of %s is not built from literals alone", v.Namepath)
	case len(v.args) > 0 && v.takesOptions():
		return fmt.Sprintf("%s takes options", v.Namepath)
	}
	return ""
}

func (v *invocation) require(why string) {
	if v.why == "" {
		v.why = why
	}
}

// offer tells v that from depends on it under a memory.
func (v *invocation) offer(from, memory *invocation, nesting int) {
	if v.parent != nil && v.memory == memory {
		v.parent = commonDominator(v.parent, from)
		return
	}
	if v.parent != nil {
		why := fmt.Sprintf("&& runs %s again", v.Namepath)
		if nesting <= v.nesting {
			v.memory.require(why)
		}
		if nesting >= v.nesting {
			memory.require(why)
			return
		}
	}
	v.parent, v.memory, v.nesting = from, memory, nesting
}

// settle enters v in the dominator tree, once all that depend on it are there.
func (v *invocation) settle() {
	p := v.parent
	v.depth, v.jump = p.depth+1, p
	if p.depth-p.jump.depth == p.jump.depth-p.jump.jump.depth {
		v.jump = p.jump.jump
	}
}

func commonDominator(a, b *invocation) *invocation {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		switch {
		case a.depth > b.depth && a.jump.depth >= b.depth:
			a = a.jump
		case a.depth > b.depth:
			a = a.parent
		case a.jump != b.jump:
			a, b = a.jump, b.jump
		default:
			a, b = a.parent, b.parent
		}
	}
	return a
}

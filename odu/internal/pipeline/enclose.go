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
// dominator tree until that holds, as it always does at the root. (A dominator of
// an invocation is one that every path from the root to it goes through.)
type placement struct {
	sorted bool // dependenciesFirst has listed it

	memory  *invocation // whose "&&" it runs under; nil under the root's memory
	nesting int         // how many "&&" lie above it

	parent *invocation // its immediate dominator
	jump   *invocation // a farther dominator, to find common ones in logarithmic time
	depth  int         // how many dominators it has
	escape int         // the least depth of a dominator of anything that it leads to

	why   string // why it, or a dominator, must run whole
	whole bool
}

// enclose marks the invocations that run whole.
func enclose(root *invocation) {
	order := dependenciesFirst(root)
	findDominators(root, order)
	for _, v := range order {
		v.findEscape()
		if v == root {
			v.whole = v.why != ""
			break
		}
		// If v cannot run whole by itself, the need passes to its dominator.
		passedUp := v.needsCaller()
		if passedUp == "" && v.escape < v.depth {
			passedUp = v.why
		}
		v.whole = passedUp == "" && v.why != ""
		v.parent.require(passedUp)
	}
}

// dependenciesFirst lists root and all that it leads to, each after its dependencies.
func dependenciesFirst(root *invocation) []*invocation {
	var order []*invocation
	var visit func(v *invocation)
	visit = func(v *invocation) {
		if v.sorted {
			return
		}
		v.sorted = true
		for _, child := range slices.Concat(v.before, v.after) {
			visit(child)
		}
		order = append(order, v)
	}
	visit(root)
	return order
}

// findDominators gives each invocation its memory and its place in the dominator tree.
func findDominators(root *invocation, order []*invocation) {
	root.jump = root
	for _, v := range slices.Backward(order) {
		if v != root {
			v.enterTree()
		}
		for _, child := range v.before {
			child.reachFrom(v, v.memory, v.nesting)
		}
		for _, child := range v.after {
			child.reachFrom(v, v, v.nesting+1)
		}
	}
}

// findEscape sets v.escape, once its dependencies have theirs. An escape that is
// less than v's depth means that something outside v shares one of them.
func (v *invocation) findEscape() {
	v.escape = v.depth
	for _, child := range v.before {
		if child.memory == v.memory {
			v.escape = min(v.escape, child.escape, child.parent.depth)
		}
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

// require notes that v must run whole, unless why is "". The first reason is kept.
func (v *invocation) require(why string) {
	if v.why == "" {
		v.why = why
	}
}

// reachFrom notes that from depends on v under a memory. Of two memories, v keeps the less deeply
// nested, and the owner of the other must run whole. If they are level, both owners must.
func (v *invocation) reachFrom(from, memory *invocation, nesting int) {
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

// enterTree puts v in the dominator tree, once all that depend on it are there.
// Its jump is chosen as in a skew-binary list, where two equal jumps merge into one.
func (v *invocation) enterTree() {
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

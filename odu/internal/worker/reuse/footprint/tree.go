package footprint

import (
	"slices"
	"strings"
)

// entry is one path that the recipe's calls went to or through.
type entry struct {
	name     string
	parent   *entry
	children map[string]*entry
	// before is its state when the recipe first reached it.
	before State
	// order is 0 until the recipe is about to change it.
	order uint32
	marks marks
}

type marks uint32

const (
	// inTree is at or under the top of the workspace's tree.
	inTree marks = 1 << iota
	// inCheckout is at or under the top of the user's checkout.
	inCheckout
	// inStore is at or under a store.
	inStore
	// inSystem is at or under /proc, /sys or /dev, whose links may lead back to real files.
	inSystem
	// unsteady is at or under a path that the recipe changes, so before may be out of date.
	unsteady
	// stumbled is at or under another node's output that the recipe found in a listing, as a linter that walks
	// the tree does. Had it run a little sooner it would not have, so only the files that it opens there count.
	stumbled
	// inOptional is at or under an optional folder.
	inOptional

	// unvisited was put in the tree beforehand, and has no state yet.
	unvisited
	// needed says that its state before the recipe is an input.
	needed
	// kindNeeded says that only its kind and mode are.
	kindNeeded
	// replaced got all of its content from the recipe, so to read it afterwards adds no input.
	replaced
	ran
	// aboveStore is on the way to a store. Tools make such folders when they first need them.
	aboveStore
	// ownFolder was passed to mkdir, and shared says that a node beside this one made it first.
	ownFolder
	shared
	// bytecode is a folder of Python's in the tree, which nothing after this node can need.
	bytecode
	// optional is a packagesFolder that no node before this one made.
	optional
	// linked is another node's file that had several hard links when the recipe first changed it.
	linked

	inherited = inTree | inCheckout | inStore | inSystem | unsteady | stumbled | inOptional
)

func (e *entry) is(m marks) bool { return e.marks&m != 0 }

func (e *entry) path() string {
	if e.parent == nil {
		return "/"
	}
	var names []string
	for ; e != nil; e = e.parent {
		names = append(names, e.name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/")
}

// childPath is the path of a name in a folder.
func childPath(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

func (e *entry) add(name string) *entry {
	// The clone lets go of the whole path that the name was cut from.
	child := &entry{name: strings.Clone(name), parent: e, marks: e.marks&inherited | unvisited}
	if e.children == nil {
		e.children = map[string]*entry{}
	}
	e.children[child.name] = child
	return child
}

// plant gives a path, and all that will be found under it, other marks.
func (e *entry) plant(path string, set, clear marks) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if set == inStore {
			e.marks |= aboveStore
		}
		child := e.children[name]
		if child == nil {
			child = e.add(name)
		}
		e = child
	}
	e.marks = e.marks&^clear | set
}

// unsettle marks an entry and all under it as unsteady.
func (e *entry) unsettle() {
	if e.is(unsteady) {
		return
	}
	e.marks |= unsteady
	for _, child := range e.children {
		child.unsettle()
	}
}

// need makes an input of an entry, unless the recipe itself has put there what it finds.
func (e *entry) need() {
	if !e.is(replaced) {
		e.marks |= needed
	}
}

// glance is need, for a use that does not reach a file's content.
func (e *entry) glance() {
	if !e.is(stumbled) {
		e.need()
	}
}

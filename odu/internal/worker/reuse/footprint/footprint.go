package footprint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// Footprint is what one run of a recipe rested on and left behind. Its phrases follow the word "it".
type Footprint struct {
	// Inputs has those in the tree first, since they are the likeliest to change.
	Inputs []Input
	// Outputs are in the tree, each folder before what is in it.
	Outputs []Output
	// NamesCommit lists the inputs in which CommitVariable stands.
	NamesCommit []string
	// Warm says that an input was kept or copied from outside the tested content.
	Warm bool
	// SkippedBytecode says that Outputs lacks Python's compiled files, because no node came after this one.
	SkippedBytecode bool

	// Spoilt says why the footprint cannot be trusted at all.
	Spoilt string
	// Unseen says how the recipe may have used files that are not among the inputs.
	Unseen string
	// Network says where or why it used the network.
	Network string
	// Untested is a tracked file that it read from the checkout, where it differs from the tested one.
	Untested string
	// SetUserID is a set-user-id program that it ran, and Privileged one that would gain a group or capabilities.
	SetUserID, Privileged string
}

// Output is a path in the tree that a recipe made, changed or removed.
type Output struct {
	Name string
	// State is as LookAtOutput gave it afterwards.
	State
	// Order is from Site.Next.
	Order uint32
	// Replaces says that something else was there before.
	Replaces bool
	// Shared marks a folder that a node beside this one made first.
	Shared bool
}

// Finish compares the disk with what the recipe found there, and gives the footprint.
func (r *Recorder) Finish() *Footprint {
	f := &r.found
	if stranger := r.sockets.stranger(); stranger != "" {
		r.useLocal("talked to " + stranger + ", which it did not serve itself")
	}
	if r.root == nil || r.entries > MostPaths {
		r.spoil("touched more than %s paths", humanize.Comma(MostPaths))
		return f
	}
	r.narrowListingsAbove()
	f.Inputs = make([]Input, 0, r.entries+len(r.listings))
	r.collect(r.root, "/", false)
	r.root, r.listings, r.digests = nil, nil, nil
	slices.SortStableFunc(f.Inputs, func(a, b Input) int { return TreeFirst(a.Name, b.Name) })
	return f
}

func (r *Recorder) spoil(format string, args ...any) {
	r.found.Spoilt = cmp.Or(r.found.Spoilt, fmt.Sprintf(format, args...))
}

// collect adds an entry and all under it. implied says that a folder above it was not there before the recipe.
func (r *Recorder) collect(e *entry, path string, implied bool) {
	counts := !e.is(unvisited | inStore | inSystem)
	if counts {
		name := r.view.name(path)
		if e.is(kindNeeded) && r.habits.cargoRemembers {
			e.marks |= needed
		}
		if e.is(kindNeeded) && !e.is(needed) {
			found := State{Kind: e.before.Kind, Perm: e.before.Perm}
			r.found.Inputs = append(r.found.Inputs, Input{Name: name, Role: Found, State: found})
			r.noteWarmth(e, name)
		}
		if e.order != 0 && !e.is(needed) && Look(path) == e.before {
			e.marks |= needed // a write may have failed for what was there
		}
		onTheWay := e.is(aboveStore) && e.before.Kind == Folder
		if e.is(needed) && !onTheWay && (!implied || e.before.Kind != Absent) {
			r.collectInput(e, path, name)
		}
		if names, listed := r.listings[e]; listed {
			r.collectListing(e, name, names)
		}
		if e.order != 0 && !onTheWay {
			r.collectOutput(e, path, name)
		}
	}
	// In a folder that several nodes make, each can find what the others put there.
	implied = implied || counts && e.before.Kind != Folder && (e.is(needed) || e.order != 0)
	implied = implied && !e.is(shared) && (!e.is(optional) || e.order != 0)
	for _, child := range slices.Sorted(maps.Keys(e.children)) {
		r.collect(e.children[child], childPath(path, child), implied)
	}
	e.children = nil
}

func (r *Recorder) collectInput(e *entry, path, name string) {
	input := Input{Name: name, State: e.before}
	switch {
	case e.is(ran):
		input.Role = Program
	case e.is(ownFolder|optional) && e.is(inTree) && e.before.Kind == Absent:
		input.Role = OwnFolder
	}
	// Under a folder that the recipe moved, every path that existed has an order of its own.
	steady := e.order != 0 || Look(path) == e.before || e.is(optional) && r.view.MadeBeside(name)
	if e.is(inTree) && (e.before.Kind == File || e.before.Kind == Link) {
		d, taken := r.digests[e]
		if !taken {
			d = r.view.digest(path, e.before)
		}
		input.Content = d.sum
		if d.namesCommit {
			r.found.NamesCommit = append(r.found.NamesCommit, name)
		}
	}
	if e.is(ran) && !e.is(inTree) && isScript(path) && r.view.digest(path, e.before).namesCommit {
		r.found.NamesCommit = append(r.found.NamesCommit, name)
	}
	if !steady {
		r.spoil("read %s, which changed while it ran", name)
	}
	r.noteWarmth(e, name)
	r.found.Inputs = append(r.found.Inputs, input)
}

// noteWarmth notes an input that was kept or copied.
func (r *Recorder) noteWarmth(e *entry, name string) {
	if e.is(inTree) && e.before.Kind != Absent && !r.view.Tracked(name) && r.view.Warm(name) {
		r.found.Warm = true
	}
}

func (r *Recorder) collectListing(e *entry, name, names string) {
	if e.before.Kind != Folder && names == "" {
		return // it holds only what the recipe made
	}
	if r.namesBefore(e) != names {
		r.spoil("listed %s, which changed while it ran", name)
	}
	input := Input{Name: name, Role: Listing, Content: names, State: State{Kind: Folder}}
	r.found.Inputs = append(r.found.Inputs, input)
}

func (r *Recorder) collectOutput(e *entry, path, name string) {
	after := Look(path)
	switch {
	case e.is(bytecode):
		r.found.SkippedBytecode = true
	case after == e.before:
	case !e.is(inTree) || r.view.Warm(name) && !r.view.Tracked(name):
		r.found.Inputs = append(r.found.Inputs, Input{Name: name, Role: Left, State: after})
	case r.view.Tracked(name) || name == ".":
		same := after.Kind == e.before.Kind && after.Perm == e.before.Perm
		was := r.digests[e].sum
		if !same || was == "" || r.view.digest(path, after).sum != was {
			r.spoil("changed the tracked file %s", name)
		}
	case after.Kind == Folder && e.before.Kind == Folder:
		r.spoil("changed the mode of the folder %s", name)
	default:
		if e.is(linked) {
			// This goes before any other reason, such as that one of those other names changed.
			r.found.Spoilt = "changed " + name + ", which has other hard links"
		}
		r.found.Outputs = append(r.found.Outputs, Output{
			Name: strings.Clone(name), State: LookAtOutput(unix.AT_FDCWD, path), Order: e.order,
			Replaces: e.before.Kind != Absent, Shared: e.is(shared) && after.Kind == Folder,
		})
	}
}

// Snapshot makes inputs of files in the tree that nobody saw the recipe read.
func (s *Site) Snapshot(names []string) (inputs []Input, namesCommit []string) {
	for _, name := range names {
		input := Input{Name: name, State: Look(s.Path(name))}
		if input.Kind == File || input.Kind == Link {
			d := s.digest(s.Path(name), input.State)
			input.Content = d.sum
			if d.namesCommit {
				namesCommit = append(namesCommit, name)
			}
		}
		inputs = append(inputs, input)
	}
	return inputs, namesCommit
}

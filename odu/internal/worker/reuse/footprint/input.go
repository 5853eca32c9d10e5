package footprint

import (
	"iter"
	"strings"
	"sync"
)

// Role is how a recipe used an input.
type Role uint8

const (
	// Read is a path that it opened, examined or looked for.
	Read Role = iota
	// Program is a file that it ran.
	Program
	// Listing is a folder whose names it read.
	Listing
	// OwnFolder is a folder that it made or did not need. A node beside it may be first to make that.
	OwnFolder
	// Found is a file of which it only learnt that it is one, and its mode.
	Found
	// Left is something that it left where Odu does not move things. It must still be as it was left.
	Left
)

// Input is one thing that a recipe's result rests on.
type Input struct {
	// Name is relative to the top of the tree, or absolute outside the workspace.
	Name string
	// Content is the digest of a file or link in the workspace, or an encoded listing.
	Content string
	State
	Role Role
}

// Difference says how an input has changed.
type Difference struct {
	Name string
	Role Role
	// How is "changed", "was added" or "was removed".
	How string
}

const (
	changed = "changed"
	added   = "was added"
	removed = "was removed"
)

// Forget drops what checks have learnt of the disk. Call it after anything that may have changed or removed files.
func (s *Site) Forget() { s.present.Store(new(sync.Map)) }

// Differences compares inputs with the disk as it is now.
func (v View) Differences(inputs []Input) iter.Seq[Difference] {
	// Most nodes read the same compilers and libraries. What is absent is always looked for again,
	// since a reused node's outputs may have come back.
	v.present.CompareAndSwap(nil, new(sync.Map))
	present := v.present.Load()
	look := func(name string) State {
		if known, ok := present.Load(name); ok {
			return known.(State)
		}
		state := Look(v.Path(name))
		if state.Kind != Absent {
			present.Store(name, state)
		}
		return state
	}
	return func(yield func(Difference) bool) {
		for _, input := range inputs {
			if input.Role == Listing {
				if !v.compareListing(input, yield) {
					return
				}
				continue
			}
			how := v.compare(input, look(input.Name))
			if how != "" && !yield(Difference{input.Name, input.Role, how}) {
				return
			}
		}
	}
}

func (v View) compare(input Input, now State) (how string) {
	switch {
	case now == input.State, input.Role == Found && now.Kind == input.Kind && now.Perm == input.Perm:
		return ""
	case now.Kind == Folder && input.Kind == Folder && isOdusOwn(input.Name):
		return ""
	case input.Role == OwnFolder && now.Kind == Folder && v.MadeBeside(input.Name):
		return ""
	case input.Kind == Absent:
		return added
	case now.Kind == Absent:
		return removed
	case input.Content == "" || now.Kind != input.Kind || now.Perm != input.Perm:
		return changed
	case v.digest(v.Path(input.Name), now).sum != input.Content:
		return changed
	}
	return ""
}

// isOdusOwn reports whether a name is of the tree's top, or of a path in the workspace's folder around it.
func isOdusOwn(name string) bool {
	return name == "." || !InTree(name) && !strings.HasPrefix(name, "/")
}

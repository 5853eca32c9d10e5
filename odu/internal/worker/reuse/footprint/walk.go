package footprint

import (
	"os"
	"strconv"
	"strings"
)

// step goes from a folder to a name in it, and notes the state of one that is new to us.
// It gives the entry, and the kind of what is there now.
func (r *Recorder) step(folder *entry, name string) (*entry, Kind) {
	e := folder.children[name]
	if e == nil && !folder.is(inTree) && name == bytecodeFolder {
		e = folder.add(name)
		e.marks |= inStore
	}
	if e == nil && folder.is(inStore|inSystem) {
		e = &entry{name: name, parent: folder, marks: folder.marks & inherited}
	}
	if e == nil {
		e = folder.add(name)
		r.entries++
	}
	switch {
	case e.is(inStore | inSystem):
		return e, Look(e.path()).Kind
	case e.is(unvisited):
		e.marks &^= unvisited
		path := e.path()
		if len(path) >= longestPath {
			r.useLocal("used a path that is too long to follow")
		}
		e.before = lookSettled(path)
		if e.is(aboveStore) && e.before.Kind == Absent {
			e.before.Kind = Folder
		}
		r.noteHabits(e)
		if e.is(inTree) && !e.is(stumbled) {
			r.meet(e)
		}
	case e.is(unsteady):
		return e, Look(e.path()).Kind
	}
	return e, e.before.Kind
}

// meet marks a path in the tree that the recipe reaches for the first time, if it is of a kind that counts less.
func (r *Recorder) meet(e *entry) {
	_, listed := r.listings[e.parent]
	isBytecode := e.name == bytecodeFolder && r.view.Last
	isPackages := e.name == packagesFolder
	if !listed && !isBytecode && !isPackages {
		return
	}
	beside := r.view.MadeBeside(r.view.name(e.path()))
	switch {
	case isBytecode && (beside || e.before.Kind == Absent):
		e.before = State{}
		e.marks |= bytecode | ownFolder
		r.change(e)
	case beside && listed:
		e.marks |= stumbled | unsteady
	case isPackages && (beside && e.before.Kind == Folder || e.before.Kind == Absent):
		e.before = State{}
		e.marks |= optional | inOptional | unsteady
	}
}

// Linux's limits: how many links it follows in one path, and how long a path it takes.
const (
	mostLinks   = 40
	longestPath = 4096
)

// resolve walks a path as the kernel is about to, and makes an input of each folder and link on the way.
// It gives the entry at the end and what is there, or nil if the call will not get that far or ends in a store.
func (r *Recorder) resolve(path string, follow bool, thread int) (*entry, Kind) {
	return ifItCounts(r.walk(path, follow, false, thread))
}

// resolveToChange goes on past a folder that is missing: another thread of the
// recipe may make it between our answer and the moment when the call is carried out.
func (r *Recorder) resolveToChange(path string, follow bool, thread int) (*entry, Kind) {
	return ifItCounts(r.walk(path, follow, true, thread))
}

// resolveToRun also gives a program in a store, since its interpreter counts wherever it is.
func (r *Recorder) resolveToRun(path string, follow bool, thread int) (*entry, Kind) {
	return r.walk(path, follow, false, thread)
}

func ifItCounts(e *entry, kind Kind) (*entry, Kind) {
	if e == nil || e.is(inStore|inSystem) {
		return nil, Absent
	}
	return e, kind
}

// walk goes through stores too: a link there may lead out, as one in a test's temporary folder does.
func (r *Recorder) walk(path string, follow, pastMissing bool, thread int) (*entry, Kind) {
	e, kind := r.root, Folder
	for links := 0; path != ""; {
		name, rest, more := strings.Cut(path, "/")
		path = rest
		switch {
		case name == "" || name == ".":
			continue
		case name == "..":
			if e.parent != nil {
				e = e.parent
			}
			continue
		case e.is(inSystem) && e.name == "proc" && (name == "self" || name == "thread-self"):
			name = strconv.Itoa(thread)
		}
		folder := e
		e, kind = r.step(folder, name)
		switch {
		case e.is(bytecode) && !strings.Contains(rest, ".."):
			return nil, Absent
		case kind == Link && (more || follow):
			e.need()
			target, err := os.Readlink(e.path())
			links++
			if err != nil || links > mostLinks {
				return nil, Absent
			}
			e, kind, path = folder, Folder, target
			if more {
				path += "/" + rest
			}
			if strings.HasPrefix(target, "/") {
				e = r.root
			}
		case strings.Trim(rest, "/") != "" && kind == File && !e.is(unsteady):
			e.marks |= kindNeeded // the call fails, whatever the file holds
			return nil, Absent
		case strings.Trim(rest, "/") != "" && e.is(inOptional) && !e.is(optional) && !pastMissing &&
			(kind == Folder || kind == Absent):
			// Only the path's end counts. With node_modules/.bin on the PATH, every recipe comes this way.
		case strings.Trim(rest, "/") != "":
			e.glance()
			mayAppear := kind == Absent && (pastMissing || e.is(optional))
			if kind != Folder && !mayAppear {
				return nil, Absent
			}
		}
	}
	return e, kind
}

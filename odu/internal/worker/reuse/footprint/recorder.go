package footprint

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/worker/watcher"
)

// MostPaths is how many paths one recipe may touch and still be recorded.
const MostPaths = 250_000

// Recorder gathers the footprint of one run of a recipe. It is a watcher.Observer, and not safe for concurrent use.
type Recorder struct {
	view View
	// save is called before the recipe first changes something in the tree that another node made.
	save func(name string)

	root     *entry // nil once there are too many entries
	entries  int
	listings map[*entry]string
	// digests are of the files in the tree that the recipe changes, taken before it does.
	digests map[*entry]digest
	sockets sockets
	habits  habits
	found   Footprint
}

// NewRecorder starts an empty footprint. proxies are the addresses that stand for the network.
func NewRecorder(view View, proxies []string, save func(name string)) *Recorder {
	root := &entry{before: Look("/")}
	r := &Recorder{view: view, save: save, root: root, listings: map[*entry]string{}, digests: map[*entry]digest{}}
	r.sockets.proxies = proxies
	r.habits = habits{callers: map[int]caller{}, parents: map[string]bool{}}
	type zone struct {
		path       string
		set, clear marks
	}
	zones := []zone{
		{"/proc", inSystem, 0}, {"/sys", inSystem, 0}, {"/dev", inSystem, 0}, {"/dev/shm", 0, inSystem},
		{view.Home, 0, inherited}, {view.Top, inTree, 0},
	}
	if view.Checkout != "" {
		zones = append(zones, zone{view.Checkout, inCheckout, inStore | inSystem})
	}
	for _, store := range view.Stores() {
		// A tool that is told to keep its store in the tree makes outputs like any other.
		if !InTree(view.name(store)) {
			zones = append(zones, zone{store, inStore, 0})
		}
	}
	// A folder comes before what is in it, which inherits its marks.
	slices.SortStableFunc(zones, func(a, b zone) int { return cmp.Compare(len(a.path), len(b.path)) })
	for _, z := range zones {
		root.plant(z.path, z.set, z.clear)
	}
	return r
}

// Access notes one call.
func (r *Recorder) Access(a watcher.Access) {
	if r.entries > MostPaths {
		r.root, r.listings, r.digests = nil, nil, nil
	}
	if r.root == nil {
		return
	}
	if a.Op == watcher.Run {
		r.noteStart(a)
	}
	if a.Op == watcher.Move {
		r.move(a)
		return
	}
	resolve := r.resolveToChange
	if a.Op == watcher.Run {
		resolve = r.resolveToRun
	} else if reads(a.Op) || a.Op == watcher.List || a.Op == watcher.Connect {
		resolve = r.resolve
	}
	e, kind := resolve(a.Path, a.Follow, a.Thread)
	if a.Op == watcher.Connect {
		r.connectPath(a.Path, e, kind)
		return
	}
	if e == nil {
		return
	}
	if e.is(inCheckout) && kind == File && !e.is(needed) && reads(a.Op) {
		r.compareWithTested(e)
	}
	if kind == Special && !examines(a.Op) && e.order == 0 && isPipe(e.path()) {
		r.useLocal("used the pipe " + r.view.name(e.path()))
	}
	switch a.Op {
	case watcher.Examine, watcher.Probe:
		if !e.is(stumbled) && r.onlyAsksKind(e, a) {
			e.marks |= kindNeeded
		} else {
			e.glance()
		}
	case watcher.Read:
		if strings.HasSuffix(e.name, ".py") {
			r.notePython(e)
		}
		if kind == Folder || kind == Absent {
			e.glance()
		} else {
			e.need()
		}
	case watcher.Run:
		r.run(e, kind, a.Thread)
	case watcher.List:
		if !e.is(stumbled) {
			r.list(e)
		}
	case watcher.MakeFolder:
		e.need()
		r.makeFolder(e, kind)
	case watcher.Change:
		e.need()
		if kind == Folder {
			r.list(e) // rmdir asks whether it is empty
		}
		r.change(e)
	case watcher.Append:
		r.change(e)
	case watcher.Overwrite:
		r.replace(e)
	case watcher.MakeTemporary:
		if kind == Absent {
			r.replace(e)
		} else {
			e.need()
		}
	case watcher.Move, watcher.Connect:
	}
}

func examines(op watcher.Op) bool { return op == watcher.Examine || op == watcher.Probe }

func reads(op watcher.Op) bool { return examines(op) || op == watcher.Read || op == watcher.Run }

func isPipe(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// Miss notes that the watcher could not follow something.
func (r *Recorder) Miss(what string) { r.useLocal(what) }

func (r *Recorder) useLocal(what string) { r.found.Unseen = cmp.Or(r.found.Unseen, what) }

// Declare makes an input of a path, as if the recipe had read it.
func (r *Recorder) Declare(name string) {
	r.Access(watcher.Access{Op: watcher.Read, Path: r.view.Path(name), Follow: true})
}

func (r *Recorder) list(e *entry) {
	e.need()
	if _, listed := r.listings[e]; !listed {
		r.listings[e] = r.namesBefore(e)
	}
}

func (r *Recorder) makeFolder(e *entry, kind Kind) {
	if kind == Folder && e.order == 0 && e.is(inTree) && r.view.MadeBeside(r.view.name(e.path())) {
		// Had this node been the quicker, it would have made the folder.
		e.before, kind = State{}, Absent
	}
	if kind == Absent {
		e.marks |= ownFolder
		r.change(e)
	}
}

func (r *Recorder) replace(e *entry) {
	r.change(e)
	e.marks |= replaced
}

// change notes what a path is like before the recipe first changes it.
func (r *Recorder) change(e *entry) {
	if e.order != 0 {
		return
	}
	e.order = r.view.Next()
	e.unsettle()
	if !e.is(inTree) {
		return
	}
	// What the recipe leaves here may rest on what was here, and takes its place when it comes back.
	e.marks |= needed
	for folder := e.parent; folder.is(stumbled); folder = folder.parent {
		folder.marks |= needed
	}
	path := e.path()
	name := r.view.name(path)
	if e.before.Kind == Absent {
		inOwnFolder := e.parent.order != 0 && e.parent.before.Kind == Absent
		if (!inOwnFolder || e.parent.is(shared) || e.is(ownFolder)) && r.view.Claim(name, r.view.Node) {
			e.marks |= shared
		}
		return
	}
	if e.before.Kind == File || e.before.Kind == Link {
		r.digests[e] = r.view.digest(path, e.before)
	}
	switch {
	case r.view.Tracked(name) || r.view.Warm(name):
	case e.before.Kind == File && hasOtherLinks(path):
		// The change may reach names that we do not see, and a saved copy would be linked to none of them.
		e.marks |= linked
	default:
		r.save(name)
	}
}

// move notes a rename. For a folder, that is a change of every path in it, at both ends.
func (r *Recorder) move(a watcher.Access) {
	from, kind := r.resolveToChange(a.Path, false, a.Thread)
	to, kindThere := r.resolveToChange(a.To, false, a.Thread)
	if from == nil {
		kind = Look(a.Path).Kind // it may be in a store
	} else {
		from.need()
	}
	if kind == Absent {
		// The call fails, unless another thread is making the file at this moment.
		if to != nil {
			to.need()
			r.change(to)
		}
		return
	}
	if to != nil && kindThere == Folder {
		r.list(to)
	}
	r.moveEntry(a.Path, kind, from, to)
}

// moveEntry takes nil for an end that is in a store.
func (r *Recorder) moveEntry(path string, kind Kind, from, to *entry) {
	if from == nil && to == nil || r.entries > MostPaths {
		return
	}
	if from != nil {
		from.need()
		if kind == Folder {
			r.list(from)
		}
		r.change(from)
	}
	if to != nil {
		r.replace(to)
	}
	if kind != Folder {
		return
	}
	under := func(folder *entry, name string) *entry {
		if folder == nil {
			return nil
		}
		e, _ := r.step(folder, name)
		if e.is(inStore | inSystem) {
			return nil
		}
		return e
	}
	children, _ := os.ReadDir(path) // what we cannot list, the recipe cannot use either
	for _, child := range children {
		childKind := File
		if child.IsDir() {
			childKind = Folder
		}
		r.moveEntry(childPath(path, child.Name()), childKind, under(from, child.Name()), under(to, child.Name()))
	}
}

// compareWithTested notes a tracked file that the recipe reads from the user's checkout instead of the workspace.
func (r *Recorder) compareWithTested(e *entry) {
	path := e.path()
	name := strings.TrimPrefix(path, r.view.Checkout+"/")
	if !r.view.Tracked(name) {
		return
	}
	// The result holds only while the two agree, so the tested file is an input too.
	tested, kind := r.resolve(r.view.Path(name), true, 0)
	if kind != File {
		return
	}
	tested.need()
	if r.view.digestFile(path).sum != r.view.digestFile(tested.path()).sum {
		r.found.Untested = cmp.Or(r.found.Untested, path)
	}
}

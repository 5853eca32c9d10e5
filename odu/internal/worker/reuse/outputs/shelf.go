// Package outputs moves what nodes made out of a workspace's tree between runs, and back when a node is reused.
// Nothing is copied, so a folder of any size takes one rename. Its files are in the workspace's own folder:
//
//	reuse/placed        which outputs the last lane left in the tree
//	reuse/NODE/ID.list  the node's outputs as it left them, for the record with that id
//	reuse/NODE/made/    those outputs, while they are out of the tree
//	reuse/NODE/under/   what they took the place of, while they are in it
//
// Whatever goes wrong here leaves outputs that do not match their list, so that the node runs.
package outputs

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/codec"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

const (
	shelfFolder = "reuse"
	placedFile  = "reuse/placed"
)

// Shelf holds the outputs of one workspace, whose lock its owner has. It is safe for
// concurrent use, with one call at a time for each node.
type Shelf struct {
	// root keeps a link that a recipe left from leading a rename or a removal out of the workspace.
	root *os.Root
	tree string // from the root

	tidy      sync.Once
	restoring sync.Mutex

	mu      sync.Mutex
	lanes   int // how many have used the shelf
	placed  []unit
	aliases map[uint64]alias // by the stamp that a file has now
}

// A unit is a file, or a folder with all in it, that one rename moves.
type unit struct {
	node, name string
	order      uint32
	replaces   bool
}

// An alias is the stamp that a file had before Odu itself moved or copied it.
type alias struct {
	original uint64
	lastLane int
}

// aliasLanes is for how many lanes an alias that nobody asks for is kept.
const aliasLanes = 200

// Exists reports whether a lane has left a shelf in the workspace at home.
func Exists(home string) bool {
	_, err := os.Lstat(filepath.Join(home, placedFile))
	return err == nil
}

// Open moves the last lane's outputs out of the tree at top. Call it before the tree is swept.
func Open(home, top string) (*Shelf, error) {
	tree, err := filepath.Rel(home, top)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil, err
	}
	s := &Shelf{root: root, tree: tree, aliases: map[uint64]alias{}}
	r, err := codec.ReadFile(s.absolute(placedFile))
	if err != nil {
		return s, nil
	}
	// If this lane dies, the next must not take its tree for the one that the file describes.
	if err := root.Remove(placedFile); err != nil {
		root.Close()
		return nil, err
	}
	s.lanes = r.Int() + 1
	units := make([]unit, r.Count())
	for i := range units {
		units[i] = unit{r.String(), r.String(), uint32(r.Uint()), r.Bool()}
	}
	for range r.Count() {
		stamp := r.Uint()
		s.aliases[stamp] = alias{r.Uint(), r.Int()}
	}
	s.setAside(units)
	return s, nil
}

// Close notes what is in the tree now, for the next lane.
func (s *Shelf) Close() {
	defer s.root.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	var w codec.Writer
	w.Int(s.lanes)
	w.Int(len(s.placed))
	for _, u := range s.placed {
		w.String(u.node)
		w.String(u.name)
		w.Uint(uint64(u.order))
		w.Bool(u.replaces)
	}
	for stamp, a := range s.aliases {
		if s.lanes-a.lastLane > aliasLanes {
			delete(s.aliases, stamp)
		}
	}
	if len(s.placed)+len(s.aliases) == 0 {
		return
	}
	w.Int(len(s.aliases))
	for stamp, a := range s.aliases {
		w.Uint(stamp)
		w.Uint(a.original)
		w.Int(a.lastLane)
	}
	_ = w.WriteFile(s.absolute(placedFile)) // without it the outputs are swept, and their nodes run
}

func (s *Shelf) absolute(path string) string { return s.root.Name() + "/" + path }
func (s *Shelf) inTree(name string) string   { return s.tree + "/" + name }
func nodeFolder(node string) string          { return shelfFolder + "/" + node }
func made(node, name string) string          { return nodeFolder(node) + "/made/" + name }
func under(node, name string) string         { return nodeFolder(node) + "/under/" + name }

func (s *Shelf) look(path string) footprint.State {
	return footprint.LookAtOutput(unix.AT_FDCWD, s.absolute(path))
}

// setAside undoes units from the last to the first, so that each finds the tree as it left it.
func (s *Shelf) setAside(units []unit) {
	slices.SortFunc(units, func(a, b unit) int { return cmp.Compare(b.order, a.order) })
	for _, u := range units {
		_ = s.move(s.inTree(u.name), made(u.node, u.name)) // a unit may be a removal
		if u.replaces {
			_ = s.move(under(u.node, u.name), s.inTree(u.name)) // there may have been no room to save it
		}
	}
}

// move renames a path over whatever is at to.
func (s *Shelf) move(from, to string) error {
	before := s.look(from)
	if before.Kind == footprint.Absent {
		return fs.ErrNotExist
	}
	if s.root.Rename(from, to) != nil {
		s.removeAll(to)
		if err := s.root.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := s.root.Rename(from, to); err != nil {
			return err
		}
	}
	s.addAlias(s.look(to), before, true)
	return nil
}

// addAlias notes that a file which is now in one state is the one that was in another.
func (s *Shelf) addAlias(now, was footprint.State, moved bool) {
	if now == was {
		return
	}
	original := s.original(was.Stamp)
	s.mu.Lock()
	defer s.mu.Unlock()
	if moved {
		delete(s.aliases, was.Stamp)
	}
	s.aliases[now.Stamp] = alias{original, s.lanes}
}

func (s *Shelf) original(stamp uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, ok := s.aliases[stamp]
	if !ok {
		return stamp
	}
	s.aliases[stamp] = alias{a.original, s.lanes}
	return a.original
}

// removeAll also removes read-only folders, such as Go's module cache. It reports whether the path is gone.
func (s *Shelf) removeAll(path string) bool {
	if s.root.RemoveAll(path) == nil {
		return true
	}
	_ = fs.WalkDir(s.root.FS(), path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = s.root.Chmod(path, 0o700) // the next attempt tells
		}
		return nil
	})
	return s.root.RemoveAll(path) == nil
}

package outputs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/codec"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

// ErrGone says that the workspace does not have a record's outputs, or not all of them.
var ErrGone = errors.New("its outputs are not in this workspace")

// Holds reports whether the node's outputs here are those of a record. It does not check them.
func (s *Shelf) Holds(node, record string) bool {
	return s.look(listFile(node, record)).Kind == footprint.File
}

// Restore brings a record's outputs back into the tree, if they are all as the node left them.
// After an error, none is in the tree. claimant is the node's name at the site.
func (s *Shelf) Restore(node, record string, site *footprint.Site, claimant string) error {
	r, err := codec.ReadFile(s.absolute(listFile(node, record)))
	if err != nil {
		return ErrGone
	}
	count := r.Count()
	check := &check{shelf: s, node: node, listed: make(map[string]footprint.State, count)}
	var tops []footprint.Output
	var folders []string
	for range count {
		output := footprint.Output{Name: r.String(), State: footprint.DecodeState(r)}
		isTop := r.Bool()
		output.Replaces = r.Bool()
		if isTop {
			tops = append(tops, output)
		}
		if output.Kind == footprint.Folder && !output.Replaces {
			folders = append(folders, output.Name)
		}
		if output.Kind != footprint.Absent {
			check.listed[output.Name] = output.State
		}
	}
	if err := check.all(tops); err != nil {
		return err
	}
	// Other nodes must see the same makers of each folder as when this one runs.
	for _, name := range folders {
		site.Claim(name, claimant)
	}
	// Two nodes that share a folder must not both find its place free.
	s.restoring.Lock()
	defer s.restoring.Unlock()
	b := bringing{shelf: s, node: node, site: site, claimant: claimant}
	for _, top := range tops {
		if err := b.bring(top); err != nil {
			s.setAside(b.units)
			site.Forget()
			return err
		}
	}
	now := time.Now()
	_ = s.root.Chtimes(nodeFolder(node), now, now) // it only says that they are in use
	s.mu.Lock()
	defer s.mu.Unlock()
	s.placed = append(s.placed, b.units...)
	return nil
}

// check compares the outputs on the shelf with their list, and removes what others have left among them.
type check struct {
	shelf   *Shelf
	node    string
	listed  map[string]footprint.State
	found   atomic.Int64
	workers errgroup.Group
}

func (c *check) all(tops []footprint.Output) error {
	c.workers.SetLimit(runtime.GOMAXPROCS(0))
	c.workers.Go(func() error {
		for _, top := range tops {
			if top.Kind == footprint.Absent {
				continue
			}
			if err := c.entry(unix.AT_FDCWD, c.shelf.absolute(made(c.node, top.Name)), top.Name); err != nil {
				return err
			}
		}
		return nil
	})
	if err := c.workers.Wait(); err != nil {
		return err
	}
	if int(c.found.Load()) != len(c.listed) {
		return ErrGone
	}
	return nil
}

// entry checks what is at a path from an open folder, and all that is in it.
func (c *check) entry(parent int, path, name string) error {
	want, listed := c.listed[name]
	if !listed {
		if !c.shelf.removeAll(made(c.node, name)) {
			return ErrGone
		}
		return nil
	}
	state := footprint.LookAtOutput(parent, path)
	if state != want {
		state.Stamp = c.shelf.original(state.Stamp)
	}
	if state.Kind == footprint.Absent {
		return ErrGone
	}
	if state != want {
		return fmt.Errorf("its output %s was changed", name)
	}
	c.found.Add(1)
	if state.Kind != footprint.Folder {
		return nil
	}
	fd, err := unix.Openat(parent, path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return ErrGone
	}
	if c.workers.TryGo(func() error { return c.folder(fd, name) }) {
		return nil
	}
	return c.folder(fd, name)
}

// folder checks what is in an open folder, and closes it.
func (c *check) folder(fd int, name string) error {
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	children, err := folder.Readdirnames(0)
	if err != nil {
		return ErrGone
	}
	for _, child := range children {
		if err := c.entry(fd, child, name+"/"+child); err != nil {
			return err
		}
	}
	return nil
}

// bringing is one node's outputs on their way back.
type bringing struct {
	shelf          *Shelf
	node, claimant string
	site           *footprint.Site
	units          []unit
}

func (b *bringing) bring(output footprint.Output) error {
	s, name := b.shelf, output.Name
	inTheWay := fmt.Errorf("something else is in the place of its output %s", name)
	there := s.look(s.inTree(name)).Kind
	if !output.Replaces {
		b.site.Claim(name, b.claimant)
	}
	switch {
	case output.Replaces:
		defer b.site.Forget()
		if s.move(s.inTree(name), under(b.node, name)) != nil {
			return inTheWay
		}
	case there == footprint.Folder && output.Kind == footprint.Folder:
		return b.merge(name)
	case there != footprint.Absent:
		return inTheWay
	}
	placed := output.Kind == footprint.Absent || s.place(made(b.node, name), s.inTree(name)) == nil
	if placed || output.Replaces {
		b.units = append(b.units, unit{b.node, name, b.site.Next(), output.Replaces})
	}
	if !placed {
		return inTheWay
	}
	return nil
}

// merge brings what is in a folder that a node beside this one has made too.
func (b *bringing) merge(name string) error {
	children, err := fs.ReadDir(b.shelf.root.FS(), made(b.node, name))
	if err != nil {
		return ErrGone
	}
	for _, child := range children {
		output := footprint.Output{Name: name + "/" + child.Name()}
		output.State = b.shelf.look(made(b.node, output.Name))
		if err := b.bring(output); err != nil {
			return err
		}
	}
	return nil
}

// place is move for a path that must be free: it never removes what a running node has just put there.
func (s *Shelf) place(from, to string) error {
	before := s.look(from)
	if err := s.root.Rename(from, to); err != nil {
		return err
	}
	s.addAlias(s.look(to), before, true)
	return nil
}

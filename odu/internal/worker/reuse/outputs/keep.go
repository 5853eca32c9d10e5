package outputs

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/codec"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

const (
	// mostSaved bounds the copies of other nodes' files that one node changes. Past it, those nodes run again.
	mostSaved = 256 << 20
	// savedFileCost stands for the time that even an empty copy takes.
	savedFileCost = 32 << 10
	// idleFor is how long the outputs of a node that no pipeline asks for are kept.
	idleFor = 7 * 24 * time.Hour
)

// Slot takes the outputs of a node that is running. It is not safe for concurrent use.
type Slot struct {
	shelf   *Shelf
	node    string
	saved   int64
	emptied chan struct{}
}

// Replace drops a node's outputs, because it is about to run. Call Keep when it has ended.
func (s *Shelf) Replace(node string) *Slot {
	s.mu.Lock()
	s.placed = slices.DeleteFunc(s.placed, func(u unit) bool { return u.node == node })
	s.mu.Unlock()
	// A large folder takes a while to remove, and the recipe need not wait.
	trash := nodeFolder("trash-" + rand.Text())
	_ = s.root.Rename(nodeFolder(node), trash) // it may have none
	slot := &Slot{shelf: s, node: node, emptied: make(chan struct{})}
	go func() {
		defer close(slot.emptied)
		s.removeAll(trash)
		s.tidy.Do(s.removeIdle)
	}()
	return slot
}

func (s *Shelf) removeIdle() {
	entries, _ := fs.ReadDir(s.root.FS(), shelfFolder) // there may be none yet
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && entry.IsDir() && time.Since(info.ModTime()) > idleFor {
			s.removeAll(nodeFolder(entry.Name()))
		}
	}
}

// Save copies another node's output that this one is about to change, so that the change can be undone.
func (slot *Slot) Save(name string) {
	s := slot.shelf
	from, to := s.inTree(name), under(slot.node, name)
	before := s.look(from)
	info, err := s.root.Lstat(from)
	if err != nil {
		return
	}
	slot.saved += info.Size() + savedFileCost
	if slot.saved > mostSaved || s.root.MkdirAll(filepath.Dir(to), 0o777) != nil {
		return
	}
	if s.copy(from, to, info) == nil && s.look(from) == before {
		s.addAlias(s.look(to), before, false)
	}
}

func (s *Shelf) copy(from, to string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.Join(s.root.MkdirAll(to, 0o777), s.root.Chmod(to, info.Mode()))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := s.root.Readlink(from)
		if err != nil {
			return err
		}
		return s.root.Symlink(target, to)
	case !info.Mode().IsRegular():
		return errors.ErrUnsupported
	}
	in, err := s.root.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := s.root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode()), out.Close(), s.root.Chtimes(to, time.Time{}, info.ModTime()))
}

// Keep notes what the node left in the tree. The outputs come back for the record with this id; with "", for none.
// Even then they are set aside, so that the outputs that they are in or over stay whole.
func (slot *Slot) Keep(record string, outputs []footprint.Output) error {
	<-slot.emptied
	s := slot.shelf
	if len(outputs) == 0 {
		return nil
	}
	shareFoldersAbove(outputs)
	var units []unit
	var w codec.Writer
	w.Int(len(outputs))
	folders := map[string]*footprint.Output{}
	for i := range outputs {
		output := &outputs[i]
		parent := folders[filepath.Dir(output.Name)]
		if output.Kind == footprint.Folder || output.Replaces {
			folders[output.Name] = output
		}
		if output.Shared {
			// The folder itself does not go aside with this node, which may have put nothing in it.
			_ = s.root.MkdirAll(made(slot.node, output.Name), 0o777)
		} else if parent == nil || parent.Shared {
			units = append(units, unit{slot.node, output.Name, output.Order, output.Replaces})
		}
		w.String(output.Name)
		output.Encode(&w)
		w.Bool(parent == nil)
		w.Bool(output.Replaces)
	}
	s.mu.Lock()
	s.placed = append(s.placed, units...)
	s.mu.Unlock()
	if err := s.root.MkdirAll(made(slot.node, ""), 0o700); err != nil || record == "" {
		return err
	}
	return w.WriteFile(s.absolute(listFile(slot.node, record)))
}

// shareFoldersAbove marks the new folders that hold a shared one, since they cannot be moved whole.
func shareFoldersAbove(outputs []footprint.Output) {
	holdsShared := map[string]bool{}
	for i, output := range slices.Backward(outputs) {
		if output.Shared || holdsShared[output.Name] && !output.Replaces {
			outputs[i].Shared = true
			holdsShared[filepath.Dir(output.Name)] = true
		}
	}
}

func listFile(node, record string) string { return nodeFolder(node) + "/" + record + ".list" }

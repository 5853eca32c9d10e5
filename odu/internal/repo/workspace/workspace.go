// Package workspace makes the folders that recipes run in.
//
// [Store.Take] locks a workspace for a lane, and [Workspace.Prepare] makes it
// hold exactly one content of a mirror, whatever the last run left there.
package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Store is one machine's mirrors and workspaces. Any number of goroutines and
// processes may use it at once.
type Store struct {
	mirror.Store
	Workspaces string `json:"workspaces"` // their folder
}

// NewStore is the store in these two folders.
func NewStore(mirrors, workspaces string) Store {
	return Store{Store: mirror.Store{Mirrors: mirrors}, Workspaces: workspaces}
}

// Workspace is a locked folder that one lane runs in. It belongs to the
// goroutine that took it. Its home holds the tree, and Odu's records of it:
//
//	tree/NAME  the tree
//	lock       held by the lane, and by its guardian
//	owner      who used it last, and what they keep; its time is that of the last use
//	stamps     what each file looked like after the last checkout
//	index-N    git's index for module N, out of the recipes' way
//	kept/      odu:keep paths, between runs
//	copied     the odu:copy files that are in the tree now
//	scratch/   the lane's own
type Workspace struct {
	// Dir is the top of the tree.
	Dir string
	// Scratch is a private folder outside the tree, emptied when the lane ends.
	Scratch string

	store   Store
	env     environ.Env
	content mirror.Content
	home    string
	lock    *filelock.Lock
	owner   owner
	resumed bool

	// Prepare sets these.
	manifest mirror.Manifest
	stamps   stamps

	copied     []string // what Copy has copied, in order
	copiedFrom string
}

// Take locks a free workspace for c. pipeline is the folder of the user's
// justfile: it gets the workspace that it used last if that is free, and never
// one in which another pipeline keeps files. Call Prepare before running
// anything in it, and Release afterwards.
func (s Store) Take(env environ.Env, c mirror.Content, pipeline string) (*Workspace, error) {
	return s.takeIn(filepath.Join(s.Workspaces, c.Mirror), env, c, pipeline)
}

// takeIn is Take among the workspaces in the folder base.
func (s Store) takeIn(base string, env environ.Env, c mirror.Content, pipeline string) (*Workspace, error) {
	id := disk.Digest(pipeline)
	for _, home := range byPreference(disk.Children(base), id) {
		w, err := s.take(env, c, home, id, nil)
		if !errors.Is(err, errNotFree) {
			return w, err
		}
	}
	for n := 1; ; n++ {
		home := filepath.Join(base, strconv.Itoa(n))
		if err := os.MkdirAll(home, 0o700); err != nil {
			return nil, err
		}
		w, err := s.take(env, c, home, id, nil)
		if !errors.Is(err, errNotFree) {
			return w, err
		}
	}
}

// byPreference orders workspaces for a pipeline: those with its kept paths, its other ones, and the rest.
func byPreference(homes []string, pipeline string) []string {
	var keeping, own, others []string
	for _, home := range homes {
		o, _ := readOwner(home) // take reads it again, under the lock
		switch {
		case o.Pipeline == pipeline && o.keeps():
			keeping = append(keeping, home)
		case o.Pipeline == pipeline:
			own = append(own, home)
		default:
			others = append(others, home)
		}
	}
	return slices.Concat(keeping, own, others)
}

var errNotFree = errors.New("the workspace is in use, or has just been pruned")

// take locks one workspace. If that has one of labels, it is resumed.
func (s Store) take(env environ.Env, c mirror.Content, home, pipeline string, labels []string) (*Workspace, error) {
	lock, err := filelock.Try(filepath.Join(home, "lock"))
	if errors.Is(err, filelock.ErrHeld) || errors.Is(err, os.ErrNotExist) {
		return nil, errNotFree
	}
	if err != nil {
		return nil, err
	}
	w := &Workspace{store: s, env: env, content: c, home: home, lock: lock}
	// Tools name things after the folder, so it has the repository's name.
	w.Dir = filepath.Join(home, "tree", c.RepoName())
	w.Scratch = w.path("scratch")
	if err := w.claim(pipeline, labels); err != nil {
		lock.Release()
		return nil, err
	}
	return w, nil
}

// claim makes a locked workspace the pipeline's own.
func (w *Workspace) claim(pipeline string, labels []string) (err error) {
	w.owner, err = readOwner(w.home)
	if err != nil {
		return err
	}
	if w.owner.Pipeline != pipeline && w.owner.keeps() {
		return errNotFree
	}
	w.owner.Pipeline = pipeline
	w.resumed = slices.Contains(labels, w.owner.Label) && disk.Exists(w.Dir)
	if !w.resumed {
		w.owner.Label = ""
	}
	if err := w.saveOwner(); err != nil {
		return err
	}
	if err := Scrub(w.home); err != nil {
		return err
	}
	return os.Mkdir(w.Scratch, 0o700)
}

func (w *Workspace) path(name string) string { return filepath.Join(w.home, name) }

// Home is the folder above Dir and Scratch. Whatever else is put there lasts as
// long as the workspace. Pass it to Scrub if the lane dies.
func (w *Workspace) Home() string { return w.home }

// Lock is the locked file. A process that inherits it keeps the workspace taken.
func (w *Workspace) Lock() *os.File { return w.lock.File() }

// Release deletes what the lane must not leave behind, and frees the workspace.
func (w *Workspace) Release() error {
	defer w.lock.Release()
	return Scrub(w.home)
}

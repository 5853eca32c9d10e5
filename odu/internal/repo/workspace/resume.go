package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Label names what the tree holds now, so that Resume can find it until the workspace is next taken.
func (w *Workspace) Label(label string) error {
	w.owner.Label = label
	return w.saveOwner()
}

// Resume is Take, but prefers a workspace that has one of these labels. If it
// finds one, Prepare and Keep leave the tree as it is.
func (s Store) Resume(env environ.Env, c mirror.Content, pipeline string, labels []string) (*Workspace, error) {
	for _, home := range disk.Children(filepath.Join(s.Workspaces, c.Mirror)) {
		o, _ := readOwner(home) // take reads it again, under the lock
		if !slices.Contains(labels, o.Label) {
			continue
		}
		w, err := s.take(env, c, home, disk.Digest(pipeline), labels)
		if !errors.Is(err, errNotFree) {
			return w, err
		}
	}
	return s.Take(env, c, pipeline)
}

// Resumed reports whether the tree is as an earlier lane left it.
func (w *Workspace) Resumed() bool { return w.resumed }

// HandToUser says that a person may change the tree from now on. The kept
// paths outlive a sweep, so they are dropped if any of them then changes.
func (w *Workspace) HandToUser() error {
	if w.owner.EditedSince != 0 {
		return nil
	}
	// Writing a file shows the time by the file system's own clock.
	if err := w.saveOwner(); err != nil {
		return err
	}
	info, err := os.Stat(w.path("owner"))
	if err != nil {
		return err
	}
	w.owner.EditedSince = info.ModTime().UnixNano()
	return w.saveOwner()
}

var errEdited = errors.New("a kept path was edited")

// keptWasEdited reports whether a kept path at or under these may have changed since HandToUser.
func (w *Workspace) keptWasEdited(strays []string) bool {
	if w.owner.EditedSince == 0 || !w.owner.InTree {
		return false
	}
	check := func(rel string, st *unix.Stat_t) (bool, error) {
		if st.Ctim.Nano() >= w.owner.EditedSince && Covers(w.owner.Keep, rel) {
			return false, errEdited
		}
		return true, nil
	}
	return slices.ContainsFunc(strays, func(rel string) bool { return disk.Walk(w.Dir, rel, check) != nil })
}

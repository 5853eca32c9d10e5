package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
)

// sweep removes whatever is not as the stamps say, but first moves kept paths
// aside. It reports whether every stamped file is certainly still there.
func (w *Workspace) sweep(last stamps) (intact bool, err error) {
	if err := w.sweepBesideTree(); err != nil {
		return false, err
	}
	strays, unchanged, err := w.findStrays(last)
	if err != nil {
		return false, err
	}
	edited := w.keptWasEdited(strays)
	for _, rel := range strays {
		if _, tracked := last.files[rel]; !tracked && !edited {
			if err := w.setKeptAside(rel); err != nil {
				return false, err
			}
		}
		if err := disk.RemoveAll(filepath.Join(w.Dir, rel)); err != nil {
			return false, err
		}
	}
	if w.owner.InTree || w.owner.EditedSince != 0 {
		w.owner.InTree, w.owner.EditedSince = false, 0
		err = w.saveOwner()
	}
	return len(last.files) > 0 && unchanged == len(last.files), err
}

// sweepBesideTree removes what a recipe wrote to "..", where the next one would find it.
func (w *Workspace) sweepBesideTree() error {
	parent := filepath.Dir(w.Dir)
	_ = os.Chmod(parent, 0o700) // the listing reports what matters
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == filepath.Base(w.Dir) {
			continue
		}
		if err := disk.RemoveAll(filepath.Join(parent, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// findStrays lists the paths that are new or changed, and counts those that are
// certainly neither. It gives a folder its permissions back.
func (w *Workspace) findStrays(last stamps) (strays []string, unchanged int, err error) {
	var mu sync.Mutex // guards strays
	var count atomic.Int64
	err = disk.WalkParallel(w.Dir, func(rel string, st *unix.Stat_t) (bool, error) {
		was, tracked := last.files[rel]
		if tracked && was == disk.Stamp(st) {
			if last.vouchFor(st) {
				count.Add(1)
			}
			return true, nil
		}
		folderMode, err := strconv.ParseUint(was, 36, 32)
		if err == nil && disk.IsDir(st) {
			count.Add(1)
			return true, unix.Chmod(filepath.Join(w.Dir, rel), uint32(folderMode)&^unix.S_IFMT)
		}
		mu.Lock()
		defer mu.Unlock()
		strays = append(strays, rel)
		return false, nil
	})
	return strays, int(count.Load()), err
}

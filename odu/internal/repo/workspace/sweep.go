package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// sweep removes whatever is not as the stamps say, but first moves kept paths
// aside. It reports whether every stamped file is certainly still there.
func (w *Workspace) sweep(last stamps) (intact bool, err error) {
	// A recipe may have written beside the tree, where the next one would find it.
	parent := filepath.Dir(w.Dir)
	_ = os.Chmod(parent, 0o700) // the listing reports what matters
	beside, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for _, entry := range beside {
		if entry.Name() != filepath.Base(w.Dir) {
			if err := removeAll(filepath.Join(parent, entry.Name())); err != nil {
				return false, err
			}
		}
	}
	var strays []string
	var mu sync.Mutex // guards strays
	var found atomic.Int64
	err = walkWide(w.Dir, func(rel string, st *unix.Stat_t) (bool, error) {
		was, tracked := last.files[rel]
		if tracked && was == stamp(st) {
			// Within one tick of the clock a second write leaves no trace.
			if isDir(st) || st.Ctim.Nano() < last.taken.UnixNano() {
				found.Add(1)
			}
			return true, nil
		}
		if mode, err := strconv.ParseUint(was, 36, 32); err == nil && isDir(st) { // a folder with other permissions
			found.Add(1)
			return true, unix.Chmod(filepath.Join(w.Dir, rel), uint32(mode)&^unix.S_IFMT)
		}
		mu.Lock()
		defer mu.Unlock()
		strays = append(strays, rel)
		return false, nil
	})
	for _, rel := range strays {
		if _, tracked := last.files[rel]; err == nil && !tracked {
			err = w.park(rel)
		}
		if err == nil {
			err = removeAll(filepath.Join(w.Dir, rel))
		}
	}
	return len(last.files) > 0 && int(found.Load()) == len(last.files), err
}

// removeAll also removes read-only folders, such as Go's module cache.
func removeAll(top string) error {
	if os.RemoveAll(top) == nil {
		return nil
	}
	_ = walk(top, ".", func(rel string, st *unix.Stat_t) (bool, error) { // the next attempt reports what is left
		return isDir(st) && os.Chmod(filepath.Join(top, rel), 0o700) == nil, nil
	})
	return os.RemoveAll(top)
}

// copyFile makes a new file with from's content, permissions and time.
func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

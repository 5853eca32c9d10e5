// Package disk walks, stamps, copies and removes the files of trees that
// recipes have had their way with.
package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Exists reports whether anything is at path, be it a dangling symlink.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether st describes a folder.
func IsDir(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

// WrittenWithin reports whether the file is younger than age.
func WrittenWithin(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) < age
}

// Children lists a folder as full paths, in order. One that cannot be read has none.
func Children(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

// RemoveAll is os.RemoveAll that also removes read-only folders, such as Go's module cache.
func RemoveAll(top string) error {
	if err := os.RemoveAll(top); err == nil {
		return nil
	}
	// The second attempt reports whatever this could not open.
	_ = Walk(top, ".", func(rel string, st *unix.Stat_t) (bool, error) {
		return IsDir(st) && os.Chmod(filepath.Join(top, rel), 0o700) == nil, nil
	})
	return os.RemoveAll(top)
}

// RemoveLocked removes a folder while the caller holds the file "lock" in it.
// It starts with the entries named first, which vouch for the rest. The lock
// goes last, so that nobody can take a new one on a half-removed folder.
func RemoveLocked(dir string, first ...string) error {
	var paths []string
	for _, name := range first {
		paths = append(paths, filepath.Join(dir, name))
	}
	lock := filepath.Join(dir, "lock")
	rest := slices.DeleteFunc(Children(dir), func(path string) bool { return path == lock })
	for _, path := range slices.Concat(paths, rest, []string{lock}) {
		if err := RemoveAll(path); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // someone may already be using the folder again
	return nil
}

// CopyFile makes a new file with from's content, permissions and time.
func CopyFile(from, to string) error {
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
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

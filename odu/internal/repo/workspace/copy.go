package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// Copy copies in the files of checkout that globs cover and that are not part
// of the content, and names them. They are deleted when the lane ends.
func (w *Workspace) Copy(checkout string, globs []string) ([]string, error) {
	names, err := findFiles(checkout, globs)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(rel string) bool { return w.Tracked(rel) || w.behindNonFolder(rel) })
	w.copied, w.copiedFrom = names, checkout
	var list []string
	for _, name := range names {
		list = append(list, path.Join("tree", filepath.Base(w.Dir), name))
	}
	// The list comes first, so that a crash cannot strand a copy.
	if err := os.WriteFile(w.path("copied"), []byte(git.JoinRecords(list)), 0o600); err != nil {
		return nil, err
	}
	for _, name := range names {
		to := filepath.Join(w.Dir, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return nil, err
		}
		if err := disk.RemoveAll(to); err != nil {
			return nil, err
		}
		if err := disk.CopyFile(filepath.Join(checkout, name), to); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Copied is what Copy has named.
func (w *Workspace) Copied() []string { return w.copied }

// StampCopies gives a text that changes whenever the files do that Copy would take from checkout.
// globs are from its folder dir.
func StampCopies(checkout, dir string, globs []string) string {
	// A lane reports either error.
	rooted, _ := Globs(dir, globs)
	names, _ := findFiles(checkout, rooted)
	var stamps strings.Builder
	for _, name := range names {
		var st unix.Stat_t
		_ = unix.Stat(filepath.Join(checkout, name), &st) // it may have gone since
		fmt.Fprintf(&stamps, "%q %v\n", name, disk.Stamp(&st))
	}
	return stamps.String()
}

// checkForCopies names a path that has the content of an odu:copy file, which must never be stored.
func (w *Workspace) checkForCopies(paths []string) error {
	private := map[int64][]string{} // by size
	for _, name := range w.copied {
		// A recipe may have changed the copy, or moved it.
		for _, file := range []string{filepath.Join(w.Dir, name), filepath.Join(w.copiedFrom, name)} {
			info, err := os.Stat(file)
			if err == nil && info.Size() > 0 {
				private[info.Size()] = append(private[info.Size()], file)
			}
		}
	}
	for _, rel := range paths {
		changed := filepath.Join(w.Dir, rel)
		info, err := os.Lstat(changed)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if slices.ContainsFunc(private[info.Size()], func(file string) bool { return mayBeSame(file, changed) }) {
			return fmt.Errorf("%s has the content of an odu:copy file; have git ignore it", rel)
		}
	}
	return nil
}

func mayBeSame(a, b string) bool {
	first, firstErr := os.ReadFile(a)
	second, secondErr := os.ReadFile(b)
	return firstErr != nil || secondErr != nil || bytes.Equal(first, second)
}

// findFiles lists, in order, the files under top that globs cover. A symlink to a file counts as one.
func findFiles(top string, globs []string) ([]string, error) {
	var names []string
	add := func(rel string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(strings.Split(rel, "/"), ".git") {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := os.Stat(filepath.Join(top, rel))
		if err == nil && info.Mode().IsRegular() {
			names = append(names, rel)
		}
		return nil
	}
	files := os.DirFS(top)
	addAll := func(rel string, _ fs.DirEntry) error {
		err := fs.WalkDir(files, rel, add)
		if errors.Is(err, fs.ErrNotExist) { // a dangling symlink
			return nil
		}
		return err
	}
	for _, glob := range globs {
		if err := doublestar.GlobWalk(files, glob, addAll, doublestar.WithNoFollow()); err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// behindNonFolder reports whether the way to rel goes through a symlink or a
// file. A symlink could lead outside the tree.
func (w *Workspace) behindNonFolder(rel string) bool {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		info, err := os.Lstat(filepath.Join(w.Dir, dir))
		if err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// Scrub deletes the copied files and the scratch folder of the workspace at
// home. The caller holds its lock.
func Scrub(home string) error {
	scratchErr := disk.RemoveAll(filepath.Join(home, "scratch"))
	list, err := os.ReadFile(filepath.Join(home, "copied"))
	if errors.Is(err, fs.ErrNotExist) {
		return scratchErr
	}
	for _, name := range git.Records(string(list)) {
		err = errors.Join(err, removeCopy(home, name))
	}
	if err == nil {
		err = os.Remove(filepath.Join(home, "copied"))
	}
	return errors.Join(scratchErr, err)
}

// removeCopy opens the folders on the way to a copy, and stops at one that a
// recipe replaced: a symlink could lead to the user's original.
func removeCopy(home, name string) error {
	dir := home
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		dir = filepath.Join(dir, part)
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			return nil
		}
		_ = os.Chmod(dir, info.Mode().Perm()|0o700) // the removal reports what matters
	}
	return disk.RemoveAll(filepath.Join(home, name))
}

package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"
)

// Globs makes globs that are relative to dir relative to the top of the tree.
func Globs(dir string, globs []string) ([]string, error) {
	var escaped strings.Builder
	for _, c := range []byte(dir) {
		if strings.IndexByte(`\*?[]{}`, c) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(c)
	}
	rooted := make([]string, len(globs))
	for i, glob := range globs {
		rooted[i] = path.Join(escaped.String(), glob)
		if path.IsAbs(glob) || !filepath.IsLocal(rooted[i]) || !doublestar.ValidatePattern(rooted[i]) {
			return nil, fmt.Errorf("%q is not a glob for paths inside the repository", glob)
		}
	}
	return rooted, nil
}

// covers reports whether a glob matches rel or a folder that holds it.
func covers(globs []string, rel string) bool {
	for ; rel != "."; rel = path.Dir(rel) {
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) }) {
			return true
		}
	}
	return false
}

// moveCovered moves what globs cover at or under from/rel to the same place
// under to. Where that place is taken, folders merge and anything else stays behind.
func moveCovered(from, to, rel string, globs []string) error {
	return walk(from, rel, func(rel string, st *unix.Stat_t) (bool, error) {
		source, target := filepath.Join(from, rel), filepath.Join(to, rel)
		if path.Base(rel) == ".git" {
			return false, nil
		}
		if isDir(st) && st.Mode&0o700 != 0o700 {
			if err := os.Chmod(source, fs.FileMode(st.Mode).Perm()|0o700); err != nil {
				return false, err
			}
		}
		if info, err := os.Lstat(target); err == nil {
			return info.IsDir(), nil
		}
		if !covers(globs, rel) {
			return true, nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return false, err
		}
		return false, os.Rename(source, target)
	})
}

// park moves the kept paths at or under rel out of the tree. There they are
// safe from a checkout, and from runs that keep nothing.
func (w *Workspace) park(rel string) error {
	if !w.owner.InTree {
		return nil
	}
	return moveCovered(w.Dir, w.path("kept"), rel, w.owner.Keep)
}

// Keep brings back the ignored paths that globs cover, as this checkout's last
// run left them, and saves them for its next. It names those that it dropped
// because git does not ignore them. Call it after Prepare.
func (w *Workspace) Keep(ctx context.Context, root string, globs []string) (dropped []string, err error) {
	if len(globs) > 0 || w.owner.keeps() {
		roots := map[string][]string{}
		maps.Copy(roots, w.owner.Roots)
		roots[root] = globs
		maps.DeleteFunc(roots, func(_ string, globs []string) bool { return len(globs) == 0 })
		w.owner.Roots = roots
		if err := w.setOwner(globs, len(globs) > 0); err != nil {
			return nil, err
		}
	}
	kept := w.path("kept")
	if !exists(kept) {
		return nil, nil
	}
	// What another root keeps stays aside.
	all, old := slices.Concat(slices.Collect(maps.Values(w.owner.Roots))...), filepath.Join(w.Scratch, "kept")
	if err := errors.Join(os.Rename(kept, old), moveCovered(old, w.Dir, ".", globs), moveCovered(old, kept, ".", all), removeAll(old)); err != nil {
		return nil, err
	}
	for _, mod := range w.modules {
		out, err := w.git(mod).withEnv("LC_ALL=C").withConfig("core.quotePath=false").run(ctx, "", "clean", "-ffd")
		if err != nil {
			return nil, err
		}
		for _, line := range lines(out) {
			dropped = append(dropped, path.Join(mod.Path, strings.TrimPrefix(line, "Removing ")))
		}
	}
	return dropped, nil
}

// Copy copies in the files of checkout that globs cover and that are not part
// of the content, and names them. They are deleted when the lane ends.
func (w *Workspace) Copy(checkout string, globs []string) ([]string, error) {
	content := readStamps(w.path("stamps")).files
	var names []string
	add := func(rel string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if _, tracked := content[rel]; tracked || slices.Contains(strings.Split(rel, "/"), ".git") {
			return nil
		}
		// Through a symlinked folder of the content, the copy could land outside the tree.
		for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(filepath.Join(w.Dir, dir)); err == nil && !info.IsDir() {
				return nil
			}
		}
		if info, err := os.Stat(filepath.Join(checkout, rel)); err == nil && info.Mode().IsRegular() {
			names = append(names, rel)
		}
		return nil
	}
	files := os.DirFS(checkout)
	for _, glob := range globs {
		err := doublestar.GlobWalk(files, glob, func(rel string, _ fs.DirEntry) error {
			if err := fs.WalkDir(files, rel, add); !errors.Is(err, fs.ErrNotExist) { // a dangling symlink
				return err
			}
			return nil
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	var list []string
	for _, name := range names {
		list = append(list, path.Join("tree", filepath.Base(w.Dir), name))
	}
	// The list comes first, so that a crash cannot strand a copy.
	if err := os.WriteFile(w.path("copied"), []byte(terminated(list, "\x00")), 0o600); err != nil {
		return nil, err
	}
	for _, name := range names {
		to := filepath.Join(w.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), removeAll(to), copyFile(filepath.Join(checkout, name), to)); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// Scrub deletes the copied files and the scratch folder of the workspace at
// home. The caller holds its lock.
func Scrub(home string) error {
	scratchErr := removeAll(filepath.Join(home, "scratch"))
	list, err := os.ReadFile(filepath.Join(home, "copied"))
	if errors.Is(err, fs.ErrNotExist) {
		return scratchErr
	}
	for _, name := range records(string(list)) {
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
	return removeAll(filepath.Join(home, name))
}

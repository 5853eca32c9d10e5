package patch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/traits"
)

// original is a file as it was before the patch.
type original struct {
	mode fs.FileMode
	data []byte // a symlink's is its target
}

// prepareToWrite checks that the result fits, and remembers the files that it changes. Git removes
// them all before it writes any, and a failure would leave them so, with the user's edits lost.
func (m *merge) prepareToWrite(ctx context.Context) error {
	if _, err := m.git.Run(ctx, m.result, "apply", "--check"); err != nil {
		return api.Refuse(api.CheckoutRefused, "nothing was applied: %s", errorLines(err))
	}
	m.originals = map[string]original{}
	for _, path := range m.changed {
		if !m.hasFile(path) {
			continue
		}
		file, err := readOriginal(m.full(path))
		if err != nil {
			return api.Refuse(api.CheckoutRefused, "nothing was applied: %v", err)
		}
		m.originals[path] = file
	}
	return nil
}

// writeAll writes the result of every merge, or of none.
func writeAll(ctx context.Context, merges []*merge) error {
	for i, m := range merges {
		err := m.write(ctx)
		if err == nil {
			continue
		}
		written := merges[:i+1]
		if git.Said(err, "patch does not apply") { // a file was saved just now, and git has written none
			written = merges[:i]
		}
		var undoErr error
		for _, m := range written {
			undoErr = errors.Join(undoErr, m.undo())
		}
		if undoErr != nil {
			return api.Refuse(api.CheckoutRefused, "the files could not be written (%v), nor all be put back: %v",
				err, undoErr)
		}
		return api.Refuse(api.CheckoutRefused, "nothing was applied, since the files could not be written: %v", err)
	}
	return nil
}

func (m *merge) write(ctx context.Context) error {
	if m.result == "" {
		return nil
	}
	// New files get the permissions that the user's own command would give them.
	if _, err := m.git.WithUmask(traits.Umask(m.git.Env())).Run(ctx, m.result, "apply"); err != nil {
		return err
	}
	m.keepPermissions()
	return m.checkRemovals(ctx)
}

// checkRemovals finds a file that git could not remove, of which it only warns.
func (m *merge) checkRemovals(ctx context.Context) error {
	listing, err := m.git.Run(ctx, "", "ls-files", "-z")
	if err != nil {
		return err
	}
	remains := map[string]bool{}
	for _, path := range git.Records(listing) {
		remains[path] = true
	}
	for path := range m.originals {
		if !remains[path] && m.hasFile(path) {
			return fmt.Errorf("%s cannot be removed", path)
		}
	}
	return nil
}

func readOriginal(path string) (original, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return original{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return original{mode: info.Mode(), data: []byte(target)}, err
	}
	data, err := os.ReadFile(path)
	return original{mode: info.Mode(), data: data}, err
}

// keepPermissions gives files those that they had. Git knows only whether a file is executable.
func (m *merge) keepPermissions() {
	for path, was := range m.originals {
		full := m.full(path)
		now, err := os.Lstat(full)
		if err != nil || !now.Mode().IsRegular() || !was.mode.IsRegular() {
			continue
		}
		mode := was.mode.Perm()
		if (now.Mode()^mode)&0o100 != 0 { // the patch changed it
			mode &^= 0o111
			if now.Mode()&0o100 != 0 {
				mode |= (mode & 0o444) >> 2 // whoever may read it may run it
			}
		}
		_ = os.Chmod(full, mode) // some file systems have no permissions
	}
}

// undo takes back as much of a patch as git has applied.
func (m *merge) undo() error {
	var errs []error
	for _, path := range m.changed {
		full := m.full(path)
		was, existed := m.originals[path]
		now, err := readOriginal(full)
		untouched := err == nil && existed && now.mode == was.mode && string(now.data) == string(was.data)
		if m.hasFile(path) && !untouched {
			errs = append(errs, os.Remove(full))
		}
	}
	for path, was := range m.originals {
		if !m.hasFile(path) {
			errs = append(errs, restore(m.full(path), was))
		}
	}
	return errors.Join(errs...)
}

func restore(path string, was original) error {
	if disk.Exists(path) {
		_ = os.Remove(path) // an empty folder that has taken its place; else the write says what is amiss
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if was.mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(was.data), path)
	}
	if err := os.WriteFile(path, was.data, 0o600); err != nil {
		return err
	}
	return os.Chmod(path, was.mode.Perm())
}

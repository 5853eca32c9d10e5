package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// owner is the pipeline that used a workspace last, and what it keeps there.
// Globs start at the top of the tree.
type owner struct {
	Pipeline string `json:"checkout"` // a digest of its folder
	// Label says what the tree holds. EditedSince is when a person was first let in, in Unix nanoseconds.
	Label       string `json:"label,omitzero"`
	EditedSince int64  `json:"editedSince,omitzero"`
	// Roots has the globs of each root recipe that keeps paths.
	Roots map[string][]string `json:"roots,omitzero"`
	// Keep is the globs of the root that ran last. InTree says that its paths
	// are still in the tree, rather than set aside.
	Keep   []string `json:"keep,omitzero"`
	InTree bool     `json:"inTree,omitzero"`
}

func (o owner) keeps() bool { return len(o.Keep) > 0 || len(o.Roots) > 0 }

// readOwner gives no owner for a new workspace, or one whose record a crash cut short.
func readOwner(home string) (owner, error) {
	data, err := os.ReadFile(filepath.Join(home, "owner"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return owner{}, err
	}
	var o owner
	if err := json.Unmarshal(data, &o); err != nil {
		return owner{}, nil
	}
	return o, nil
}

func (w *Workspace) saveOwner() error {
	data, err := json.Marshal(w.owner)
	if err != nil {
		return err
	}
	return os.WriteFile(w.path("owner"), data, 0o600)
}

// Keep brings back the ignored paths that a root recipe's globs cover, as the
// pipeline's last run left them, and saves them for its next. It names those
// that it dropped because git does not ignore them. Call it after Prepare.
func (w *Workspace) Keep(ctx context.Context, root string, globs []string) (dropped []string, err error) {
	if w.resumed || len(globs) == 0 && !w.owner.keeps() {
		return nil, nil
	}
	if w.owner.Roots == nil {
		w.owner.Roots = map[string][]string{}
	}
	w.owner.Roots[root] = globs
	if len(globs) == 0 {
		delete(w.owner.Roots, root)
	}
	w.owner.Keep, w.owner.InTree = globs, len(globs) > 0
	if err := w.saveOwner(); err != nil {
		return nil, err
	}
	if !disk.Exists(w.path("kept")) {
		return nil, nil
	}
	if err := w.bringKeptBack(); err != nil {
		return nil, err
	}
	return w.removeUnignored(ctx)
}

// bringKeptBack moves this root's paths into the tree. Other roots' stay aside, and the rest go.
func (w *Workspace) bringKeptBack() error {
	kept, unsorted := w.path("kept"), filepath.Join(w.Scratch, "kept")
	if err := os.Rename(kept, unsorted); err != nil {
		return err
	}
	if err := moveCovered(unsorted, w.Dir, ".", w.owner.Keep); err != nil {
		return err
	}
	others := slices.Concat(slices.Collect(maps.Values(w.owner.Roots))...)
	others = slices.DeleteFunc(others, func(glob string) bool { return slices.Contains(w.owner.Keep, glob) })
	if err := moveCovered(unsorted, kept, ".", others); err != nil {
		return err
	}
	return disk.RemoveAll(unsorted)
}

func (w *Workspace) removeUnignored(ctx context.Context) (removed []string, err error) {
	for _, mod := range w.manifest.Modules {
		out, err := w.git(mod).WithConfig("core.quotePath=false").Run(ctx, "", "clean", "-ffd")
		if err != nil {
			return nil, err
		}
		for _, line := range git.Lines(out) {
			removed = append(removed, path.Join(mod.Path, strings.TrimPrefix(line, "Removing ")))
		}
	}
	return removed, nil
}

// setKeptAside moves the kept paths at or under rel out of the tree. There they
// are safe from a checkout, and from runs that keep nothing.
func (w *Workspace) setKeptAside(rel string) error {
	if !w.owner.InTree {
		return nil
	}
	return moveCovered(w.Dir, w.path("kept"), rel, w.owner.Keep)
}

// moveCovered moves what globs cover at or under from/rel to the same place
// under to. Where that place is taken, folders merge and anything else stays behind.
func moveCovered(from, to, rel string, globs []string) error {
	if len(globs) == 0 {
		return nil
	}
	return disk.Walk(from, rel, func(rel string, st *unix.Stat_t) (bool, error) {
		source, target := filepath.Join(from, rel), filepath.Join(to, rel)
		if path.Base(rel) == ".git" {
			return false, nil
		}
		if disk.IsDir(st) && st.Mode&0o700 != 0o700 {
			if err := os.Chmod(source, fs.FileMode(st.Mode).Perm()|0o700); err != nil {
				return false, err
			}
		}
		if info, err := os.Lstat(target); err == nil {
			return info.IsDir(), nil
		}
		if !Covers(globs, rel) {
			return true, nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return false, err
		}
		return false, os.Rename(source, target)
	})
}

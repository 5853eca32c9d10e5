package workspace

import (
	"context"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
)

// Prepare makes the tree as clean as a new clone of the content. Files that
// are already right are not touched, and if all are, git is not called.
func (w *Workspace) Prepare(ctx context.Context) (err error) {
	w.manifest, err = w.store.Manifest(w.content)
	if err != nil {
		return err
	}
	if w.resumed {
		w.stamps = readStamps(w.path("stamps"))
		return nil
	}
	layout, err := w.layout()
	if err != nil {
		return err
	}
	want := stamps{layout: layout}
	for _, mod := range w.manifest.Modules {
		want.commits = append(want.commits, mod.Commit)
	}
	last := readStamps(w.path("stamps"))
	if last.layout == want.layout && len(last.commits) == len(want.commits) {
		if err := w.update(ctx, last, want); err == nil {
			return nil
		}
	}
	// Start again from nothing: with no stamps, the sweep removes every file.
	for i := range w.manifest.Modules {
		if err := disk.RemoveAll(w.index(i)); err != nil {
			return err
		}
	}
	return w.update(ctx, stamps{}, want)
}

// layout names what, when it changes, calls for every file to be written anew.
// Git would not do so for another umask or other attributes, nor for a former submodule.
func (w *Workspace) layout() (string, error) {
	// A new folder shows the umask, which cannot be read without setting it.
	probe := filepath.Join(w.Scratch, "umask")
	if err := os.MkdirAll(probe, 0o777); err != nil {
		return "", err
	}
	info, err := os.Stat(probe)
	if err != nil {
		return "", err
	}
	parts := []string{info.Mode().String()}
	for _, mod := range w.manifest.Modules {
		parts = append(parts, mod.Path, mod.Attributes)
	}
	return disk.Digest(parts...), nil
}

// Tracked reports whether the content has a file or folder at rel, a clean path
// from the top of the tree. After Prepare, any goroutine may call it.
func (w *Workspace) Tracked(rel string) bool {
	_, ok := w.stamps.files[rel]
	return ok
}

// TrackedPaths yields every path for which Tracked is true, in no order.
func (w *Workspace) TrackedPaths() iter.Seq[string] { return maps.Keys(w.stamps.files) }

func (w *Workspace) index(module int) string { return w.path("index-" + strconv.Itoa(module)) }

// update turns a tree that was once as last says into the one that want names.
func (w *Workspace) update(ctx context.Context, last, want stamps) error {
	intact, err := w.sweep(last)
	if err != nil {
		return err
	}
	for _, mod := range w.manifest.Modules {
		if err := w.writeGitDir(mod); err != nil {
			return err
		}
	}
	if intact && slices.Equal(last.commits, want.commits) {
		w.stamps = last
		return w.copyIndexes()
	}
	if err := disk.RemoveAll(w.path("stamps")); err != nil {
		return err
	}
	if intact {
		want.files, err = w.checkOutChanges(ctx, last)
	} else {
		want.files, err = w.checkOutAll(ctx)
	}
	if err != nil {
		return err
	}
	if err := w.copyIndexes(); err != nil {
		return err
	}
	w.stamps = want
	return w.stamps.write(w.path("stamps"))
}

// checkOutAll has git look at every file, and gives their stamps.
func (w *Workspace) checkOutAll(ctx context.Context) (map[string]string, error) {
	if err := w.readTrees(ctx, "--reset"); err != nil {
		return nil, err
	}
	return stampAll(w.Dir)
}

// checkOutChanges is checkOutAll for a tree that is as last says, in which only
// the files that differ between the commits need a look.
func (w *Workspace) checkOutChanges(ctx context.Context, last stamps) (map[string]string, error) {
	var changed difference
	var comparing errgroup.Group
	comparing.Go(func() (err error) {
		changed, err = w.compareCommits(ctx, last.commits)
		return err
	})
	err := w.readTrees(ctx, "-m")
	compareErr := comparing.Wait()
	if err != nil {
		return nil, err
	}
	if compareErr != nil { // the last commits may have been pruned since
		return stampAll(w.Dir)
	}
	if err := changed.restamp(w.Dir, last.files); err != nil {
		return stampAll(w.Dir)
	}
	return last.files, nil
}

// readTrees checks out each module's commit. how is an option of git read-tree.
func (w *Workspace) readTrees(ctx context.Context, how string) error {
	for i, mod := range w.manifest.Modules {
		// Git leaves this behind when it is killed, as by a cancellation.
		if err := disk.RemoveAll(w.index(i) + ".lock"); err != nil {
			return err
		}
		g := w.git(mod).WithEnv("GIT_INDEX_FILE=" + w.index(i)).WithConfig("checkout.workers=0")
		if _, err := g.Line(ctx, "read-tree", how, "-u", mod.Commit); err != nil {
			return err
		}
	}
	return nil
}

// copyIndexes gives each module's .git a copy of its index, for recipes to use.
func (w *Workspace) copyIndexes() error {
	for i, mod := range w.manifest.Modules {
		if err := disk.CopyFile(w.index(i), filepath.Join(w.Dir, mod.Path, ".git", "index")); err != nil {
			return err
		}
	}
	return nil
}

// git works on one module of the tree, and takes LFS files from the mirror.
func (w *Workspace) git(mod mirror.Module) git.Git {
	top := filepath.Join(w.Dir, mod.Path)
	g := git.ForOdu(w.env, top, filepath.Join(top, ".git"))
	if len(mod.LFS) == 0 {
		return g
	}
	return g.WithConfig("filter.lfs.smudge="+lfsSmudge, "filter.lfs.clean="+lfsClean, "filter.lfs.required=true")
}

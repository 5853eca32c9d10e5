package saves

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// watchTree watches dir and the folders below it, apart from those that git ignores.
func (w *watcher) watchTree(ctx context.Context, dir string) error {
	if dir == w.root || disk.Exists(filepath.Join(dir, ".git")) {
		w.folders[dir] = true
	}
	top := w.topOf(dir)
	skip := w.ignoredFolders(ctx, top, dir)
	var walk func(dir string) error
	walk = func(dir string) error {
		// Watching comes before listing, so that a folder made meanwhile is found by one or the other.
		err := w.kernel.Add(dir)
		if dir != w.root && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			return nil
		} else if err != nil {
			return explain(dir, err)
		}
		w.folders[dir] = dir == top
		entries, _ := os.ReadDir(dir) // if it has gone, an event says so
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if !entry.IsDir() || entry.Name() == ".git" || skip[path] {
				continue
			}
			if disk.Exists(filepath.Join(path, ".git")) {
				err = w.watchTree(ctx, path) // another repository, with rules of its own
			} else {
				err = walk(path)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if skip[dir] {
		return nil
	}
	return walk(dir)
}

// ignoredFolders lists those at or below dir that git ignores and that hold no tracked file.
func (w *watcher) ignoredFolders(ctx context.Context, top, dir string) map[string]bool {
	g := git.ForUser(w.env, top)
	rel, _ := filepath.Rel(top, dir) // both are absolute
	// If git fails, more is watched than need be.
	out, _ := g.Run(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory",
		"--", ":(literal)"+rel)
	var candidates []string
	for _, name := range git.Records(out) {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			candidates = append(candidates, folder)
		}
	}
	folders := map[string]bool{}
	if len(candidates) == 0 {
		return folders
	}
	// That list also has folders which merely hold nothing but ignored files so far.
	ignored, _ := checkout.Ignored(ctx, w.env, top, candidates)
	for name := range ignored {
		folders[filepath.Join(top, name)] = true
	}
	return folders
}

// topOf is the top of the innermost repository that holds dir.
func (w *watcher) topOf(dir string) string {
	for len(dir) > len(w.root) && !w.folders[dir] {
		dir = filepath.Dir(dir)
	}
	return dir
}

// forget stops watching a folder that has gone, and all below it. The kernel would go on under the old names.
func (w *watcher) forget(dir string) {
	for folder := range w.folders {
		if folder == dir || strings.HasPrefix(folder, dir+"/") {
			_ = w.kernel.Remove(folder) // the kernel has dropped the watch of a removed folder
			delete(w.folders, folder)
		}
	}
}

func explain(dir string, err error) error {
	wayOut := ""
	switch {
	case errors.Is(err, syscall.ENOSPC):
		wayOut = ". The system's limit on watched folders is reached: raise fs.inotify.max_user_watches with sysctl"
	case errors.Is(err, syscall.EMFILE):
		wayOut = ". Raise `ulimit -Hn`, or on Linux fs.inotify.max_user_instances"
	}
	return api.Refuse(api.CheckoutRefused, "cannot watch %s: %v%s", dir, err, wayOut)
}

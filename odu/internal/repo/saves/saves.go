// Package saves tells when a file of a checkout that git does not ignore has changed.
package saves

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const (
	// A save or a switch of branch is many events. They are gathered until none has
	// come for quietFor, but for no longer than gatherFor.
	quietFor  = 25 * time.Millisecond
	gatherFor = 500 * time.Millisecond
	// manyFolders new ones are found sooner by one walk of the whole checkout than by one of each.
	manyFolders = 20
	// manyPaths are taken to be a change unasked, since git takes long over each in a large checkout.
	manyPaths = 200
	// knownPaths bounds the memory for git's answers.
	knownPaths = 10_000
)

// watcher is for one goroutine. All of its paths are absolute.
type watcher struct {
	env    environ.Env
	root   string
	kernel *fsnotify.Watcher
	// folders are watched. It is true for the top of a repository: the root, or a submodule.
	folders map[string]bool
	// ignored has git's answers so far, so that a log which grows costs no process.
	ignored map[string]bool
}

// Watch calls changed with no path once it watches the checkout at root, and then after each
// burst of changes, with their paths from root. It does nothing in between. It may call changed
// although the content is the same as before. It returns when ctx ends or changed fails.
func Watch(ctx context.Context, env environ.Env, root string, changed func(paths []string) error) error {
	kernel, err := fsnotify.NewWatcher()
	if err != nil {
		return explain(root, err)
	}
	defer kernel.Close()
	w := &watcher{
		env: env, root: root, kernel: kernel, folders: map[string]bool{root: true}, ignored: map[string]bool{},
	}
	if err := w.watchTree(ctx, root); err != nil {
		return err
	}
	if err := changed(nil); err != nil {
		return err
	}
	for {
		b, err := w.gather(ctx)
		if err != nil {
			return err
		}
		paths := w.notIgnored(ctx, slices.Sorted(maps.Keys(b.paths)))
		// Folders are watched before anyone looks, so that no file in a new one is missed.
		if err := w.follow(ctx, b, paths); err != nil {
			return err
		}
		if len(paths) == 0 && !b.overflowed {
			continue
		}
		paths = b.withoutTemporary(paths)
		for i, path := range paths {
			paths[i] = strings.TrimPrefix(path, root+"/")
		}
		if err := changed(paths); err != nil {
			return err
		}
	}
}

// A burst is the events of one save.
type burst struct {
	paths      map[string]fsnotify.Op
	newRules   bool // a .gitignore has changed
	overflowed bool // the kernel has dropped events
}

// withoutTemporary leaves out the files that came and went, as an editor's do, unless no other is left.
func (b burst) withoutTemporary(paths []string) []string {
	lasting := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return b.paths[path].Has(fsnotify.Create) && !disk.Exists(path)
	})
	if len(lasting) == 0 {
		return paths
	}
	return lasting
}

func (w *watcher) gather(ctx context.Context) (burst, error) {
	b := burst{paths: map[string]fsnotify.Op{}}
	var quiet, tooLong <-chan time.Time
	for {
		select {
		case event := <-w.kernel.Events:
			name := filepath.Base(event.Name)
			_, isFolder := w.folders[event.Name]
			// A name that was an ignored folder may come back as a file, which a rule such as "out/" lets through.
			if event.Has(fsnotify.Create) {
				delete(w.ignored, event.Name)
			}
			if name == ".git" || !filepath.IsAbs(event.Name) || w.ignored[event.Name] && !isFolder {
				continue
			}
			b.paths[event.Name] |= event.Op
			if name == ".gitignore" {
				b.newRules = true
				clear(w.ignored)
			}
		case <-w.kernel.Errors:
			b.overflowed = true
		case <-quiet:
			return b, nil
		case <-tooLong:
			return b, nil
		case <-ctx.Done():
			return b, context.Cause(ctx)
		}
		quiet = time.After(quietFor)
		if tooLong == nil {
			tooLong = time.After(gatherFor)
		}
	}
}

// notIgnored keeps the paths that git does not ignore, and those of which it cannot say.
func (w *watcher) notIgnored(ctx context.Context, paths []string) []string {
	if len(paths) > manyPaths {
		return paths
	}
	if len(w.ignored) > knownPaths {
		clear(w.ignored)
	}
	unknown := map[string][]string{} // by repository
	for _, path := range paths {
		if _, known := w.ignored[path]; !known && path != w.root {
			top := w.topOf(filepath.Dir(path))
			unknown[top] = append(unknown[top], strings.TrimPrefix(path, top+"/"))
		}
	}
	for top, names := range unknown {
		ignored, _ := checkout.Ignored(ctx, w.env, top, names) // a needless check does no harm
		for _, name := range names {
			w.ignored[filepath.Join(top, name)] = ignored[name]
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return w.ignored[path] })
}

// follow keeps the watches in step with the folders that a burst has made, moved or removed.
func (w *watcher) follow(ctx context.Context, b burst, paths []string) error {
	for path, op := range b.paths {
		if _, watched := w.folders[path]; watched && op.Has(fsnotify.Remove|fsnotify.Rename) {
			w.forget(path)
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, watched := w.folders[path]
		info, err := os.Lstat(path)
		return watched || err != nil || !info.IsDir()
	})
	if b.newRules || b.overflowed || len(fresh) > manyFolders {
		fresh = []string{w.root}
	}
	var errs []error
	for _, dir := range fresh {
		errs = append(errs, w.watchTree(ctx, dir))
	}
	return errors.Join(errs...)
}

package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
)

// Changes is how recipes have changed a tree: its tracked files, and the new ones that git does not ignore.
type Changes struct {
	Paths []string // from the top of the tree
	// Patch is in git's format. Readable is the same with binary files as they are, to be searched.
	Patch, Readable string
}

// Changes compares the tree with the content, whatever recipes did to its .git.
// With an error it may still give the paths.
func (w *Workspace) Changes(ctx context.Context) (Changes, error) {
	suspects := w.suspects()
	var all Changes
	var comparisons []comparison
	for i, mod := range w.manifest.Modules {
		pathspecs, concerned := pathspecsFor(mod, suspects)
		if !concerned || !w.isRealFolder(mod.Path) {
			continue
		}
		c, err := w.compare(ctx, i, pathspecs)
		if err != nil {
			return Changes{}, err
		}
		comparisons = append(comparisons, c)
		for _, name := range c.candidates {
			all.Paths = append(all.Paths, path.Join(mod.Path, name))
		}
	}
	if err := w.checkLimits(all.Paths); err != nil {
		return all, err
	}
	if err := w.checkForCopies(all.Paths); err != nil {
		return all, err
	}
	for _, c := range comparisons {
		if err := c.addPatch(ctx, &all); err != nil {
			return Changes{Paths: all.Paths}, err
		}
	}
	if all.Patch == "" {
		return Changes{}, nil
	}
	return all, nil
}

// isRealFolder reports whether the tree has a folder at rel. A recipe may have put a symlink in its way.
func (w *Workspace) isRealFolder(rel string) bool {
	top, topErr := os.Lstat(w.Dir)
	info, err := os.Lstat(filepath.Join(w.Dir, rel))
	return topErr == nil && top.IsDir() && err == nil && info.IsDir() && !w.behindNonFolder(rel)
}

// maxSuspects is how many paths git is asked about by name.
const maxSuspects = 200

// suspects lists the paths that the stamps cannot vouch for, so that an
// untouched tree costs no git process. "." stands for every path.
func (w *Workspace) suspects() []string {
	var suspects []string
	var mu sync.Mutex // guards suspects
	var present atomic.Int64
	err := disk.WalkParallel(w.Dir, func(rel string, st *unix.Stat_t) (bool, error) {
		if path.Base(rel) == ".git" {
			return false, nil
		}
		was, tracked := w.stamps.files[rel]
		if tracked {
			present.Add(1)
		}
		same := tracked && was == disk.Stamp(st)
		if !same || !w.stamps.vouchFor(st) {
			mu.Lock()
			defer mu.Unlock()
			suspects = append(suspects, rel)
		}
		return same, nil
	})
	if err != nil || int(present.Load()) != len(w.stamps.files) || len(suspects) > maxSuspects {
		return []string{"."}
	}
	return suspects
}

// pathspecsFor picks the suspects that concern a module, as paths from its own top.
func pathspecsFor(mod mirror.Module, suspects []string) (pathspecs []string, concerned bool) {
	prefix := strings.TrimPrefix(mod.Path+"/", "/")
	for _, rel := range suspects {
		if rel == "." || strings.HasPrefix(prefix, rel+"/") {
			return nil, true
		}
		if inside, ok := strings.CutPrefix(rel, prefix); ok {
			pathspecs = append(pathspecs, ":(literal)"+inside)
		}
	}
	return pathspecs, len(pathspecs) > 0
}

// A comparison is of one module with its commit.
type comparison struct {
	git        git.Git
	module     mirror.Module
	candidates []string // the paths that differ
	// displaced is those of them whose folder has become a file or a symlink. Git will not look at them.
	displaced []string
	present   []string // the others
}

// ownGit is a git for a module's files that is out of the recipes' reach, and ignores what the user's does.
func (w *Workspace) ownGit(module int) (git.Git, error) {
	mod := w.manifest.Modules[module]
	gitDir, err := os.MkdirTemp(w.Scratch, "git-")
	if err != nil {
		return git.Git{}, err
	}
	err = writeFiles(gitDir, map[string]string{
		"HEAD":                    mod.Commit + "\n",
		"config":                  git.FormatConfig(w.manifest.Format).With("core.precomposeunicode", "true").File(),
		"info/exclude":            string(mod.Excludes),
		"objects/info/alternates": w.store.Objects(w.content) + "\n",
	})
	if err != nil {
		return git.Git{}, err
	}
	if err := disk.CopyFile(w.index(module), filepath.Join(gitDir, "index")); err != nil {
		return git.Git{}, err
	}
	g := w.git(mod).WithConfig("core.excludesFile=/dev/null", "core.quotePath=false")
	return g.WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+g.Dir()), nil
}

// IgnoresAll reports whether git is sure to leave all of these paths out of Changes. They need not exist,
// so a folder's must end in a slash.
func (w *Workspace) IgnoresAll(ctx context.Context, paths []string) bool {
	g, err := w.ownGit(0)
	if err != nil {
		return false
	}
	var literal []string
	for _, name := range paths {
		literal = append(literal, "./"+name) // a colon would start a pathspec's magic
	}
	out, err := g.Run(ctx, git.JoinRecords(literal), "check-ignore", "-z", "--stdin")
	return err == nil && len(git.Records(out)) == len(paths)
}

func (w *Workspace) compare(ctx context.Context, module int, pathspecs []string) (comparison, error) {
	mod := w.manifest.Modules[module]
	g, err := w.ownGit(module)
	if err != nil {
		return comparison{}, err
	}
	list := []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"}
	out, err := g.Run(ctx, "", append(list, pathspecs...)...)
	if err != nil {
		return comparison{}, err
	}
	candidates := slices.DeleteFunc(git.Records(out), func(name string) bool {
		rel := path.Join(mod.Path, name)
		isSubmodule := slices.ContainsFunc(w.manifest.Modules, func(m mirror.Module) bool { return m.Path == rel })
		_, isCopy := slices.BinarySearch(w.copied, rel)
		return isSubmodule || isCopy || strings.HasSuffix(name, "/") // a repository that a recipe made
	})
	slices.Sort(candidates)
	c := comparison{git: g, module: mod, candidates: candidates}
	for _, name := range candidates {
		if w.behindNonFolder(path.Join(mod.Path, name)) {
			c.displaced = append(c.displaced, name)
		} else {
			c.present = append(c.present, name)
		}
	}
	return c, nil
}

func (w *Workspace) checkLimits(paths []string) error {
	const wayOut = "have git ignore what recipes build"
	if len(paths) > api.MaxChangedFiles {
		return fmt.Errorf("more than %d files changed; %s", api.MaxChangedFiles, wayOut)
	}
	var bytes int64
	for _, rel := range paths {
		if info, err := os.Lstat(filepath.Join(w.Dir, rel)); err == nil {
			bytes += info.Size()
		}
	}
	if bytes > api.MaxChangedBytes {
		return fmt.Errorf("the changed files hold more than %s; %s", humanize.IBytes(api.MaxChangedBytes), wayOut)
	}
	return nil
}

func (c comparison) addPatch(ctx context.Context, to *Changes) error {
	if len(c.candidates) == 0 {
		return nil
	}
	if len(c.displaced) > 0 {
		_, err := c.git.Run(ctx, git.JoinRecords(c.displaced), "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return err
		}
	}
	update := []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}
	if _, err := c.git.Run(ctx, git.JoinRecords(c.present), update...); err != nil {
		return err
	}
	prefix := strings.TrimPrefix(c.module.Path+"/", "/")
	diff := func(how string) (string, error) {
		return c.git.Run(ctx, "", "diff-index", "--cached", "--patch", "--full-index", how, "--ignore-submodules",
			"--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix, c.module.Commit, "--")
	}
	patch, err := diff("--binary")
	readable := patch
	if err == nil && strings.Contains(patch, "\nGIT binary patch\n") {
		readable, err = diff("--text")
	}
	to.Patch += patch
	to.Readable += readable
	return err
}

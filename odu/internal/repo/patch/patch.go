// Package patch makes the changes of a run in the user's checkout.
package patch

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Request is patches to apply.
type Request struct {
	Root    string   // the top of the checkout
	Patches []string // in git's format, each against the tested content
	Objects string   // the git objects of that content
	Scratch string   // an empty folder
}

// Apply merges patches into the checkout's files, and names those that it
// changed. It changes all or none, and nothing in the checkout's .git.
//
// The merge is made in an index of its own. What that changed is then applied
// as one patch, which fits the files exactly.
func Apply(ctx context.Context, env environ.Env, r Request) (changed []string, err error) {
	merges, err := plan(ctx, env, r)
	if err != nil {
		return nil, err
	}
	for _, m := range merges {
		if err := m.run(ctx); err != nil {
			return nil, err
		}
		for _, name := range m.changed {
			changed = append(changed, path.Join(m.dir, name))
		}
	}
	// A caller who hangs up must not stop git halfway.
	return changed, writeAll(context.WithoutCancel(ctx), merges)
}

// A merge is the work in one repository: the checkout's, or a submodule's, which has settings of its own.
type merge struct {
	git git.Git // the user's, with an index and objects of its own
	dir string  // from the top of the checkout, which is "."
	// tested is the folder with the git objects of the tested content.
	tested string
	// patches has its sections of each patch, and files the paths in them, from dir.
	patches [][]string
	files   []string

	// These are set by run.
	result    string // a patch from the files as they are to the merged ones
	changed   []string
	originals map[string]original
}

// plan shares the patches' sections out among the repositories that their files are in.
func plan(ctx context.Context, env environ.Env, r Request) ([]*merge, error) {
	top, err := newMerge(ctx, env, r, ".")
	if err != nil {
		return nil, err
	}
	merges := map[string]*merge{".": top}
	for i, patch := range r.Patches {
		paths, err := top.pathsIn(ctx, patch)
		if err != nil {
			return nil, err
		}
		for j, section := range runfiles.Sections(patch) {
			dir := top.repositoryOf(paths[j])
			if merges[dir] == nil {
				merges[dir], err = newMerge(ctx, env, r, dir)
			}
			if err != nil {
				return nil, err
			}
			merges[dir].add(i, section, strings.TrimPrefix(paths[j], dir+"/"))
		}
	}
	byDir := func(a, b *merge) int { return strings.Compare(a.dir, b.dir) }
	return slices.SortedFunc(maps.Values(merges), byDir), nil
}

func newMerge(ctx context.Context, env environ.Env, r Request, dir string) (*merge, error) {
	top := filepath.Join(r.Root, dir)
	repo, err := checkout.Open(ctx, git.ForUser(env, top))
	if err == nil && repo.Git.Dir() != top {
		err = errors.New("it is no longer the top of a repository")
	}
	if err != nil {
		return nil, api.Refuse(api.CheckoutRefused, "cannot read the checkout at %s: %v", top, err)
	}
	scratch := filepath.Join(r.Scratch, disk.Digest(dir))
	objects := filepath.Join(scratch, "objects")
	if err := os.MkdirAll(filepath.Join(objects, "info"), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(r.Objects+"\n"), 0o600); err != nil {
		return nil, err
	}
	g := repo.WithOwnIndex(filepath.Join(scratch, "index"), objects, filepath.Join(scratch, "lfs")).
		WithConfig("apply.whitespace=nowarn", "apply.ignoreWhitespace=no", "rerere.enabled=false")
	return &merge{git: g, dir: dir, tested: r.Objects, patches: make([][]string, len(r.Patches))}, nil
}

// pathsIn lists the file of each of a patch's sections.
func (m *merge) pathsIn(ctx context.Context, patch string) ([]string, error) {
	out, err := m.git.Run(ctx, patch, "apply", "--numstat", "-z")
	records := git.Records(out)
	if err == nil && len(records) != len(runfiles.Sections(patch)) {
		err = errors.New("it is not in git's format")
	}
	if err != nil {
		return nil, api.Refuse(api.CheckoutRefused, "cannot read the run's patch: %v", err)
	}
	var paths []string
	for _, record := range records {
		fields := strings.SplitN(record, "\t", 3) // added, removed, path
		name := fields[len(fields)-1]
		if !runfiles.IsSafePath(name) {
			return nil, api.Refuse(api.CheckoutRefused, "the run's patch names %.200q, which it may not write", name)
		}
		paths = append(paths, name)
	}
	return paths, nil
}

// repositoryOf gives the top of the innermost repository that holds a path.
func (m *merge) repositoryOf(name string) string {
	dir := path.Dir(name)
	for dir != "." && (!m.isRealFolder(dir) || !disk.Exists(m.full(dir+"/.git"))) {
		dir = path.Dir(dir)
	}
	return dir
}

func (m *merge) full(name string) string { return filepath.Join(m.git.Dir(), name) }

// isRealFolder reports whether dir exists, with no symlink on the way to it.
func (m *merge) isRealFolder(dir string) bool {
	resolved, err := filepath.EvalSymlinks(m.full(dir))
	return err == nil && resolved == m.full(dir)
}

// hasFile reports whether the working tree has a file or a symlink of this name.
func (m *merge) hasFile(name string) bool {
	info, err := os.Lstat(m.full(name))
	return err == nil && !info.IsDir() && m.isRealFolder(path.Dir(name))
}

func (m *merge) add(patch int, section, name string) {
	if m.hasFile(name) {
		m.files = append(m.files, name)
	}
	// Git merges a change that has been made already, but not a removal.
	if !m.isRemoved(section, name) {
		m.patches[patch] = append(m.patches[patch], section)
	}
}

// isRemoved reports whether a section removes a file or a symlink, and the working tree has no such thing.
func (m *merge) isRemoved(section, name string) bool {
	mode, removes := strings.CutPrefix(section, runfiles.Header(section)+"\ndeleted file mode ")
	if !removes || !m.hasFile(name) {
		return removes
	}
	_, err := os.Readlink(m.full(name))
	isSymlink := err == nil
	return isSymlink != strings.HasPrefix(mode, git.ModeSymlink)
}

// run merges the patches with the files as they are now, and writes nothing in the checkout.
func (m *merge) run(ctx context.Context) error {
	if _, err := m.git.Run(ctx, git.JoinRecords(m.files), "update-index", "--add", "-z", "--stdin"); err != nil {
		return api.Refuse(api.CheckoutRefused, "cannot read the files to change: %v", err)
	}
	before, err := m.git.Line(ctx, "write-tree")
	if err != nil {
		return err
	}
	// A patch's paths start with "a/" and then dir.
	strip := "-p" + strconv.Itoa(1+strings.Count(path.Join("a", m.dir), "/"))
	for _, sections := range m.patches {
		if len(sections) == 0 {
			continue
		}
		if _, err := m.git.Run(ctx, strings.Join(sections, ""), "apply", "--cached", "--3way", strip); err != nil {
			return m.conflict(ctx, err)
		}
	}
	diff := []string{"diff-index", "--cached", "--no-renames", before}
	names, err := m.git.Run(ctx, "", append(diff, "--name-only", "-z")...)
	if err != nil || names == "" {
		return err
	}
	m.changed = git.Records(names)
	m.result, err = m.git.Run(ctx, "", append(diff, "--patch", "--binary", "--full-index")...)
	if err != nil {
		return err
	}
	return m.prepareToWrite(ctx)
}

// conflict explains a merge that has failed.
func (m *merge) conflict(ctx context.Context, failure error) error {
	if ctx.Err() != nil || git.Killed(failure) {
		return failure
	}
	if !disk.Exists(m.tested) {
		return api.Refuse(api.CheckoutRefused, "nothing was applied: files have been edited since the run, and the "+
			"content that it tested, which a merge needs, is no longer in Odu's mirror. "+
			"Run the recipe again on your edits, with `odu check`")
	}
	listing, _ := m.git.Run(ctx, "", "ls-files", "--unmerged", "-z") // without it, git's own words serve
	var paths []string
	for _, entry := range git.ParseIndex(listing) {
		paths = append(paths, strings.ToValidUTF8(path.Join(m.dir, entry.Path), "?"))
	}
	paths = slices.Compact(paths)
	detail := strings.Join(paths[:min(len(paths), 10)], ", ")
	if detail == "" {
		detail = errorLines(failure)
	}
	return api.Refuse(api.CheckoutRefused, "nothing was applied, since the run's changes conflict with later edits, "+
		"or with each other (%s). Run the recipe again on your edits, with `odu check`", detail)
}

// plainWords speaks of the user's files where git speaks of our index.
var plainWords = strings.NewReplacer(
	": does not exist in index", " has been removed", ": wrong type", " has become another kind of file")

// errorLines picks git's errors from among its reports of progress.
func errorLines(failure error) string {
	var lines []string
	for line := range strings.Lines(failure.Error()) {
		_, message, ok := strings.Cut(line, "error: ")
		// Git misses a blob also for a mere change of mode, which it then applies.
		if ok && !strings.Contains(message, "lacks the necessary blob") {
			lines = append(lines, plainWords.Replace(strings.TrimSpace(message)))
		}
	}
	if len(lines) == 0 {
		return failure.Error()
	}
	return strings.Join(lines, "; ")
}

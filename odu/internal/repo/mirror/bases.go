package mirror

import (
	"context"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// maxBases is how far back from a base its earlier commits are listed.
const maxBases = 500

// Bases lists the commit at which c's work left the default branch and, along first parents, those before it.
// On that branch, or where there is none, the work is the last commit, or the edits on top of it if dirty.
// For content that was never captured, it asks the checkout at root.
func (s Store) Bases(ctx context.Context, env environ.Env, root string, c Content, dirty bool) ([]string, error) {
	g, mod, err := s.repository(ctx, env, root, c)
	if err != nil {
		return nil, err
	}
	g, cleanUp, err := s.open(env, c).withShallow(g, mod.Shallow)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	base := c.SHA
	if tips := mod.otherDefaultTips(); len(tips) > 0 {
		base, err = g.Line(ctx, append([]string{"merge-base", c.SHA}, tips...)...)
		if git.SaidNo(err) { // they share no history
			base = c.SHA
		} else if err != nil {
			return nil, err
		}
	}
	args := []string{"rev-list", "--first-parent", "--max-count=" + strconv.Itoa(maxBases), base}
	if base == c.SHA && !dirty {
		args = append(args, "--skip=1")
	}
	out, err := g.Run(ctx, "", append(args, "--")...)
	return git.Lines(out), err
}

// repository gives a git that has c's history, and the refs as they were when c was captured, or else are now.
func (s Store) repository(ctx context.Context, env environ.Env, root string, c Content) (git.Git, Module, error) {
	if c.Mirror != "" {
		manifest, err := s.Manifest(c)
		if err != nil {
			return git.Git{}, Module{}, err
		}
		return s.Git(env, c), manifest.Modules[0], nil
	}
	repo, err := checkout.Open(ctx, git.ForUser(env, root))
	if err != nil {
		return git.Git{}, Module{}, err
	}
	refs, err := repo.ListRefs(ctx)
	mod := Module{Branch: []byte(repo.Branch), Config: repo.Config}
	mod.Refs, mod.SymbolicRefs = []byte(refs.Direct), []byte(refs.Symbolic)
	return repo.Git, mod, err
}

// otherDefaultTips gives the default branch's commits, here and on the remotes, unless HEAD is on that branch.
func (mod Module) otherDefaultTips() []string {
	for _, branch := range mod.defaultNames() {
		var tips []string
		for oid, name := range EachRef(mod.Refs) {
			rest, isRemote := strings.CutPrefix(name, "refs/remotes/")
			_, remoteBranch, _ := strings.Cut(rest, "/")
			if name == "refs/heads/"+branch || (isRemote && remoteBranch == branch) {
				tips = append(tips, oid)
			}
		}
		if branch != "" && branch == string(mod.Branch) {
			return nil
		}
		if len(tips) > 0 {
			return tips
		}
	}
	return nil
}

// A Change is a file in which two contents differ.
type Change struct {
	Path    string
	Removed bool
}

// ChangedSince lists the files in which c differs from a commit. Of content that
// was never captured, it lists the tracked files in which the checkout at root does now.
func (s Store) ChangedSince(
	ctx context.Context, env environ.Env, root string, c Content, commit string,
) ([]Change, error) {
	g, args := s.Git(env, c), []string{"diff-tree", "-r", "--name-status", "-z", commit, c.ContentSHA, "--"}
	if c.Mirror == "" {
		g, args = git.ForUser(env, root), []string{"diff-index", "--name-status", "-z", commit, "--"}
	}
	out, err := g.Run(ctx, "", args...)
	var changes []Change
	// Each file is a letter and a path: these commands look for no renames.
	for records := git.Records(out); len(records) >= 2; records = records[2:] {
		changes = append(changes, Change{Path: records[1], Removed: records[0] == "D"})
	}
	return changes, err
}

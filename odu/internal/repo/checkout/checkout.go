// Package checkout reads a user's working tree and repository. It writes to neither.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// Checkout is what Inspect saw in a user's working tree.
type Checkout struct {
	Root       string   // the top of the working tree, with symlinks resolved
	Dir        string   // the inspected folder, relative to Root; "" at the root
	SHA        string   // HEAD
	Subject    string   // HEAD's subject, cut to 200 characters
	Branch     string   // "" on a detached HEAD
	Origin     string   // origin's URL without credentials, or ""
	Remotes    []Remote // origin among them
	Repo       string   // owner/name from Origin, else the repository's folder
	Dirty      bool     // there are edits, deletions or new files that are not ignored
	DirtyPaths []string // the first few of them
	CIIgnored  bool     // git ignores .ci/ at the root

	Repository *Repository
	Changes    []Change
}

// Inspect reads the checkout that holds dir. A failure is a checkout_refused
// refusal that names its cause.
func Inspect(ctx context.Context, env environ.Env, dir string) (Checkout, error) {
	return inspect(ctx, env, dir, Status)
}

// InspectDisk is Inspect for a run of the files on disk. Its changes are those of [StatusOnDisk].
func InspectDisk(ctx context.Context, env environ.Env, dir string) (Checkout, error) {
	return inspect(ctx, env, dir, StatusOnDisk)
}

func inspect(
	ctx context.Context, env environ.Env, dir string, status func(context.Context, git.Git) (WorkingTree, error),
) (Checkout, error) {
	g, err := gitIn(env, dir)
	if err != nil {
		return Checkout{}, err
	}
	var tree WorkingTree
	var statusErr error
	var reading sync.WaitGroup
	reading.Go(func() { tree, statusErr = status(ctx, g) })
	c, err := describe(ctx, g, "HEAD")
	reading.Wait()
	if statusErr != nil {
		err = statusErr
	}
	if err != nil {
		return Checkout{}, explain(ctx, dir, err)
	}
	c.Changes = tree.Changes
	c.Dirty = len(c.Changes) > 0
	for _, change := range c.Changes[:min(len(c.Changes), 5)] {
		c.DirtyPaths = append(c.DirtyPaths, strings.ToValidUTF8(change.Path, "?"))
	}
	return c, nil
}

// InspectRef is Inspect as if rev were checked out and the tree were clean.
// Branch is the branch that rev names, if it names one. dir may be a folder that only rev has.
func InspectRef(ctx context.Context, env environ.Env, dir, rev string) (Checkout, error) {
	existing, absent := locate.Existing(dir)
	if absent != "" && !hasFolder(ctx, env, existing, rev, absent) {
		existing = dir // for the refusal to name
	}
	g, err := gitIn(env, existing)
	if err != nil {
		return Checkout{}, err
	}
	commit, fullName, err := resolve(ctx, g, rev)
	if git.SaidNo(err) {
		return Checkout{}, api.Refuse(api.BadInput,
			"%.200q names no commit in %s; give a branch, a tag or a commit", rev, dir)
	}
	if err != nil {
		return Checkout{}, explain(ctx, dir, err)
	}
	c, err := describe(ctx, g, commit)
	if err != nil {
		return Checkout{}, explain(ctx, dir, err)
	}
	c.Dir = path.Join(c.Dir, absent)
	c.Repository.Branch = branchName(fullName)
	c.Branch = strings.ToValidUTF8(c.Repository.Branch, "?")
	return c, nil
}

// hasFolder reports whether rev has a folder at the path from dir. It is false if git cannot tell.
func hasFolder(ctx context.Context, env environ.Env, dir, rev, folder string) bool {
	kind, err := git.ForUser(env, dir).Line(ctx, "cat-file", "-t", "--end-of-options", rev+":./"+folder)
	return err == nil && kind == "tree"
}

// resolve finds the commit that rev stands for and, if rev is a ref, its full name.
func resolve(ctx context.Context, g git.Git, rev string) (commit, fullName string, err error) {
	verify := []string{"rev-parse", "--verify", "--quiet"}
	// In two steps, since a suffix would become part of a search such as ":/fix".
	object, err := g.Line(ctx, append(verify, "--end-of-options", rev)...)
	if err != nil {
		return "", "", err
	}
	commit, err = g.Line(ctx, append(verify, strings.TrimPrefix(object, "^")+"^{commit}")...)
	if err != nil {
		return "", "", err
	}
	fullName, err = g.Line(ctx, append(verify, "--symbolic-full-name", "--end-of-options", rev)...)
	return commit, fullName, err
}

// gitIn gives a git that runs in the real path of dir, which must be a folder.
func gitIn(env environ.Env, dir string) (git.Git, error) {
	info, err := os.Stat(dir)
	if errors.Is(err, os.ErrNotExist) {
		return git.Git{}, api.Refuse(api.CheckoutRefused, "cannot open the checkout %s: no such file or folder", dir).
			Because(api.NoFolder, dir)
	}
	if err == nil && !info.IsDir() {
		return git.Git{}, api.Refuse(api.CheckoutRefused,
			"%s is a file, and a checkout is a folder; give %s", dir, filepath.Dir(dir))
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return git.Git{}, api.Refuse(api.CheckoutRefused, "cannot open the checkout: %v", err)
	}
	return git.ForUser(env, resolved), nil
}

// describe reads all that does not depend on the working tree's files.
func describe(ctx context.Context, g git.Git, rev string) (Checkout, error) {
	var c Checkout
	var log string
	var reading sync.WaitGroup
	reading.Go(func() {
		_, err := g.Line(ctx, "check-ignore", "--quiet", ":/.ci/")
		c.CIIgnored = err == nil
	})
	reading.Go(func() {
		// A subject is only a label, so a run can do without.
		log, _ = g.Line(ctx, "rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%s", rev, "--")
	})
	repo, err := open(ctx, g, rev)
	reading.Wait()
	if err != nil {
		return Checkout{}, err
	}
	c.Repository = repo
	c.Root = repo.Git.Dir()
	c.Dir = strings.TrimPrefix(strings.TrimPrefix(g.Dir(), c.Root), "/")
	c.SHA = repo.Head
	c.Branch = strings.ToValidUTF8(repo.Branch, "?")
	c.Remotes = remotes(repo.Config)
	c.Origin = repo.Origin()
	c.Repo = repoName(c.Origin, repo.Name())
	if subject, ok := strings.CutPrefix(log, "commit "+c.SHA+"\n"); ok {
		c.Subject = fmt.Sprintf("%.200s", strings.ToValidUTF8(subject, "?"))
	}
	return c, nil
}

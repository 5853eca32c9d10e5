package checkout

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// Repository is a repository of the user's: a checkout's, or one of its submodules'.
type Repository struct {
	Git       git.Git // it runs at the top of the working tree
	GitDir    string
	CommonDir string // the part of GitDir that linked worktrees share
	Format    string // sha1 or sha256

	Head, Tree string
	Branch     string // "" on a detached HEAD
	Shallow    string // the commits whose parents are missing, one a line
	Partial    bool   // it is a partial clone

	// Config is the settings that a workspace gets too. They hold no credential and run no program.
	Config git.Config
	// Excludes is the user's patterns to ignore, apart from those in .gitignore files.
	Excludes string
	// RefsStamp stays the same only while the refs do. SubmodulesStamp is the same for its submodules.
	RefsStamp, SubmodulesStamp string
}

// Open reads the repository that g finds.
func Open(ctx context.Context, g git.Git) (*Repository, error) { return open(ctx, g, "HEAD") }

func open(ctx context.Context, g git.Git, head string) (*Repository, error) {
	var config configuration
	var reading errgroup.Group
	reading.Go(func() (err error) {
		config, err = readConfiguration(ctx, g)
		return err
	})
	repo, err := findGitDirs(ctx, g, head)
	if err == nil {
		err = repo.readFiles()
	}
	configErr := reading.Wait()
	if err != nil {
		return nil, err
	}
	if configErr != nil {
		return nil, configErr
	}
	repo.Git = repo.Git.WithoutHooks(config.all)
	repo.Config = config.forWorkspace(repo.Git.Dir())
	repo.Excludes = repo.readExcludes(config.all)
	return repo, nil
}

// findGitDirs asks rev-parse where the repository is, and what head is.
func findGitDirs(ctx context.Context, g git.Git, head string) (*Repository, error) {
	var inWorkTree, toTop, fullName string
	repo := &Repository{}
	questions := []struct {
		args   []string
		answer *string
	}{
		{[]string{"--is-inside-work-tree"}, &inWorkTree},
		{[]string{"--show-cdup"}, &toTop},
		{[]string{"--git-dir"}, &repo.GitDir},
		{[]string{"--git-common-dir"}, &repo.CommonDir},
		{[]string{"--show-object-format"}, &repo.Format},
		{[]string{head}, &repo.Head},
		{[]string{head + "^{tree}"}, &repo.Tree},
		{[]string{"--symbolic-full-name", head}, &fullName},
	}
	// rev-parse echoes an option that it does not know, which parts the answers
	// even when a path holds a newline.
	const separator = "--odu-next"
	args := []string{"rev-parse", "--path-format=absolute"}
	for _, question := range questions {
		args = append(append(args, question.args...), separator)
	}
	out, err := g.Run(ctx, "", args...)
	if git.Said(err, "ambiguous argument 'HEAD': unknown revision") {
		return nil, ErrNoCommit
	}
	if err != nil {
		return nil, err
	}
	for _, question := range questions {
		var answer string
		answer, out, _ = strings.Cut(out, separator+"\n")
		*question.answer = strings.TrimSuffix(answer, "\n")
	}
	switch {
	case strings.HasPrefix(inWorkTree, "--path-format"):
		return nil, errors.New("git is too old: Odu needs 2.32 or later")
	case inWorkTree != "true":
		return nil, errNoWorkTree
	}
	repo.Git = g.In(filepath.Join(g.Dir(), toTop))
	repo.Branch = branchName(fullName)
	return repo, nil
}

// branchName gives the branch that a ref's full name stands for, or "".
func branchName(fullName string) string {
	if name, ok := strings.CutPrefix(fullName, "refs/heads/"); ok {
		return name
	}
	return ""
}

// readFiles learns what needs no git process.
func (r *Repository) readFiles() error {
	shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	r.Shallow = string(shallow)
	packs, err := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	r.Partial = slices.ContainsFunc(packs, func(pack os.DirEntry) bool {
		return strings.HasSuffix(pack.Name(), ".promisor")
	})
	r.RefsStamp = stampRefs(r.CommonDir)
	r.SubmodulesStamp = stampSubmodules(r.GitDir, r.CommonDir)
	return nil
}

// readExcludes joins the user's ignore files, the weaker first. Git, too, passes over one that it cannot read.
func (r *Repository) readExcludes(config git.Config) string {
	env := r.Git.Env()
	personal := config.Get("core.excludesfile")
	switch {
	case personal == "":
		configHome := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config"))
		personal = filepath.Join(configHome, "git", "ignore")
	case strings.HasPrefix(personal, "~/"):
		personal = filepath.Join(env.Get("HOME"), personal[2:])
	case !filepath.IsAbs(personal):
		personal = filepath.Join(r.Git.Dir(), personal)
	}
	first, _ := os.ReadFile(personal)
	second, _ := os.ReadFile(filepath.Join(r.CommonDir, "info", "exclude"))
	return string(first) + "\n" + string(second)
}

// WithOwnIndex is a git that turns files into objects as the user's settings
// say, but writes its index, its objects and its LFS files elsewhere.
func (r *Repository) WithOwnIndex(index, objects, lfs string) git.Git {
	return r.Git.WithEnv("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+objects).
		WithConfig("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false",
			"core.ignoreStat=false", "core.safecrlf=false", "lfs.storage="+lfs)
}

// Name is the name of the repository's folder, which its linked worktrees share.
func (r *Repository) Name() string {
	name := filepath.Base(r.CommonDir)
	if strings.HasPrefix(name, ".") {
		return filepath.Base(filepath.Dir(r.CommonDir))
	}
	return strings.TrimSuffix(name, ".git")
}

// Origin is the URL of the remote "origin" without credentials, or "".
func (r *Repository) Origin() string {
	for _, remote := range remotes(r.Config) {
		if remote.Name == "origin" {
			return remote.URL
		}
	}
	return ""
}

// ErrNoSubmodule says that the user has no copy of a submodule.
var ErrNoSubmodule = errors.New("the submodule has not been fetched")

// Submodule opens the user's copy of a submodule: the one checked out at dir,
// else the one that git keeps under its name, which also serves a linked
// worktree that never initialised it.
func (r *Repository) Submodule(ctx context.Context, dir, name string) (*Repository, error) {
	top := filepath.Join(r.Git.Dir(), dir)
	if disk.Exists(filepath.Join(top, ".git")) {
		return Open(ctx, git.ForUser(r.Git.Env(), top))
	}
	for _, parent := range []string{r.GitDir, r.CommonDir} {
		gitDir := filepath.Join(parent, "modules", name)
		if filepath.IsLocal(name) && disk.Exists(filepath.Join(gitDir, "HEAD")) {
			// Its own work tree setting may name a folder that is gone.
			return Open(ctx, git.ForUser(r.Git.Env(), gitDir).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir))
		}
	}
	return nil, ErrNoSubmodule
}

package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Checkout is what Inspect saw in a user's working tree.
type Checkout struct {
	Root       string   // the top of the working tree, with symlinks resolved
	Dir        string   // the inspected folder, relative to Root; "" at the root
	SHA        string   // HEAD
	Subject    string   // HEAD's subject, cut to 200 characters
	Branch     string   // "" on a detached HEAD
	Origin     string   // origin's URL without credentials, or ""
	Repo       string   // owner/name from Origin, else the repository's folder
	Dirty      bool     // there are edits, deletions or new files that are not ignored
	DirtyPaths []string // the first few of them
	CIIgnored  bool     // git ignores .ci/ at the root

	source  *source
	changes []change
}

// source is a repository of the user's: the checkout, or one of its submodules.
type source struct {
	git            git
	gitDir, common string
	format         string // sha1 or sha256
	head, tree     string
	refs           string // tags and origin's branches, as lines of packed-refs
	shallow        string // the commits whose parents are missing, one a line
	partial        bool
	origin         string
}

// change is one path that differs from HEAD.
type change struct {
	path      string
	gone      bool   // it is not part of the working tree's content
	repo      bool   // it is a submodule, or an untracked repository
	mode, oid string // its index entry, if git takes the file to be of that kind
	staged    bool   // git takes the file to match that entry
	chmod     bool   // the entry says, unlike HEAD, whether it is executable
}

// Inspect reads the checkout that holds dir. What the user must put right is a
// checkout_refused refusal.
func Inspect(ctx context.Context, env environ.Env, dir string) (Checkout, error) {
	return inspect(ctx, env, dir, "HEAD")
}

// InspectRef is Inspect as if rev were checked out and the tree were clean.
// Branch is the branch that rev names, if it names one.
func InspectRef(ctx context.Context, env environ.Env, dir, rev string) (Checkout, error) {
	g := usersGit(env, dir)
	commit, err := g.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil {
		if _, err := Inspect(ctx, env, dir); err != nil {
			return Checkout{}, err
		}
		return Checkout{}, api.Refuse(api.BadInput, "%.200q names no commit in %s; give a branch, a tag or a commit", rev, dir)
	}
	c, err := inspect(ctx, env, dir, commit)
	if err != nil {
		return Checkout{}, err
	}
	name, err := g.line(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	c.Branch, c.changes, c.Dirty, c.DirtyPaths = "", nil, false, nil
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		c.Branch = branch
	}
	return c, err
}

func inspect(ctx context.Context, env environ.Env, dir, rev string) (Checkout, error) {
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Checkout{}, api.Refuse(api.CheckoutRefused, "cannot open the checkout: %v", err)
	}
	var (
		c         Checkout
		tree      workingTree
		statusErr error
		wg        sync.WaitGroup
	)
	g := usersGit(env, real)
	wg.Go(func() { tree, statusErr = status(ctx, g) })
	wg.Go(func() {
		_, err := g.line(ctx, "check-ignore", "--quiet", ":/.ci/")
		c.CIIgnored = err == nil
	})
	var head string
	wg.Go(func() {
		head, _ = g.line(ctx, "rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%s", rev, "--") // a subject is only a label
	})
	c.source, err = openSourceAt(ctx, g, rev)
	wg.Wait()
	switch {
	case ctx.Err() != nil:
		return Checkout{}, context.Cause(ctx)
	case errors.Is(statusErr, exec.ErrNotFound):
		return Checkout{}, api.Refuse(api.CheckoutRefused, "Odu needs git; install it: %v", errors.Unwrap(statusErr))
	case killed(statusErr):
		return Checkout{}, api.Refuse(api.CheckoutRefused, "git was ended while it read %s (%v); try again", dir, statusErr)
	case statusErr != nil:
		return Checkout{}, api.Refuse(api.CheckoutRefused, "%s is not a usable git checkout (%v). Run Odu inside a git repository's working tree; `git init` makes one", dir, statusErr)
	case errors.Is(err, errNoCommit):
		return Checkout{}, api.Refuse(api.CheckoutRefused, "the repository at %s has no commit yet; commit something first", dir)
	case err != nil:
		return Checkout{}, api.Refuse(api.CheckoutRefused, "cannot read the repository at %s: %v", dir, err)
	}
	c.Root, c.SHA, c.Origin = c.source.git.dir, c.source.head, c.source.origin
	if subject, ok := strings.CutPrefix(head, "commit "+c.SHA+"\n"); ok {
		c.Subject = fmt.Sprintf("%.200s", strings.ToValidUTF8(subject, "?"))
	}
	c.Dir = strings.TrimPrefix(strings.TrimPrefix(real, c.Root), "/")
	c.Repo = repoName(c.Origin, c.source.folder())
	c.Branch, c.changes, c.Dirty = tree.branch, tree.changes, len(tree.changes) > 0
	for _, ch := range c.changes[:min(len(c.changes), 5)] {
		c.DirtyPaths = append(c.DirtyPaths, strings.ToValidUTF8(ch.path, "?"))
	}
	return c, nil
}

var errNoCommit = errors.New("it has no commit")

// openSource reads the repository that g finds. The result's git runs at its top.
func openSource(ctx context.Context, g git) (*source, error) { return openSourceAt(ctx, g, "HEAD") }

func openSourceAt(ctx context.Context, g git, rev string) (*source, error) {
	s := &source{git: g}
	var wg sync.WaitGroup
	var origin string
	wg.Go(func() { origin, _ = g.line(ctx, "remote", "get-url", "origin") }) // it fails when there is no origin
	// rev-parse echoes an option that it does not know, which parts the answers
	// even when a path holds a newline.
	const next = "--odu-next"
	out, err := g.run(ctx, "", "rev-parse", "--path-format=absolute",
		"--show-cdup", next, "--git-dir", next, "--git-common-dir", next, "--show-object-format", next,
		rev, rev+"^{tree}", next, "--glob=refs/tags", "--glob=refs/remotes/origin", next,
		"--symbolic", "--glob=refs/tags", "--glob=refs/remotes/origin")
	wg.Wait()
	parts := strings.Split(out, next+"\n")
	switch {
	case err != nil && len(parts) == 5:
		return nil, errNoCommit
	case err != nil:
		return nil, err
	case len(parts) != 7 || !filepath.IsAbs(parts[2]):
		return nil, errors.New("git is too old: Odu needs 2.32 or later")
	}
	for i := range parts {
		parts[i] = strings.TrimSuffix(parts[i], "\n")
	}
	s.git.dir = filepath.Join(g.dir, parts[0])
	s.gitDir, s.common, s.format = parts[1], parts[2], parts[3]
	s.head, s.tree, _ = strings.Cut(parts[4], "\n")
	oids, names := lines(parts[5]), lines(parts[6])
	if len(oids) != len(names) {
		return openSourceAt(ctx, g, rev) // a ref came or went between the two listings
	}
	var refs strings.Builder
	for i, name := range names {
		refs.WriteString(oids[i] + " " + name + "\n")
	}
	s.refs, s.origin = refs.String(), publicURL(origin, s.git.dir)
	shallow, err := os.ReadFile(filepath.Join(s.common, "shallow"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	s.shallow = string(shallow)
	packs, _ := os.ReadDir(filepath.Join(s.common, "objects", "pack"))
	for _, pack := range packs {
		s.partial = s.partial || strings.HasSuffix(pack.Name(), ".promisor")
	}
	return s, nil
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// folder is the repository's own name, which its linked worktrees share.
func (s *source) folder() string {
	name := filepath.Base(s.common)
	if strings.HasPrefix(name, ".") {
		return filepath.Base(filepath.Dir(s.common))
	}
	return strings.TrimSuffix(name, ".git")
}

type workingTree struct {
	head, branch string
	changes      []change // with paths from its top
}

func status(ctx context.Context, g git) (w workingTree, err error) {
	// To compare a file, git-lfs stores a copy of it, by default in the user's .git.
	scratch := filepath.Join(os.TempDir(), "odu-lfs-"+rand.Text())
	defer os.RemoveAll(scratch)
	out, err := g.withConfig("lfs.storage="+scratch).run(ctx, "", "status", "--porcelain=v2", "-z", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return w, err
	}
	for _, record := range records(out) {
		switch record[0] {
		case '#':
			if name, ok := strings.CutPrefix(record, "# branch.head "); ok && name != "(detached)" {
				w.branch = name
			} else if oid, ok := strings.CutPrefix(record, "# branch.oid "); ok {
				w.head = oid
			}
		case '?':
			path, repo := strings.CutSuffix(record[2:], "/")
			w.changes = append(w.changes, change{path: path, repo: repo})
		case '1':
			f := strings.SplitN(record, " ", 9) // 1 XY sub mHEAD mIndex mTree oidHEAD oidIndex path
			ch := change{path: f[8], gone: f[1] == "D." || f[1][1] == 'D', repo: f[5] == gitlink}
			if !ch.gone && f[4] == f[5] {
				ch.mode, ch.oid, ch.staged = f[4], f[7], f[1][1] == '.'
				ch.chmod = (f[3] == executable) != (f[4] == executable)
			}
			w.changes = append(w.changes, ch)
		case 'u':
			f := strings.SplitN(record, " ", 11) // u XY sub m1 m2 m3 mTree oid1 oid2 oid3 path
			w.changes = append(w.changes, change{path: f[10], gone: f[6] == absent, repo: f[6] == gitlink})
		default:
			return w, fmt.Errorf("git status: unexpected record %q", record)
		}
	}
	return w, nil
}

// File modes as git prints them.
const (
	gitlink    = "160000"
	executable = "100755"
	absent     = "000000"
)

// publicURL drops whatever may be a credential from a remote's URL, and makes
// a relative path absolute.
func publicURL(url, root string) string {
	if helper, rest, ok := strings.Cut(url, "::"); ok && !strings.ContainsAny(helper, "/[:") {
		if strings.Contains(rest, "://") && !strings.Contains(rest, " ") {
			return helper + "::" + publicURL(rest, root)
		}
		return "" // a helper's own syntax can hold anything
	}
	scheme, rest, ok := strings.Cut(url, "://")
	switch {
	case !ok && url != "" && !strings.Contains(url, ":") && !filepath.IsAbs(url):
		return filepath.Join(root, url)
	case !ok || scheme == "file":
		return url
	}
	// People type passwords unescaped, so everything up to the last @ counts.
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, _, _ := strings.Cut(rest[:at], ":")
		if rest = rest[at+1:]; strings.Contains(scheme, "ssh") {
			rest = user + "@" + rest
		}
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest
}

var hostedRepo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^/]+://[^/]+/|[^/:]+:)(?:.*/)?([^/]+/[^/]+?)(?:\.git)?/*$`)
})

func repoName(origin, folder string) string {
	if strings.Contains(origin, ":") && !strings.HasPrefix(origin, "file:") {
		if m := hostedRepo().FindStringSubmatch(origin); m != nil {
			return m[1]
		}
	}
	return folder
}

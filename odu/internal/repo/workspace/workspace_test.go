package workspace_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// world is a home folder with a store, and a repository at app.
type world struct {
	*testing.T
	home, app string
	env       environ.Env
	store     workspace.Store
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, home: home, app: filepath.Join(home, "it's my $app")}
	w.env = environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	w.store = workspace.NewStore(filepath.Join(home, "state", "mirrors"), filepath.Join(home, "state", "workspaces"))
	config := "[user]\nname=A\nemail=a@example.com\n[init]\ndefaultBranch=main\n" +
		"[protocol \"file\"]\nallow=always\n[uploadpack]\nallowFilter=true\n"
	w.must(os.Mkdir(w.app, 0o755))
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600))
	w.sh(w.app, `git init -q; mkdir src; echo one >a; echo two >src/b; printf 'cache\n.env\n' >.gitignore; save first`)
	return w
}

// sh runs a script, in which `save MESSAGE` commits everything.
func (w *world) sh(dir, script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", `save() { git add -A; git commit -qm "$1"; }; `+script)
	cmd.Dir, cmd.Env = dir, w.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) expect(dir, script, want string) {
	w.Helper()
	if got := w.sh(dir, script); got != want {
		w.Errorf("%s:\n got %q\nwant %q", script, got, want)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) tryCapture(dir, run string, snapshot bool) (mirror.Content, error) {
	c, err := checkout.Inspect(w.Context(), w.env, dir)
	if err != nil {
		return mirror.Content{}, err
	}
	return w.store.Capture(w.Context(), w.env, c, run, snapshot)
}

func (w *world) capture(dir string, snapshot bool) mirror.Content {
	w.Helper()
	c, err := w.tryCapture(dir, "run", snapshot)
	w.must(err)
	return c
}

func (w *world) prepare(store workspace.Store, c mirror.Content, pipeline string) *workspace.Workspace {
	w.Helper()
	ws, err := store.Take(w.env, c, pipeline)
	w.must(err)
	w.must(ws.Prepare(w.Context()))
	return ws
}

// tree gives a workspace that holds dir's content.
func (w *world) tree(dir string, snapshot bool) string {
	w.Helper()
	ws := w.prepare(w.store, w.capture(dir, snapshot), dir)
	w.must(ws.Release())
	return ws.Dir
}

func (w *world) refused(err error, code api.Code, words string) {
	w.Helper()
	if r, ok := errors.AsType[*api.Refusal](err); !ok || r.Code != code || !strings.Contains(r.Message, words) {
		w.Errorf("got %v, want %s with %q", err, code, words)
	}
}

// fingerprint changes if anything under dir is made, removed, written or touched.
func (w *world) fingerprint(dir string) string {
	var b strings.Builder
	w.must(filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil {
			b.WriteString(path + " " + info.Mode().String() + " " + info.ModTime().String() + "\n")
		}
		return err
	}))
	return b.String()
}

const listing = `find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | tr '\n' ' '`

func TestInspect(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo /.ci/ >>.gitignore; git remote add origin https://me:s3cret@github.com/acme/app.git
		ln -s "$PWD/src" ../link`)
	c, err := checkout.Inspect(t.Context(), w.env, filepath.Join(w.home, "link"))
	w.must(err)
	if c.Root != w.app || c.Dir != "src" || c.SHA != w.sh(w.app, "git rev-parse HEAD") || c.Branch != "main" ||
		!c.CIIgnored || c.Subject != "first" ||
		c.Origin != "https://github.com/acme/app.git" || c.Repo != "acme/app" || !c.Dirty || strings.Join(c.DirtyPaths,
		",") != ".gitignore" {
		t.Errorf("got %+v", c)
	}
	w.sh(w.app, `git checkout -qf --detach; git remote remove origin`)
	c, err = checkout.Inspect(t.Context(), w.env, w.app)
	w.must(err)
	if c.Dir != "" || c.Branch != "" || c.Dirty || c.CIIgnored || c.Repo != "it's my $app" {
		t.Errorf("got %+v", c)
	}
}

func TestInspectRefuses(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `mkdir plain; git init -q empty; git init -q --bare bare; touch justfile
		git init -q garbled; echo '[' >>garbled/.git/config; mkdir orphan; echo 'gitdir: /gone' >orphan/.git`)
	env := w.env.With("GIT_CEILING_DIRECTORIES=" + w.home)
	for dir, words := range map[string]string{
		"plain": "git init", "empty": "no commit", "bare": "work tree", "missing": "no such file",
		"justfile": "is a file", "garbled": "bad config line", "orphan": "cannot read the repository",
	} {
		_, err := checkout.Inspect(t.Context(), env, filepath.Join(w.home, dir))
		w.refused(err, api.CheckoutRefused, words)
		if dir != "plain" && strings.Contains(err.Error(), "git init") {
			t.Errorf("%s: %v", dir, err)
		}
	}
	_, err := checkout.Inspect(t.Context(), env.With("PATH=/nowhere"), w.app)
	w.refused(err, api.CheckoutRefused, "needs git")
}

func TestWorkspaceIsARealRepository(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git tag -a v1 -m v1; git update-ref refs/remotes/origin/main HEAD; echo more >>a; save second
		git remote add origin https://me:s3cret@example.com/acme/app.git; echo uncommitted >a`)
	tree := w.tree(w.app, false)
	w.expect(tree, `cat a; git log --format=%s; git describe --abbrev=0; git remote get-url origin
		git diff --name-only origin/main; git status --porcelain; git fsck --no-progress --no-dangling 2>/dev/null`,
		"one\nmore\nsecond\nfirst\nv1\nhttps://example.com/acme/app.git\na")
	w.expect(w.home, `grep -rl s3cret state || true`, "")
	w.sh(w.app, `git tag -d v1; git tag v2`)
	w.expect(w.tree(w.app, false), `git tag`, "v2")
}

func TestReuseUndoesWhatRecipesDid(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo same >untouched; save second`)
	tree := w.tree(w.app, false)
	const state = `ls -lAR . | grep -v ^total | awk '{print $1, $NF}'; cat a src/b .git/config; git for-each-ref
		git rev-parse HEAD; git ls-files -v; git status --porcelain --ignored; ls -A ..`
	clean := w.sh(tree, state)
	before, err := os.Stat(filepath.Join(tree, "untouched"))
	w.must(err)
	for _, damage := range []string{
		`true`,
		`echo x >new; mkdir -p cache/deep empty; echo x >cache/deep/f; git init -q nested; mkfifo pipe; echo x >../beside`,
		`cp -p a ../old; echo ONE >a; touch -r ../old a`,
		`git update-index --assume-unchanged a; git update-index --skip-worktree src/b; echo x >a; rm src/b`,
		`mkdir -p cache/ro; echo x >cache/ro/f; chmod 0 cache/ro; chmod 444 a; chmod 500 cache src .git .`,
		`git config core.sparseCheckout true; git config alias.x y; echo 'exit 1' >.git/hooks/post-checkout
			echo a >.git/info/exclude`,
		`echo x >a; git commit -qam x; git tag t; git branch b; echo y >a; git stash -q; touch .git/index.lock`,
		`rm -rf .git src; mkdir "$HOME/outside"; echo precious >"$HOME/outside/b"; ln -s "$HOME/outside" src
			ln -s "$HOME/outside" .git`,
		`rm a; mkdir a; echo x >a/f; echo garbage >.git/index`,
	} {
		w.sh(tree, damage)
		if again := w.tree(w.app, false); again != tree {
			t.Fatalf("moved from %s to %s", tree, again)
		}
		if got := w.sh(tree, state); got != clean {
			t.Fatalf("after %s:\n%s\nwant\n%s", damage, got, clean)
		}
	}
	w.expect(w.home, `ls outside; cat outside/b`, "b\nprecious")
	w.sh(w.app, `git rm -q src/b; echo new >a; save third`)
	w.expect(w.tree(w.app, false), `cat a; ls`, "new\na\nuntouched")
	if after, err := os.Stat(filepath.Join(tree, "untouched")); err != nil || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("an unchanged file was rewritten (%v)", err)
	}
	w.sh(w.home, `rm -rf '`+tree+`'`)
	w.expect(w.tree(w.app, false), `cat a`, "new")
}

func TestNewAttributesReachUnchangedFiles(t *testing.T) {
	w := newWorld(t)
	w.tree(w.app, false)
	w.sh(w.app, `echo 'a eol=crlf' >.gitattributes; git add .gitattributes; git commit -qm crlf`)
	w.expect(w.tree(w.app, false), `tr '\r' R <a`, "oneR")
}

func TestSnapshot(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo x >gone; echo x >unstaged; echo x >file; mkdir dir; echo x >dir/f; echo x >.env; git add -f .env
		save second
		echo edit >a; rm gone; echo staged >s; git add s; echo later >>s; git rm -q --cached unstaged .env
		rm -r file dir; mkdir file; echo x >file/f; echo x >dir; chmod +x src/b; ln -s a link; echo x >cache
		echo x >'-odd "name
here'; echo x >intent; git add -N intent
		for h in post-index-change reference-transaction fsmonitor
		do printf '#!/bin/sh\ntouch "$HOME/hooked"\n' >.git/hooks/$h; chmod +x .git/hooks/$h; done
		git config core.splitIndex true; git config core.fsmonitor .git/hooks/fsmonitor`)
	before := w.fingerprint(w.app)
	first := w.capture(w.app, true)
	tree := w.tree(w.app, true)
	w.expect(tree, listing, `./-odd "name ./.gitignore ./a ./dir ./file/f ./intent ./link ./s ./src/b ./unstaged here`)
	w.expect(tree, `cat a s; test -x src/b; readlink link; git status --porcelain; git rev-parse HEAD HEAD^`,
		"edit\nstaged\nlater\na\n"+first.ContentSHA+"\n"+first.SHA)
	if w.store.Changed(t.Context(), w.env, w.app, first) {
		t.Error("changed, though nothing was")
	}
	if after := w.fingerprint(w.app); after != before {
		t.Errorf("the checkout changed:\n%s\nwas\n%s", after, before)
	}
	w.expect(w.home, `ls`, "it's my $app\nstate")

	w.store.Mirrors += "2"
	w.env = w.env.With("TZ=Asia/Tokyo", "GIT_AUTHOR_NAME=B", "GIT_COMMITTER_DATE=2020-01-01T00:00:00")
	if again := w.capture(w.app, true); again.ContentSHA != first.ContentSHA {
		t.Errorf("the same files gave %s and %s", first.ContentSHA, again.ContentSHA)
	}
	w.sh(w.app, `echo other >a`)
	if !w.store.Changed(t.Context(), w.env, w.app, first) {
		t.Error("an edit went unnoticed")
	}
	// Changed named that edit without storing it.
	w.expect(w.tree(w.app, true), `cat a`, "other")
}

func TestSnapshotDuringAConflict(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git checkout -qb side; echo side >a; save side; git checkout -q main; echo main >a; save main
		git merge side || true; echo resolved >a`)
	w.expect(w.tree(w.app, true), `cat a`, "resolved")
}

func TestChangedAndPin(t *testing.T) {
	w := newWorld(t)
	c := w.capture(w.app, true)
	if c.ContentSHA != c.SHA || w.store.Changed(t.Context(), w.env, w.app, c) {
		t.Errorf("a clean tree gave %+v, or counts as changed", c)
	}
	for _, script := range []string{`echo x >new`, `save next`, `rm -rf "$PWD"`} {
		if w.sh(w.app, script); !w.store.Changed(t.Context(), w.env, w.app, c) {
			t.Errorf("%s went unnoticed", script)
		}
	}
	w.must(w.store.Pin(t.Context(), w.env, c, "retry"))
	w.expect(w.prepare(w.store, c, w.app).Dir, listing, "./.gitignore ./a ./src/b")
	if files, err := w.store.Files(t.Context(), w.env, c); err != nil || strings.Join(files, " ") != ".gitignore a src/b" {
		t.Errorf("files: %v, %v", files, err)
	}
	w.must(os.RemoveAll(w.store.Mirrors))
	w.refused(w.store.Pin(t.Context(), w.env, c, "retry"), api.NotReplayable, "no longer")
}

func TestSnapshotTakesFromTheIndexWhatFilesCannotSay(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git config core.fileMode false; echo one >run; git add --chmod=+x run; echo two >>run
		echo staged >src/b; git add src/b; git update-index --skip-worktree src/b; rm src/b
		mkdir -p .git/info; echo '/*' >.git/info/sparse-checkout`)
	w.expect(w.tree(w.app, true), `test -x run; cat run src/b`, "one\ntwo\nstaged")
}

func TestChangedTrustsAnEditsTimesOnlyWhileTheyStand(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo one >a; touch -t 202001010000 a; rm src/b`)
	c := w.capture(w.app, true)
	for c.Edits == "" { // until the file system's clock has moved on
		c = w.capture(w.app, true)
	}
	for _, step := range []struct {
		script  string
		changed bool
	}{
		{`true`, false},
		{`echo two >a; touch -t 202001010000 a; sleep 0.03`, true},
		{`echo one >a`, false},
		{`git checkout -q src/b`, true},
	} {
		if w.sh(w.app, step.script); w.store.Changed(t.Context(), w.env, w.app, c) != step.changed {
			t.Errorf("after %s, changed is not %v", step.script, step.changed)
		}
	}
}

func TestAnUntouchedWorkspaceFollowsEveryKindOfChange(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo same >steady; save steady`)
	const state = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; cat a src/b src 2>/dev/null || true`
	inode := w.sh(w.tree(w.app, true), `ls -i steady`)
	for _, script := range []string{`echo x >a`, `chmod +x a`, `rm -r src; echo file >src`, `rm src a; mkdir src
		echo y >src/b; ln -s src/b a`, `mkdir -p n/e/w; touch n/e/w/f`, `rm -r n; ln -s src n`, `git reset -q --hard`} {
		w.sh(w.app, script)
		tree := w.tree(w.app, true)
		w.expect(tree, state, w.sh(w.app, state))
		w.expect(tree, `ls -i steady`, inode)
		// The stamps that follow a change are those that a look at every file gives.
		stamped, whole := workspace.Stamps(w.T, tree)
		if !maps.Equal(stamped, whole) {
			t.Errorf("after %q the stamps are %q, not %q", script, stamped, whole)
		}
	}
}

func TestAWorkspaceOutlivesAGitThatWasKilledInIt(t *testing.T) {
	w := newWorld(t)
	w.sh(w.tree(w.app, false), `touch ../../index-0.lock; test -f ../../index-0`)
	w.sh(w.app, `echo later >a; save a`)
	w.expect(w.tree(w.app, false), `cat a`, "later")
}

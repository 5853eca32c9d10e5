package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
)

// withRemotes leaves app on the branch "work", with a remote, another remote and a private branch.
func (w *world) withRemotes() {
	w.sh(w.app, `git branch -m develop; git tag -a v1 -m v1; git clone -q --bare . ../origin.git
		git remote add origin ../origin.git; git remote add fork ../origin.git; git fetch -q --all
		git remote set-head origin -a; git branch -qu origin/develop; echo more >a; save unpushed-on-develop
		git checkout -qb private; echo hidden >private; save private; git tag private-tag; git notes add -m note
		git branch -qu origin/develop; git checkout -qb work develop; git branch -qu fork/develop
		echo work >src/b; save work; git tag mine; git symbolic-ref refs/heads/alias refs/heads/develop
		git config user.name 'Only "Here"'; git config user.email here@example.com`)
}

const gitQuestions = `git branch --show-current; git symbolic-ref refs/remotes/origin/HEAD; git remote
	git rev-parse --abbrev-ref @{upstream} develop@{upstream}; git diff --name-only develop; git describe --tags
	git status -sb; git var GIT_AUTHOR_IDENT | cut -d'>' -f1; git rev-parse alias`

func TestGitAnswersAsInTheCheckout(t *testing.T) {
	w := newWorld(t)
	w.withRemotes()
	const everything = gitQuestions + `; git for-each-ref --format='%(objectname) %(refname) %(symref) %(upstream)'
		git notes show private; git log --all --oneline | sort`
	want, c := w.sh(w.app, everything), w.capture(w.app, false)
	w.expect(w.tree(w.app, false), everything, want)

	w.sh(w.app, `git checkout -q develop; git branch -qD work private; git remote remove fork; git config user.name B`)
	w.expect(w.tree(w.app, false), `git branch --show-current; git remote; git config user.name`, "develop\norigin\nB")
	w.expect(w.prepare(w.store, c, w.app).Dir, everything, want)
	w.sh(w.app, `git checkout -q --detach`)
	w.expect(w.tree(w.app, false), `git branch --show-current`, "")
}

func TestAHostGetsNoOtherUnpushedCommits(t *testing.T) {
	w := newWorld(t)
	w.withRemotes()
	tree := w.shipped(w.capture(w.app, false))
	w.expect(tree, gitQuestions, w.sh(w.app, gitQuestions))
	w.expect(tree, `git for-each-ref --format='%(refname:short)' refs/heads refs/tags refs/notes`,
		"alias\ndevelop\nwork\nmine\nv1")
	w.sh(tree, `git fsck --no-progress`)
	w.expect(tree, `git cat-file --batch-all-objects --batch | cat - .git/config | grep -ac 'hidden\|private' || true`,
		"0")
}

func TestASnapshotMovesItsBranchAndCannotPush(t *testing.T) {
	w := newWorld(t)
	w.withRemotes()
	w.sh(w.app, `echo stashed >a; git stash -q; echo edit >a
		git config --global "url.$HOME/origin.git.pushInsteadOf" short:`)
	before := w.fingerprint(filepath.Join(w.home, "origin.git"))
	c := w.capture(w.app, true)
	for _, tree := range []string{w.tree(w.app, true), w.shipped(c)} {
		w.expect(tree, `git branch --show-current; git rev-parse work; git status -s; git stash list`, "work\n"+c.ContentSHA)
		for _, push := range []string{"", "--no-verify origin HEAD", `"$HOME/origin.git" work`, "short: work"} {
			w.expect(tree, `git push `+push+` 2>&1 | grep -o 'uncommitted edits'`, "uncommitted edits")
		}
	}
	if w.fingerprint(filepath.Join(w.home, "origin.git")) != before {
		t.Error("the remote changed")
	}
	w.sh(w.tree(w.app, false), `git push -q origin HEAD`)
}

func TestCredentialsAndHooksStayOut(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `git remote add other https://me:s3cret@example.com/a/b; git config http.extraHeader 'X: s3cret'
		git config remote.other.pushurl https://s3cret@example.com/a/c; git config remote.other.proxy u:s3cret@h
		git config branch.main.remote https://s3cret@example.com/a/d; git config credential.helper '!echo s3cret'
		git config core.hooksPath s3cret; git config alias.x '!s3cret'; echo '# s3cret' >.git/hooks/pre-commit`)
	w.expect(w.tree(w.app, false), `git remote get-url --push other; git config branch.main.remote
		git config --local --list | grep -c s3cret || ls .git/hooks`, "https://example.com/a/c\nhttps://example.com/a/d\n0")
}

func TestEveryChangeOfARefIsSeen(t *testing.T) {
	w := newWorld(t)
	w.sh(w.home, `git init -q lib; cd lib; echo lib >f; save one`)
	w.sh(w.app, `git branch side; git submodule -q add ../lib; save second`)
	const refs = `git for-each-ref; git -C lib for-each-ref; git -C lib branch --show-current`
	for _, script := range []string{
		`true`, `git branch a/b`, `git rev-parse HEAD >.git/refs/heads/side`, `git pack-refs --all`, `git branch -qD a/b`,
		`git -C lib tag new`, `git -C lib checkout -qb other`,
	} {
		w.sh(w.app, script)
		// Only once the file system's clock has moved on are the files' times trusted.
		for previous := ""; ; {
			c, err := checkout.Inspect(t.Context(), w.env, w.app)
			w.must(err)
			stamp := c.Repository.RefsStamp + c.Repository.SubmodulesStamp
			if stamp == previous {
				break
			}
			previous = stamp
		}
		w.expect(w.tree(w.app, false), refs, w.sh(w.app, refs))
	}
}

func TestABrokenRefStopsNoRun(t *testing.T) {
	w := newWorld(t)
	w.sh(w.app, `echo `+strings.Repeat("1", 40)+` >.git/refs/heads/broken`)
	w.expect(w.tree(w.app, false), `git branch`, "* main")
}

func TestNoConfiguredHookRuns(t *testing.T) {
	w := newWorld(t)
	if dir := os.Getenv("ODU_TEST_NEW_GIT"); dir != "" {
		w.env = w.env.With("PATH=" + dir + ":" + w.env.Get("PATH"))
	}
	w.sh(w.app, `for scope in local global; do
			git config --$scope "hook.a=$scope.event" post-index-change
			git config --$scope "hook.a=$scope.command" 'touch "$HOME/hooked" #'
		done; echo edit >a; git add a; echo again >a`)
	hooked := filepath.Join(w.home, "hooked")
	if err := os.Remove(hooked); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("git 2.54 or later is missing; scripts/test tools installs it")
		}
		t.Skip("git before 2.54 has no hooks in its configuration")
	}
	c := w.capture(w.app, true)
	w.sh(w.app, `echo other >a`)
	w.store.Changed(t.Context(), w.env, w.app, c)
	w.expect(w.tree(w.app, true), `cat a; ls "$HOME" | grep -c hooked || true`, "other\n0")
}

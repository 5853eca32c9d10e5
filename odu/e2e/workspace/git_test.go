package workspace_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestALintOfWhatChangedSinceMainFailsAsInTheCheckout(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		[metadata("ci")]
		ci: ask lint
		ask:
		    @git branch --show-current; git symbolic-ref refs/remotes/origin/HEAD; git rev-parse --abbrev-ref @{u}
		    @git log -1 --format=%an $(git commit-tree -m x HEAD^{tree})
		lint: ask
		    git diff --name-only main | xargs -r grep -L bad | grep good
	`)
	sh(w, repo.Dir, `git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q
		git remote set-head origin -a; git checkout -qb topic --track origin/main
		git config user.name Local; git config user.email local@example.invalid; rm "$HOME/.gitconfig"`)
	repo.Commit(files{"new": "bad\n"})
	const answers = "topic\nrefs/remotes/origin/main\norigin/main\nLocal\n"

	first := repo.Run(api.StartInput{})
	odutest.Same(t, "statuses", w.Node(first.RunID, "lint").Status, api.Failed)
	odutest.Same(t, "answers", w.Log(w.Node(first.RunID, "ask").LogKey), answers)

	sh(w, repo.Dir, `git checkout -q main; git branch -qD topic; git remote remove origin; git config user.name Other`)
	retry := w.Retry(first.RunID, "lint").EffectiveRun
	w.Settle(retry)
	odutest.Same(t, "the retry's answers", w.Log(w.Node(retry, "ask").LogKey), answers)
}

func TestARecipesGitIgnoresWhatTheCheckoutsDoes(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(ci("touch notes.log; git check-ignore notes.log; git status --short"))
	repo.Write(".git/info/exclude", "*.log\n")
	odutest.Same(t, "output", output(w, repo.Dir), "notes.log\n")
}

func TestNoSettingLetsASnapshotPush(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		ci:
		    ! git -c push.recurseSubmodules=no push origin HEAD
		    ! git -c push.useForceIfIncludes=false -c push.gpgSign=false push --no-verify origin HEAD
		    ! git send-pack $(git remote get-url origin) main
		    git config push.recurseSubmodules no; git config push.gpgSign false; ! git push origin HEAD
		    git fetch origin
	`)
	sh(w, repo.Dir, `git init -q --bare ../origin; git remote add origin ../origin; touch edit`)
	contains(t, "the log", output(w, repo.Dir, "--no-strict"), "could publish uncommitted edits")
	odutest.Same(t, "the remote's refs", repo.Git("ls-remote", "origin"), "")
}

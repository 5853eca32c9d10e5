package commit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// withRemote gives a repository a remote named up, and returns a function that pushes to it.
func withRemote(repo *odutest.Repo) (push func(pushes bool, refspecs ...string) string) {
	w := repo.W
	repo.Git("init", "-q", "--bare", repo.Dir+".git")
	repo.Git("remote", "add", "up", repo.Dir+".git")
	return func(pushes bool, refspecs ...string) string {
		w.T.Helper()
		before := repo.Git("ls-remote", "up")
		result := w.Run(w.Command(repo.Dir, "git", append([]string{"push", "up"}, refspecs...)...))
		changed := repo.Git("ls-remote", "up") != before
		if changed != pushes || (result.Code == 0) != pushes {
			w.T.Fatalf("git push %s: %v", refspecs, result)
		}
		return result.Stdout + result.Stderr
	}
}

func TestTheHookTestsWhatIsPushed(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "good"})
	push := withRemote(repo)
	repo.Git("switch", "-qc", "broken")
	repo.Commit(map[string]string{"state": "bad"})
	repo.Git("switch", "-qc", "later", "main")
	repo.Commit(map[string]string{"state": "good too"})
	repo.Git("switch", "-q", "main")
	repo.Git("tag", "-am", "One", "v1")
	repo.Git("tag", "blob", "main:state")
	repo.Write("note", "untracked")
	w.Exits(0, repo.Dir, "hook", "install")

	odutest.Says(t, push(false, "broken", "later"), "the push is stopped")
	odutest.Same(t, "tested", w.Marks(), []string{"bad"})
	push(true, "main", "v1", "blob", "later~0:refs/heads/next")
	odutest.Same(t, "tested", w.Marks(), []string{"bad", "good", "good too"})
	odutest.Says(t, push(true, "main:again", ":next"), "passed already")
	repo.Git("notes", "add", "-m", "Reviewed")
	push(true, "refs/notes/commits")
	push(false, "broken")
	odutest.Same(t, "tested", w.Marks(), []string{"bad", "good", "good too", "bad"})

	w.Exits(0, repo.Dir, "hook", "uninstall")
	push(true, "broken")
}

func TestOnlyTheNewestStrictFullPassSparesACommit(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		"justfile": "ci: one two\none:\n    mark one; test ! -e $HOME/broken\ntwo:\n    true\n",
	})
	push := withRemote(repo)
	w.Exits(0, repo.Dir, "hook", "install")
	repo.Run(api.StartInput{NoStrict: true})
	repo.Run(api.StartInput{Selectors: []string{"two"}})
	repo.Run(api.StartInput{Root: "two"})
	w.Write(filepath.Join(w.Home, "broken"), "")
	push(false, "main")

	odutest.Check(t, os.Remove(filepath.Join(w.Home, "broken")))
	passed := repo.Run(api.StartInput{})
	w.Write(filepath.Join(w.Home, "broken"), "")
	push(true, "main:spared")
	w.Settle(w.Retry(passed.RunID, "one").EffectiveRun)
	push(false, "main")
}

func TestOneHookServesSeveralPipelinesOfOneRepository(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		"a/justfile": checksState, "a/state": "good", "b c/justfile": checksState, "b c/state": "bad",
	})
	push := withRemote(repo)
	hooks := filepath.Join(w.Home, "shared hooks")
	repo.Git("config", "--global", "core.hooksPath", hooks)
	odutest.Says(t, w.Exits(1, repo.Dir, "hook", "install").Stderr, "no justfile")
	for _, folder := range []string{"a", "b c", "a"} {
		odutest.Says(t, w.Exits(0, repo.Dir, "-C", folder, "hook", "install").Stdout, hooks)
	}
	push(false, "main")
	odutest.Same(t, "tested", w.Marks(), []string{"good", "bad"})
	withRemote(w.Repo(map[string]string{"file": "of a repository that has the same hooks"}))(true, "main")

	w.Exits(0, repo.Dir, "-C", "b c", "hook", "uninstall")
	push(true, "main")
	w.Exits(0, repo.Dir, "hook", "uninstall")
	left, err := os.ReadDir(hooks)
	if err != nil || len(left) > 0 {
		t.Errorf("left in the hooks' folder: %v, %v", left, err)
	}
}

func TestTheHookTestsAFolderThatOnlyThePushedCommitHas(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "good at the top"})
	push := withRemote(repo)
	repo.Git("switch", "-qc", "later")
	repo.Commit(map[string]string{"apps/web/justfile": checksState, "apps/web/state": "good"})
	repo.Commit(map[string]string{"apps/web/state": "bad"})
	w.Exits(0, repo.Dir, "-C", "apps/web", "hook", "install")
	repo.Git("switch", "-q", "main")

	push(false, "later")
	push(true, "later~1:refs/heads/one")
	odutest.Says(t, push(true, "later~1:refs/heads/two"), "passed already")
	push(true, "main")
	odutest.Same(t, "tested", w.Marks(), []string{"bad", "good", "good at the top"})
}

func TestSomeoneElsesHookIsLeftAlone(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "bad", "sub/file": ""})
	push := withRemote(repo)
	repo.Git("config", "core.hooksPath", ".githooks")
	hook := filepath.Join(repo.Dir, ".githooks", "pre-push")
	holds := func(want string) {
		t.Helper()
		text, err := os.ReadFile(hook)
		odutest.Check(t, err)
		odutest.Same(t, "the hook", string(text), want)
	}
	w.Exits(0, filepath.Join(repo.Dir, "sub"), "hook", "install")
	ours, err := os.ReadFile(hook)
	odutest.Check(t, err)
	w.Write(hook, string(ours)+"mark mine\n")
	w.Exits(1, repo.Dir, "hook", "uninstall")
	holds(string(ours) + "mark mine\n")

	const theirs = "#!/bin/sh\nmark theirs\n"
	w.Write(hook, theirs)
	line := w.Exits(1, repo.Dir, "hook", "install").Stdout
	w.Exits(0, repo.Dir, "hook", "uninstall")
	holds(theirs)
	w.Write(hook, theirs+line+"true\n")
	odutest.Says(t, w.Exits(0, repo.Dir, "hook", "install").Stdout, "already calls odu hook pre-push")
	push(false, "main")
	odutest.Same(t, "marks", w.Marks(), []string{"theirs", "bad"})
}

func TestStatusesFollowThePush(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"web/justfile": "[metadata('ci')]\nci:\n    true\n"})
	hub := githubtest.New(t)
	w.Env = w.Env.With(hub.Env()...)
	w.Script("gh", "exit 1")
	repo.Git("remote", "add", "origin", githubtest.Origin)
	push := withRemote(repo)
	hub.Break(githubtest.Unpushed)
	w.Exits(0, repo.Dir, "-C", "web", "hook", "install")
	spared := repo.Run(api.StartInput{Checkout: filepath.Join(repo.Dir, "web")}).SHA
	repo.Commit(map[string]string{"file": ""})

	if said := push(true, "main", "main~1:refs/heads/old"); strings.Contains(said, "odu report") {
		t.Errorf("the hook asks for what happens by itself:\n%s", said)
	}
	hub.Break(nil)
	for _, sha := range []string{spared, repo.SHA()} {
		hub.Await("the status of "+sha, func() bool { return hub.States(sha)[odutest.ID("web/ci")] == "success" })
	}
}

func TestStatusesFollowThePushAfterARestart(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "[metadata('ci')]\nci:\n    true\n"})
	hub := githubtest.New(t)
	w.Env = w.Env.With(hub.Env()...)
	w.Script("gh", "exit 1")
	repo.Git("remote", "add", "origin", githubtest.Origin)
	hub.Break(githubtest.Unpushed)
	w.Exits(0, repo.Dir, "hook", "install")
	withRemote(repo)(true, "main")
	w.Exits(0, repo.Dir, "web", "--stop")
	hub.Break(nil)

	w.Exits(0, repo.Dir, "status") // it starts a service, which has no token but this command's
	hub.Await("the status", func() bool { return hub.States(repo.SHA())[odutest.ID("ci")] == "success" })
}

// Package commit_test checks that a verdict is for the pipeline and the commit that the user meant.
package commit_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// checksState passes while the file state says good.
const checksState = "ci:\n    mark $(cat state)\n    grep -q good state\n"

func newRepo(t *testing.T, files map[string]string) (*odutest.World, *odutest.Repo) {
	t.Parallel()
	w := odutest.New(t)
	return w, w.Repo(files)
}

func decode[T any](t *testing.T, result odutest.Result) (value T) {
	t.Helper()
	odutest.Check(t, json.Unmarshal([]byte(result.Stdout), &value))
	return value
}

func TestEachJustfileHasItsOwnNewestRun(t *testing.T) {
	w, repo := newRepo(t, map[string]string{
		".gitignore": ".ci\n", "a/justfile": "ci:\n    @echo of a; false\n", "a/src/file": "",
		"b/Justfile": "ci:\n    @echo of b\n",
	})
	a, b := filepath.Join(repo.Dir, "a"), filepath.Join(repo.Dir, "b")
	odutest.Says(t, w.Exits(1, filepath.Join(a, "src"), "run").Stdout, "a/ci ")
	w.Exits(0, b, "run")

	odutest.Same(t, "a's verdict", decode[legacy.Verdict](t, w.Exits(1, a, "wait")).Folder, "a")
	odutest.Says(t, w.Exits(1, a, "wait", "-o", "text").Stdout, "of a", "a/ci ", " failed in ")
	odutest.Says(t, w.Exits(0, b, "status").Stdout, "b/ci ")
	odutest.Says(t, w.Exits(0, a, "logs", "--run", "latest", "ci").Stdout, "of a")
	records := decode[[]api.Record](t, w.Exits(0, a, "runs", "-o", "json"))
	if len(records) != 1 || records[0].Outcome != api.OutcomeFailed {
		t.Errorf("a's records: %+v", records)
	}
	// The top has no justfile, and so no verdict.
	odutest.Says(t, w.Exits(4, repo.Dir, "wait").Stderr, "the one in b")
	odutest.Says(t, w.Exits(0, repo.Dir, "runs").Stdout, "FOLDER", "  a ", "  b")
	for _, folder := range []string{"a", "b"} {
		log, err := os.ReadFile(filepath.Join(repo.Dir, legacy.LogPath(repo.SHA(), folder, odutest.ID("ci"))))
		odutest.Check(t, err)
		odutest.Says(t, string(log), "of "+folder)
	}
}

func TestEachJustfileHasItsOwnLiveRun(t *testing.T) {
	const held = "ci:\n    gate held\n"
	w, repo := newRepo(t, map[string]string{"justfile": held, "docs/file": "", "web/justfile": held})
	gate := w.Gate("held")
	in := func(dir string) api.StartInput { return api.StartInput{Checkout: filepath.Join(repo.Dir, dir)} }
	top, web := repo.Start(in(".")), repo.Start(in("web"))
	gate.Reached(2)
	odutest.Same(t, "what docs is busy with", repo.Start(in("docs")).Existing.RunID, top.RunID)
	odutest.Same(t, "what web is busy with", repo.Start(in("web")).Existing.RunID, web.RunID)
	w.Exits(0, repo.Dir, "cancel")
	gate.Open()
	odutest.Same(t, "the top's run passed", w.Settle(top.RunID).Passed, false)
	odutest.Same(t, "web's run passed", w.Settle(web.RunID).Passed, true)
}

func TestAPassIsNoVerdictOnceHeadHasOtherContent(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "good"})
	run := repo.Run(api.StartInput{}).RunID
	stands := func(wait, status int) {
		t.Helper()
		verdict := decode[legacy.Verdict](t, w.Exits(wait, repo.Dir, "wait"))
		odutest.Same(t, "passed", verdict.Passed, wait == 0)
		w.Exits(wait, repo.Dir, "attach")
		w.Exits(status, repo.Dir, "status")
	}

	repo.Git("commit", "--amend", "-m", "Reword")
	stands(0, 0)
	repo.Write("state", "bad")
	stands(0, 0)
	odutest.Says(t, w.Exits(0, repo.Dir, "status").Stdout, "The checkout has changed")
	repo.Commit(nil)
	stands(3, 1)
	odutest.Says(t, w.Exits(3, repo.Dir, "wait", "-o", "text").Stdout, "HEAD is another commit", "# test HEAD")
	w.Exits(0, repo.Dir, "wait", "--run", run)
	w.Exits(0, repo.Dir, "status", "--run", run)

	// Committing what a snapshot tested keeps its verdict, but only once all of it is committed.
	repo.Write("state", "good again")
	repo.Write("new", "")
	repo.Run(api.StartInput{NoStrict: true})
	repo.Git("commit", "-am", "A part")
	stands(3, 1)
	repo.Commit(nil)
	stands(0, 0)
}

func TestDiscardingTheEditsThatPassedInPlaceIsAChange(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState, "state": "bad"})
	repo.Write("state", "good")
	odutest.Same(t, "changed", *repo.Run(api.StartInput{NoSnapshot: true}).CheckoutChanged, false)
	repo.Git("restore", "state")
	odutest.Says(t, w.Exits(0, repo.Dir, "status").Stdout, "The checkout has changed")
}

func TestAFileIsNoCheckout(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": checksState})
	in := repo.Input(api.StartInput{Checkout: filepath.Join(repo.Dir, "justfile")})
	message := odutest.Refused(w, api.CheckoutRefused, api.RunStart, in).Message
	if !strings.Contains(message, "is a file") || strings.Contains(message, "git init") {
		t.Errorf("the refusal says %q", message)
	}
}

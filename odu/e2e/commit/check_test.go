package commit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

const twoHeld = "[parallel]\nci: one two\none:\n    gate held\ntwo:\n    gate held\n"

func TestACheckJoinsItsTwinAndReplacesOnlyItsOwnScope(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": twoHeld})
	gate := w.Gate("held")
	check := func(selectors ...string) api.Started {
		in := api.StartInput{Checkout: repo.Dir, Request: odutest.Request(), Check: true, Selectors: selectors}
		return odutest.Call(w, api.RunStart, in)
	}
	joins := func(got, earlier api.Started) {
		t.Helper()
		if !got.Joined || got.RunID != earlier.RunID {
			t.Fatalf("%+v does not join %s", got, earlier.RunID)
		}
	}
	replaces := func(got, earlier api.Started) api.Started {
		t.Helper()
		if got.Joined || got.Replaced != earlier.RunID || w.Settle(earlier.RunID).Passed {
			t.Fatalf("%+v does not replace %s", got, earlier.RunID)
		}
		return got
	}

	first := check("one", "two")
	own := repo.Start(api.StartInput{})
	other := check("one")
	w.Setenv("TMUX_PANE", "%7")
	joins(check("two", "one"), first)
	repo.Write("new", "file")
	second := replaces(check("one", "two"), first)
	w.Setenv("FEATURE", "secret-looking")
	third := replaces(check("one", "two"), second)
	w.Cancel(third.RunID)
	last := check("one", "two")

	gate.Open()
	for _, run := range []api.Started{own, other, last} {
		odutest.Same(t, "passed", w.Settle(run.RunID).Passed, true)
	}
	again := api.StartInput{Check: true, Selectors: []string{"one", "two"}, JoinRun: last.RunID}
	joins(repo.Start(again), last)
	repo.Write("new", "content")
	odutest.Same(t, "joined after an edit", repo.Run(again).RunID == last.RunID, false)
}

func TestARepeatOfACheckThatJoinedStartsNothing(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": twoHeld})
	gate := w.Gate("held")
	first := repo.Start(api.StartInput{Check: true})
	twin := api.StartInput{Checkout: repo.Dir, Request: odutest.Request(), Check: true}
	odutest.Same(t, "joined run", odutest.Call(w, api.RunStart, twin).RunID, first.RunID)
	gate.Open()
	w.Settle(first.RunID)

	again := odutest.Call(w, api.RunStart, twin)
	odutest.Same(t, "run of the repeat", again.RunID, first.RunID)
	odutest.Same(t, "joined and replayed", []bool{again.Joined, again.Replayed}, []bool{true, true})
	odutest.Same(t, "runs", odutest.Call(w, api.RunList, api.ListInput{}).Total, 1)
}

func TestACheckJoinsNoneThatCopiedOtherFiles(t *testing.T) {
	const justfile = "[metadata('ci', 'odu:copy=local')]\nci:\n    gate held; grep good local\n"
	w, repo := newRepo(t, map[string]string{"justfile": justfile, ".gitignore": "local\n"})
	gate := w.Gate("held")
	repo.Write("local", "good")
	repo.Start(api.StartInput{Check: true})
	odutest.Same(t, "joined with no edit", repo.Start(api.StartInput{Check: true}).Joined, true)
	repo.Write("local", "broken")
	second := repo.Start(api.StartInput{Check: true})
	gate.Open()
	odutest.Same(t, "joined and passed", []bool{second.Joined, w.Settle(second.RunID).Passed}, []bool{false, false})
}

func TestFailedPicksWhatHasNotPassedSince(t *testing.T) {
	const recipes = "a:\n    mark a\nb:\n    mark b; test -e b\nc:\n    mark c; test -e c\n"
	w, repo := newRepo(t, map[string]string{"justfile": "[parallel]\nci: a b c d\nd:\n    test -e d\n" + recipes})
	failed := func() []string {
		_ = os.Remove(filepath.Join(w.Dir, "marks")) // there may be none
		return repo.Run(api.StartInput{Check: true, Failed: true}).Scope.Selectors
	}
	odutest.Same(t, "with no run", len(failed()), 0)
	odutest.Same(t, "after a full run", failed(), []string{"b", "c", "d"})
	repo.Write("b", "")
	repo.Run(api.StartInput{Check: true, Selectors: []string{"b"}})
	repo.Write("justfile", "[parallel]\nci: a b c\n"+recipes)
	repo.Write("c", "")
	odutest.Same(t, "after b has passed and d is gone", failed(), []string{"c"})
	odutest.Same(t, "what ran", w.Marks(), []string{"c"})
	odutest.Same(t, "with nothing left", len(failed()), 0)
}

func TestAnOlderCheckDoesNotSpeakForANewerRun(t *testing.T) {
	w, repo := newRepo(t, map[string]string{"justfile": "ci:\n    false\nslow:\n    gate held\n"})
	gate := w.Gate("held")
	check := repo.Start(api.StartInput{Check: true, Selectors: []string{"slow"}})
	gate.Reached(1)
	repo.Run(api.StartInput{})
	w.Exits(1, repo.Dir, "wait", "--timeout-ms", "0")
	gate.Open()
	w.Settle(check.RunID)
}

package run_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// The recipe fails with the Go tests that the file "failing" names.
const failingTests = `
	ci:
	    @for name in $(cat failing); do echo "--- FAIL: $name (0.0$$s)"; done; ! test -s failing`

func historyOf(w *odutest.World, final api.Attention) api.FailureHistory {
	w.T.Helper()
	if len(final.Failures) != 1 || final.Failures[0].History == nil {
		w.T.Fatalf("%+v", final)
	}
	h := final.Failures[0].History
	for _, n := range w.Frame(final.RunID).Nodes {
		if n.Failure != nil {
			odutest.Same(w.T, "the history in the nodes stream", n.Failure.History, h)
		}
	}
	return *h
}

func TestAFailureIsComparedWithWhereItsBranchBegan(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{"justfile": odutest.Dedent(failingTests), "failing": "TestOld"})
	repo.Git("branch", "-M", "main")
	base := repo.SHA()
	repo.Git("switch", "-qc", "feature")
	repo.Commit(map[string]string{"a": "1"})
	first := repo.Run(api.StartInput{})
	odutest.Same(t, "with no run of the base", historyOf(w, first), api.FailureHistory{
		Kind: api.HistoryUnknown, Base: base, Suggestion: []string{"odu", "run", "--ref", base[:7]},
	})
	odutest.Says(t, w.Exits(1, repo.Dir, "status").Stdout, "unknown", "odu run --ref "+base[:7])

	atBase := repo.Run(api.StartInput{Ref: base, ExpectedSHA: base}).RunID
	known := api.FailureHistory{Kind: api.HistoryKnown, Base: base, RunID: atBase, RunName: base[:7] + "#1"}
	odutest.Same(t, "once the base has run", historyOf(w, w.Settle(first.RunID)), known)

	// Neither the branch's own earlier commits nor main's later ones are the base.
	repo.Git("switch", "-q", "main")
	repo.Commit(map[string]string{"failing": "TestOld TestMine"})
	repo.Run(api.StartInput{})
	repo.Git("switch", "-q", "feature")
	repo.Commit(map[string]string{"failing": "TestOld TestMine"})
	repo.Run(api.StartInput{})
	repo.Write("b", "uncommitted")
	want := known
	want.Kind, want.KnownTests, want.NewTests = api.HistoryNew, []string{"TestOld"}, []string{"TestMine"}
	want.Changed, want.ChangedTotal = []string{"a", "b", "failing"}, 3
	odutest.Same(t, "old and new tests", historyOf(w, repo.Run(api.StartInput{NoStrict: true})), want)
	odutest.Says(t, w.Exits(1, repo.Dir, "status").Stdout,
		"new: ", "new tests: TestMine", "known tests: TestOld", "changed since: a, b, failing")
}

func TestOnTheDefaultBranchTheBaseIsTheNearestEarlierCommitWithARun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{"justfile": "ci:\n    @echo took 0.$$s; cat cause; ! test -s cause", "cause": ""})
	repo.Git("branch", "-M", "main")
	green := repo.Run(api.StartInput{})
	repo.Commit(map[string]string{"untested": "1"})
	repo.Commit(map[string]string{"cause": "expected 3, got 4\n"})
	broken := repo.Run(api.StartInput{})
	h := historyOf(w, broken)
	if h.Kind != api.HistoryNew || h.RunID != green.RunID || !slices.Equal(h.Changed, []string{"cause", "untested"}) {
		t.Errorf("the commit that broke it: %+v", h)
	}

	repo.Write("edit", "1")
	for _, in := range []api.StartInput{{NoStrict: true}, {NoSnapshot: true}} {
		if h := historyOf(w, repo.Run(in)); h.Kind != api.HistoryKnown || h.RunID != broken.RunID {
			t.Errorf("edits on top of it, with %+v: %+v", in, h)
		}
	}
	repo.Write("cause", "expected 3, got 5\n")
	odutest.Same(t, "another cause", historyOf(w, repo.Run(api.StartInput{NoStrict: true})).Kind, api.HistoryNew)
}

func TestAFlakyFailureIsCountedAndShowsInTheStats(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("[metadata('ci')]\nci: test steady\ntest:\n    @luck\nsteady:\n    @true")
	odutest.Says(t, w.Exits(0, repo.Dir, "stats").Stdout, "no finished run")
	const unlucky = "echo '--- FAIL: TestRace (0.00s)'; exit 1"
	w.Script("luck", unlucky)
	failed := repo.Run(api.StartInput{})
	w.Script("luck", "")
	passed := w.Settle(w.Retry(failed.RunID).EffectiveRun)
	w.Script("luck", unlucky)
	last := repo.Run(api.StartInput{})
	h := historyOf(w, last)
	if h.Kind != api.HistoryFlaky || h.RunID != passed.RunID || h.Failures != 2 || h.Passes != 1 || last.Passed {
		t.Errorf("%+v", h)
	}

	stats := odutest.Call(w, api.PipelineStats, api.StatsInput{Checkout: repo.Dir, Results: true})
	results := map[string]string{}
	for _, r := range stats.Recipes {
		results[r.Node] = fmt.Sprint(r.Passes, r.Failures, r.Flaky, r.FlakyTests)
		for _, result := range r.Results {
			results[r.Node] += " " + cmp.Or(string(result.Status), "-")
		}
	}
	odutest.Same(t, "recipes", results, map[string]string{
		odutest.ID("test"):   "1 2 2 [{TestRace  2}] failed ok failed",
		odutest.ID("steady"): "2 0 0 [] ok - ok",
	})
	odutest.Same(t, "the newest run", stats.Runs[0].RunID, last.RunID)
	odutest.Says(t, w.Exits(0, repo.Dir, "stats").Stdout, "last 3 runs", "Flaky tests", "TestRace", "2 failures")
	odutest.Says(t, w.Exits(0, repo.Dir, "stats", "--limit", "1").Stdout, "last 1 run:")
}

func TestWhatAFullRunLacksIsNotThereforeNew(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		[metadata('ci')]
		ci: test
		test name='TestOld':
		    @echo '--- FAIL: {{ name }} (0.00s)'; false
		extra:
		    @false`)
	repo.Git("branch", "-M", "main")
	repo.Run(api.StartInput{})
	repo.Write("edit", "1")
	history := func(in api.StartInput) api.FailureHistory {
		in.NoStrict = true
		return historyOf(w, repo.Run(in))
	}
	for name, want := range map[string]api.HistoryKind{"TestOld": api.HistoryKnown, "TestMine": api.HistoryNew} {
		odutest.Same(t, name, history(api.StartInput{Selectors: []string{"test"}, Args: []string{name}}).Kind, want)
	}
	withArgs := repo.Run(api.StartInput{NoStrict: true, Selectors: []string{"test"}, Args: []string{"TestMine"}})
	retried := w.Settle(w.Retry(withArgs.RunID).EffectiveRun)
	odutest.Same(t, "a retry with arguments", historyOf(w, retried).Kind, api.HistoryNew)
	odutest.Says(t, w.Exits(1, repo.Dir, "status").Stdout, "odu check test -- TestMine ")
	odutest.Same(t, "another root", history(api.StartInput{Root: "extra"}).Kind, api.HistoryUnknown)
	extra := api.StartInput{Selectors: []string{"extra"}}
	unknown := history(extra)
	odutest.Same(t, "outside the pipeline", unknown.Kind, api.HistoryUnknown)
	w.Exits(1, repo.Dir, unknown.Suggestion[1:]...)
	odutest.Same(t, "after the suggested run", history(extra).Kind, api.HistoryKnown)
}

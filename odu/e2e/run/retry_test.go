package run_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// failOnce puts `once NAME` on the PATH, which fails the first time that it is given that name.
func failOnce(w *odutest.World) {
	w.Script("once", `mark "$1"; ! mkdir "$HOME/once-$1" 2>/dev/null`)
}

func TestALiveRetryResetsDependantsAndLeavesSiblingsAlone(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	failOnce(w)
	slow := w.Gate("slow")
	run := w.Justfile(`
		[metadata("ci")]
		ci: after server slow
		build:
		    mark build
		flaky: build
		    @echo attempt $ODU_ATTEMPT; sleep 701$ODU_ATTEMPT & once flaky
		after: flaky
		    mark after
		server:
		    sleep 7020 &
		slow:
		    gate slow`).Start(api.StartInput{}).RunID
	failure := w.Wait(run, "").Failures[0]
	before := w.Log(failure.LogKey)
	w.Await(run, "server", api.OK)

	in := api.RetryInput{RunID: run, Request: odutest.Request(),
		ExpectAttempt: &api.NodeAttempt{Node: failure.Node, Attempt: 1}}
	retried := odutest.Call(w, api.RunRetry, in)
	if retried.Mode != api.RetryLive || retried.EffectiveRun != run {
		t.Fatalf("%+v", retried)
	}
	odutest.Same(t, "roots", retried.Roots, []string{odutest.ID("flaky")})
	odutest.Same(t, "dependants", retried.ResetDependants, []string{odutest.ID("after")})
	w.Await(run, "after", api.OK)
	odutest.Same(t, "what the first attempt left running", len(w.Processes("sleep", "7011")), 0)
	odutest.Eventually(t, "the sibling's server runs", func() bool { return len(w.Processes("sleep", "7020")) == 1 })

	odutest.Same(t, "replayed", odutest.Call(w, api.RunRetry, in).Replayed, true)
	in.Request, in.Selector = odutest.Request(), "flaky"
	odutest.Refused(w, api.StaleAttempt, api.RunRetry, in)

	slow.Open()
	end := w.Wait(run, retried.Cursor)
	if !end.Passed || !end.FullScope || end.FailuresTotal != 0 {
		t.Fatalf("%+v", end)
	}
	odutest.Same(t, "flaky", end.Flaky, []string{odutest.ID("flaky")})
	odutest.Same(t, "marks", w.Marks(), []string{"build", "flaky", "flaky", "after"})
	odutest.Same(t, "the first attempt's log", w.Log(failure.LogKey), before)
	odutest.Same(t, "the second attempt has its own log",
		strings.HasPrefix(w.Log(w.Node(run, "flaky").LogKey), "attempt 2\n"), true)
	odutest.Same(t, "times the slow sibling began", slow.Count(), 1)
}

func TestARetryOfARunningNodeStartsItAgain(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	run := w.Justfile(held).Start(api.StartInput{}).RunID
	hold.Reached(1)
	odutest.Refused(w, api.BadInput, api.RunRetry, api.RetryInput{RunID: run, Request: odutest.Request()})
	odutest.Same(t, "attempts", w.Retry(run, "ci").Attempts, []api.NodeAttempt{{Node: odutest.ID("ci"), Attempt: 2}})
	hold.Reached(2)
	hold.Open()
	end := w.Settle(run)
	if !end.Passed || len(end.Flaky) > 0 || w.Node(run, "ci").Attempts[0].Status != api.Cancelled {
		t.Fatalf("%+v", end)
	}
}

func TestAFinishedRunIsRetriedFromItsRecordedContent(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	failOnce(w)
	repo := w.Repo(map[string]string{"word": "committed", "justfile": odutest.Dedent(`
		[metadata("ci")]
		ci: one two fine
		build:
		    cp word built
		one: build
		    once one-$(cat built)
		two:
		    once two
		fine:
		    echo fine >> $HOME/fine`)})
	repo.Write("word", "tested")
	parent := repo.Run(api.StartInput{NoStrict: true})
	odutest.Same(t, "failures", parent.FailuresTotal, 2)
	w.Quiet()
	journal := filepath.Join(w.State, "runs", parent.RunID, "events")
	before, err := os.ReadFile(journal)
	odutest.Check(t, err)

	repo.Commit(map[string]string{"word": "newer"})
	retried := w.Retry(parent.RunID, "one")
	if retried.Mode != api.RetryRelaunched || *retried.ParentRun != parent.RunID || retried.SHA != parent.SHA ||
		!retried.CheckoutChanged {
		t.Fatalf("%+v", retried)
	}
	child := w.Settle(retried.EffectiveRun)
	if !child.Passed || child.FullScope || child.ContentSHA != parent.ContentSHA || child.Combined.Passed ||
		!child.Combined.FullScope {
		t.Fatalf("%+v, combined %+v", child, child.Combined)
	}
	odutest.Same(t, "statuses", w.Statuses(child.RunID), statuses{"build": api.OK, "one": api.OK})
	odutest.Same(t, "flaky", child.Flaky, []string{odutest.ID("one")})
	w.Exits(1, repo.Dir, "wait") // two is still red

	odutest.Check(t, os.RemoveAll(repo.Dir))
	w.Exits(0, w.Dir, "web", "--stop")
	last := w.Settle(w.Retry(child.RunID).EffectiveRun)
	if !last.Passed || last.FullScope || !last.Combined.Passed || !last.Combined.FullScope || !*last.CheckoutChanged {
		t.Fatalf("%+v, combined %+v", last, last.Combined)
	}
	odutest.Same(t, "marks", slices.Sorted(slices.Values(w.Marks())),
		[]string{"one-tested", "one-tested", "two", "two"})
	after, _ := os.ReadFile(journal)
	odutest.Same(t, "the parent's journal", string(after), string(before))
	fine, _ := os.ReadFile(filepath.Join(w.Home, "fine"))
	odutest.Same(t, "runs of what had passed", string(fine), "fine\n")
}

func TestRetriesOfOneParentAddUp(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	failOnce(w)
	repo := w.Justfile("[metadata(\"ci\")]\nci: one two\none:\n    once one\ntwo:\n    once two")
	parent := repo.Run(api.StartInput{}).RunID
	odutest.Same(t, "combined after one", w.Settle(w.Retry(parent, "one").EffectiveRun).Combined.Passed, false)
	odutest.Same(t, "combined after both", w.Settle(w.Retry(parent, "two").EffectiveRun).Combined.Passed, true)
	w.Exits(0, repo.Dir, "wait")
	w.Exits(1, repo.Dir, "wait", "--run", parent)
}

func TestRetriesOfOneParentTakeTurnsSoNoFailureIsMissed(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	failOnce(w)
	w.Gate("again").Open()
	repo := w.Justfile("[metadata(\"ci\")]\nci: one two\none:\n    gate again; mkdir ~/only-once\ntwo:\n    once two")
	parent := repo.Run(api.StartInput{}).RunID
	again := w.Gate("again")
	first := w.Retry(parent, "one").EffectiveRun
	in := api.RetryInput{RunID: parent, Request: odutest.Request(), Selector: "two"}
	if refusal := odutest.Refused(w, api.NotReplayable, api.RunRetry, in); !slices.Contains(refusal.Suggestion, first) {
		t.Fatal(refusal)
	}
	again.Open()
	w.Settle(first)
	end := w.Settle(odutest.Call(w, api.RunRetry, in).EffectiveRun)
	if !end.Passed || end.Combined.Passed {
		t.Fatalf("%+v", end)
	}
	w.Exits(1, repo.Dir, "wait")
}

func TestAFinishedRetryOfAnOldRunDoesNotHideTheLiveOne(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Gate("slow")
	repo := w.Justfile("ci:\n    true")
	old := repo.Run(api.StartInput{}).RunID
	repo.Commit(map[string]string{"justfile": "ci:\n    gate slow\n"})
	live := repo.Start(api.StartInput{}).RunID
	w.Settle(w.Retry(old, "ci").EffectiveRun)
	w.Exits(2, repo.Dir, "wait", "--timeout-ms", "0")
	w.Exits(0, repo.Dir, "wait", "--run", "latest")
	w.Exits(0, repo.Dir, "cancel")
	odutest.Same(t, "outcome", *w.Settle(live).Outcome, api.OutcomeIncomplete)
}

func TestARetryOfARecipeThatTheRunLeftOutSaysSo(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("[metadata(\"ci\")]\nci: test lint\nbuild:\n    true\ntest: build\n    true\nlint:\n    true")
	run := repo.Run(api.StartInput{Selectors: []string{"test"}, NoDeps: true}).RunID
	for _, name := range []string{"build", "lint"} {
		refusal := odutest.Refused(w, api.BadInput, api.RunRetry,
			api.RetryInput{RunID: run, Request: odutest.Request(), Selector: name})
		if !strings.Contains(refusal.Message, "the run has no node") ||
			!strings.Contains(refusal.Message, "it has test") {
			t.Error(refusal)
		}
	}
	odutest.Says(t, w.Exits(0, repo.Dir, "status").Stdout, "only test on "+odutest.Platform+", without dependencies")
	w.Retry(run, "test")
	odutest.Says(t, w.Exits(0, repo.Dir, "attach").Stdout, "a retry of a run that was not the full pipeline")
}

func TestARetryWhoseContentIsGoneIsRefused(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	run := w.Justfile("ci:\n    false").Run(api.StartInput{}).RunID
	w.Quiet()
	odutest.Check(t, os.RemoveAll(filepath.Join(w.State, "mirrors")))
	refusal := odutest.Refused(w, api.NotReplayable, api.RunRetry,
		api.RetryInput{RunID: run, Request: odutest.Request()})
	if !strings.Contains(refusal.Message, "new run") || odutest.Call(w, api.RunList, api.ListInput{}).Total != 1 {
		t.Fatal(refusal)
	}
}

func TestALingeringRunTakesLiveRetriesAfterItSettles(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    test -e fixed")
	first := repo.Run(api.StartInput{NoSnapshot: true, Linger: true})
	odutest.Same(t, "outcome", *first.Outcome, api.OutcomeFailed)
	repo.Write("fixed", "")
	odutest.Same(t, "mode", w.Retry(first.RunID).Mode, api.RetryLive)
	if end := w.Settle(first.RunID); !end.Passed || len(end.Flaky) > 0 {
		t.Fatalf("%+v", end)
	}
	w.Cancel(first.RunID)
	w.Quiet()
	odutest.Same(t, "passed after the coordinator has left", w.Settle(first.RunID).Passed, true)
	odutest.Refused(w, api.NotReplayable, api.RunRetry,
		api.RetryInput{RunID: first.RunID, Request: odutest.Request(), Selector: "ci"})
}

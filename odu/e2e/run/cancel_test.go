package run_test

import (
	"fmt"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestCancelCoversANodeALaneOrTheRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const other = "riscv64-linux"
	w.Hosts(fmt.Sprintf(`{%q: "localhost", %q: {"host": "localhost", "wrap": ["env"]}}`, odutest.Platform, other))
	hold := w.Gate("hold")
	run := w.Justfile(`
		[metadata("ci")]
		ci: after b
		a:
		    gate hold
		b:
		    gate hold
		after: a
		    mark after`).Start(api.StartInput{}).RunID
	hold.Reached(4)
	input := func(scope api.CancelScope) api.CancelInput {
		return api.CancelInput{RunID: run, Request: odutest.Request(), Scope: scope}
	}
	cancel := func(scope api.CancelScope) api.Effect { return odutest.Call(w, api.RunCancel, input(scope)).Effective }
	waiting := func() int { return len(w.Processes("flock", "-s")) }

	odutest.Refused(w, api.BadInput, api.RunCancel, input(api.CancelScope{Kind: api.CancelNode, Node: "nothing"}))
	odutest.Refused(w, api.BadInput, api.RunCancel, input(api.CancelScope{Kind: api.CancelRun, Node: "a"}))
	odutest.Eventually(t, "four recipes wait", func() bool { return waiting() == 4 })

	odutest.Same(t, "effect", cancel(api.CancelScope{Kind: api.CancelLane, Platform: other}), "lane")
	odutest.Same(t, "recipes left", waiting(), 2)
	a := api.CancelScope{Kind: api.CancelNode, Node: odutest.ID("a")}
	odutest.Same(t, "effect", cancel(a), "node")
	odutest.Same(t, "effect again", cancel(a), api.Nothing)
	odutest.Same(t, "statuses", w.Statuses(run), statuses{"a": api.Cancelled, "after": api.Skipped, "b": api.Running,
		"a@" + other: api.Cancelled, "after@" + other: api.Cancelled, "b@" + other: api.Cancelled})

	whole := input(api.CancelScope{Kind: api.CancelRun})
	odutest.Same(t, "effect", odutest.Call(w, api.RunCancel, whole).Effective, "run")
	odutest.Same(t, "recipes left", waiting(), 0)
	end := odutest.Call(w, api.RunRead, api.ReadInput{RunID: run})
	if !end.Settled || *end.Outcome != api.OutcomeIncomplete || end.FailuresTotal > 0 {
		t.Fatalf("%+v", end)
	}
	if again := odutest.Call(w, api.RunCancel, whole); !again.Replayed || again.Effective != "run" {
		t.Fatalf("%+v", again)
	}
	odutest.Same(t, "effect after the end", w.Cancel(run).Effective, api.Nothing)
	odutest.Same(t, "marks", len(w.Marks()), 0)
}

func TestARunCancelledAsItStartsNeverPasses(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Gate("hold")
	repo := w.Justfile(held)
	var run string
	for range 5 {
		run = repo.Start(api.StartInput{}).RunID
		odutest.Same(t, "effect", w.Cancel(run).Effective, "run")
		odutest.Same(t, "outcome", *w.Settle(run).Outcome, api.OutcomeIncomplete)
	}
	again := w.Retry(run).EffectiveRun
	w.Await(again, "ci", api.Running)
}

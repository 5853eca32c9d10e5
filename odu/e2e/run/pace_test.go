package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestTheNextRunStartsWithWhatFailedAndThenWithTheLongestPath(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	slow := w.Gate("slow")
	repo := w.Justfile(`
		[metadata("ci")]
		ci: quick tail broken
		quick:
		    @mark quick
		head:
		    @mark head
		tail: head
		    @mark tail; gate slow
		broken:
		    @mark broken; false`)
	first := repo.Start(api.StartInput{Jobs: 1}).RunID
	slow.Reached(1)
	// However loaded the machine is, tail takes far longer than quick did.
	time.Sleep(time.Duration(2**w.Node(first, "quick").DurationMs+100) * time.Millisecond)
	slow.Open()
	w.Settle(first)
	second := repo.Run(api.StartInput{Jobs: 1}).RunID
	odutest.Same(t, "starts", strings.Join(w.Marks()[4:], " "), "broken head tail quick")

	for node, want := range map[string]string{
		"broken": "host _ci-setup", "head": "job broken", "tail": "dependency head",
	} {
		waited := w.Node(second, node).WaitedFor
		name, _ := api.SplitNodeID(waited.Node)
		odutest.Same(t, node+" waited for", string(waited.Kind)+" "+name, want)
	}
}

func TestAWaitForALockNamesItsHolder(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	run := w.Justfile(`
		[metadata("ci")]
		ci: a b
		[metadata("odu:lock=db")]
		a:
		    @true
		[metadata("odu:lock=db")]
		b:
		    @true`).Run(api.StartInput{}).RunID
	waited := w.Node(run, "b").WaitedFor
	waited.Outside = false // a loaded machine may take long enough to look like another run
	odutest.Same(t, "b", waited, api.WaitedFor{Kind: api.WaitedForLock, Node: odutest.ID("a"), Attempt: 1, Lock: "db"})
}

func TestARecipeFarPastItsUsualTimeSaysSo(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Script("work", "")
	repo := w.Justfile("ci:\n    @work")
	repo.Run(api.StartInput{})
	stuck := w.Gate("stuck")
	w.Script("work", "gate stuck")
	run := repo.Start(api.StartInput{}).RunID
	odutest.Eventually(
		t,
		"it is overdue",
		func() bool { return w.Frame(run).Run.Counts.OK == 1 && w.Node(run, "ci").Overdue },
	)

	answer := odutest.Call(w, api.RunRead, api.ReadInput{RunID: run})
	if answer.Reason != api.ReasonStillRunning || len(answer.Stalled) != 1 || answer.Stalled[0].UsualMs == 0 {
		t.Errorf("%+v", answer)
	}
	odutest.Says(t, w.Exits(0, repo.Dir, "status").Stdout, "far past its usual")
	odutest.Says(t, w.Exits(0, repo.Dir, "status", "-o", "json").Stdout, `"overdue"`)
	odutest.Says(t, w.Exits(2, repo.Dir, "wait", "--timeout-ms", "1", "-o", "json").Stdout, `"stalled"`)
	odutest.Says(t, w.Exits(2, repo.Dir, "wait", "--run", run, "--timeout-ms", "1", "-o", "text").Stdout, "far past")
	stuck.Open()
	odutest.Same(t, "passed", w.Settle(run).Passed, true)
	odutest.Same(t, "the signs afterwards", w.Node(run, "ci").Stall, api.Stall{})
}

func TestATimeoutShowsTheProcessesAndAGoProgramsStacks(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("API_TOKEN", "hunter2hunter2")
	// Odu is the Go program at hand, and this command waits for input that never comes.
	final := w.Justfile(`
		[metadata("odu:timeout=2s")]
		ci:
		    @sh -c 'sleep 600; :' $API_TOKEN | odu mcp`).Run(api.StartInput{})
	failure := final.Failures[0]
	odutest.Same(t, "timed out", failure.TimedOut, true)
	odutest.Says(t, failure.Excerpt, "odu:timeout", "sh -c sleep 600; : ***", "  sleep 600", "odu mcp")
	odutest.Says(t, w.Log(failure.LogKey), "SIGQUIT", "goroutine 1 ")
	w.Quiet()
}

func TestAFailFastRunCancelsTheRestAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	slow, fails := w.Gate("slow"), w.Gate("fails")
	run := w.Justfile(`
		[metadata("ci")]
		ci: after later
		broken:
		    @gate fails; false
		after: broken
		    @true
		slow:
		    @gate slow
		later: slow
		    @true`).Start(api.StartInput{FailFast: true}).RunID
	slow.Reached(1)
	fails.Open()
	odutest.Same(t, "outcome", *w.Settle(run).Outcome, api.OutcomeFailed)
	odutest.Same(t, "statuses", w.Statuses(run),
		statuses{"broken": api.Failed, "after": api.Skipped, "slow": api.Cancelled, "later": api.Cancelled})
}

package crash_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

type statuses = map[string]api.Status

func TestAKilledCoordinatorsRunIsLostAndCanBeRetried(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile(`
		ci: done held after
		done:
		    true
		held:
		    @echo so far; gate hold
		after:
		    true`)
	run := repo.Start(api.StartInput{}).RunID
	hold.Reached(1)
	held := w.Await(run, "held", api.Running)
	odutest.Call(w, api.LogRead, api.LogInput{Key: held.LogKey, WaitMs: 60_000})
	woken := make(chan api.Attention)
	go func() { woken <- w.Wait(run, "") }()

	w.Signal(syscall.SIGKILL, "__coordinator", run)
	end := <-woken
	if end.Reason != api.ReasonOwnerLost || end.Passed || end.Settled || end.FailuresTotal > 0 {
		t.Fatalf("%+v", end)
	}
	odutest.Same(t, "statuses", w.Statuses(run), statuses{"done": api.OK, "held": api.Lost, "after": api.Lost})
	log := odutest.Call(w, api.LogRead, api.LogInput{Key: held.LogKey})
	if !strings.HasPrefix(*log.Text, "so far") || log.Open || log.Complete {
		t.Fatalf("%+v", log)
	}
	w.Exits(3, repo.Dir, "wait")
	w.Quiet()

	hold.Open()
	odutest.Same(t, "combined", w.Settle(w.Retry(run).EffectiveRun).Combined.Passed, true)
}

func TestARunThatDiedWithNoServiceIsLostEvenWithEveryNodeGreen(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile("ci:\n    gate hold")
	run := repo.Start(api.StartInput{}).RunID
	w.Exits(0, w.Dir, "web", "--stop")
	w.CrashAt("coordinator.settling")
	hold.Open()
	w.Quiet()
	row := odutest.Call(w, api.RunList, api.ListInput{}).Rows[0]
	if row.RunID != run || row.State != api.StateOwnerLost || row.Passed || row.Counts.OK != row.Counts.Total {
		t.Fatalf("%+v", row)
	}
	odutest.Same(t, "the checkout is free", repo.Start(api.StartInput{}).Accepted, true)
	odutest.Same(t, "the retry passes", w.Settle(w.Retry(run).EffectiveRun).Combined.Passed, true)
}

func TestAStoppedCoordinatorIsOnlyStale(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile("ci:\n    gate hold")
	run := repo.Start(api.StartInput{}).RunID
	w.Await(run, "ci", api.Running)
	w.Signal(syscall.SIGSTOP, "__coordinator", run)
	for range 2 { // a new service must not take the silence for death either
		odutest.Eventually(t, "the run is stale", func() bool { return w.Frame(run).Run.Stale })
		odutest.Same(t, "state", w.Frame(run).State, api.StateRunning)
		odutest.Same(t, "the checkout takes another run", repo.Start(api.StartInput{}).Accepted, false)
		w.Signal(syscall.SIGKILL, "__service")
		odutest.Call(w, api.RunList, api.ListInput{})
	}
	w.Signal(syscall.SIGCONT, "__coordinator", run)
	hold.Open()
	if end := w.Settle(run); !end.Passed || end.Stale {
		t.Fatalf("%+v", end)
	}
}

// Each round lets a run settle and retries it at about that moment. The pause
// before the retry homes in on the edge, from whichever side it was last on.
func TestARetryThatRacesSettlementIsNeverLost(t *testing.T) {
	t.Parallel()
	for part := range 4 {
		t.Run(fmt.Sprint(part), func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			repo := w.Justfile(failureBesideHeld)
			in, modes, pause := repo.Input(api.StartInput{}), map[api.RetryMode]int{}, time.Millisecond
			for round := 1; round <= 50; round++ {
				hold := w.Gate("hold")
				in.Request = odutest.Request()
				run := repo.Start(in).RunID
				w.Wait(run, "")
				hold.Reached(1)
				hold.Open()
				time.Sleep(pause)
				retried := w.Retry(run, "broken")
				modes[retried.Mode]++
				if retried.Mode == api.RetryLive {
					pause += pause / 2
				} else {
					pause -= pause / 4
				}

				w.Settle(retried.EffectiveRun)
				odutest.Same(t, "executions", len(w.Marks()), 2*round)
				odutest.Same(t, "runs", odutest.Call(w, api.RunList, api.ListInput{}).Total,
					round+modes[api.RetryRelaunched])
				odutest.Same(t, "the first run has a second attempt", w.Node(run, "broken").Attempt.Attempt == 2,
					retried.Mode == api.RetryLive)
			}
			if t.Log(modes); len(modes) != 2 {
				t.Fatal("the retry never came near the settlement")
			}
		})
	}
}

package fleet_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// The lock shows whether an earlier attempt's process, which ignores TERM, still lives.
const lossJustfile = `
	[metadata("ci")]
	ci: test lint
	build:
	    @touch built
	test: build
	    @test -e built && trap '' TERM && flock -n ~/attempt stay
	lint:
	    @true`

func startHeld(w *odutest.World) (run string, held *odutest.Gate) {
	held = w.Gate("held")
	w.Script("stay", "exec gate held")
	run = w.Justfile(lossJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	w.Await(run, "lint", api.OK)
	return run, held
}

func TestALaneThatLosesItsLinkMovesAndWakesNobody(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*box){
		"a frozen link":   func(b *box) { b.signalNewestSSH(syscall.SIGSTOP) },
		"a killed ssh":    func(b *box) { b.signalNewestSSH(syscall.SIGKILL) },
		"an ended worker": func(b *box) { b.login.Signal(syscall.SIGTERM, "__worker", "--remote") },
		"a killed worker": func(b *box) { b.login.Signal(syscall.SIGKILL, "__worker", "--remote") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			b := newBox(t, w)
			pool(w, `"ci-1"`, `"ci-2"`)
			run, _ := startHeld(w)
			w.Script("stay", "")
			lose(b)
			if first := w.Wait(run, ""); !first.Passed || len(first.Flaky) > 0 {
				t.Fatalf("%+v", first)
			}
			odutest.Same(t, "test", attempts(w, run, "test"), "errored on ci-1, ok on ci-2")
			odutest.Same(t, "its prerequisite", attempts(w, run, "build"), "ok on ci-1, ok on ci-2")
			odutest.Same(t, "what had passed", attempts(w, run, "lint"), "ok on ci-1")
			b.idle()
			w.Quiet()
		})
	}
}

func TestALaneMovesAtMostTwice(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	pool(w, `"ci-1"`)
	run, held := startHeld(w)
	for n := 1; n <= 3; n++ {
		held.Reached(n)
		b.signalNewestSSH(syscall.SIGKILL)
	}
	final := w.Settle(run)
	odutest.Same(t, "attempts", attempts(w, run, "test"), "errored on ci-1, errored on ci-1, errored on ci-1")
	if f := final.Failures[0]; final.Passed || f.ExitCode != nil || f.LogComplete {
		t.Errorf("%+v", final)
	}
	odutest.Says(t, final.Failures[0].Excerpt, "the link to ci-1 was lost")
	b.idle()
	odutest.Same(t, "state", odutest.Call(w, api.VenueProbe, api.ProbeInput{}).Hosts[0].State, api.VenueFree)
}

func TestARetryAfterAMoveRepeatsThePrerequisitesThatStayedBehind(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	a := newMachine(w, "a")
	pool(w, a.entry, newMachine(w, "b").entry)
	held := w.Gate("held")
	run := w.Justfile(`
		[metadata("ci")]
		ci: test slow
		build:
		    @touch built
		test: build
		    @test -e built && test $ODU_ATTEMPT = 2
		slow:
		    @gate held`).Start(api.StartInput{}).RunID
	w.Await(run, "test", api.Failed)
	held.Reached(1)
	a.killWorker()
	held.Reached(2)
	w.Retry(run)
	held.Open()
	passes(w, run)
	odutest.Same(t, "the prerequisite", attempts(w, run, "build"), "ok on a, ok on b")
}

func TestALaneWithNowhereToMoveEndsErrored(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	a := newMachine(w, "a")
	pool(w, a.entry)
	run, _ := startHeld(w)
	a.switchOff()
	a.killWorker()
	setupFails(w, run, "no route to host")
	odutest.Same(t, "attempts", attempts(w, run, "test"), "errored on a, skipped")
}

func TestADeadCoordinatorLeavesNothingOnTheHost(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	pool(w, `"ci-1"`)
	run, held := startHeld(w)
	w.Signal(syscall.SIGKILL, "__coordinator", run)
	odutest.Same(t, "reason", w.Settle(run).Reason, api.ReasonOwnerLost)
	b.idle()
	held.Open()
	passes(w, w.Retry(run).EffectiveRun)
}

// Slurm signals every process of a job, and a test runner may answer that with an exit of its own.
func TestAJobThatTheSchedulerEndsBlamesNoRecipe(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	cluster := onCluster(t, w, 1)
	held := w.Gate("held")
	w.Script("runner", "trap 'exit 1' TERM; gate held & wait $! || exit 1")
	run := w.Justfile("[metadata('ci')]\nci: a b c\na:\n  runner\nb:\n  runner\nc:\n  gate held").
		Start(api.StartInput{}).
		RunID
	held.Reached(3)
	odutest.Check(t, cluster.Command("scancel", "--partition", "ci").Run())
	odutest.Eventually(t, "every first attempt has ended", func() bool {
		return !slices.ContainsFunc(w.Frame(run).Nodes, func(n api.Node) bool { return !n.Attempts[0].Status.Done() })
	})
	held.Open()
	w.Settle(run)
	for _, node := range []string{"a", "b", "c"} {
		odutest.Same(t, node, attempts(w, run, node), "errored on cluster, ok on cluster")
	}
}

package crash_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// spare waits for the process with this role that is kept for the next run.
func spare(w *odutest.World, role string) (pid int) {
	odutest.Eventually(w.T, "a coordinator and its worker wait for a run", func() bool {
		spares := slices.DeleteFunc(w.Processes(), func(p odutest.Process) bool { return !p.Spare })
		for _, p := range spares {
			if p.Args[1] == role {
				pid = p.PID
			}
		}
		return len(spares) == 2 && spares[0].Args[1] != spares[1].Args[1]
	})
	return pid
}

func TestTheNextRunTakesTheWaitingCoordinatorAndItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    @echo \"word ${WORD:-none}\"; gate hold")
	first := w.Command(repo.Dir, "odu", "run")
	first.Env = append(first.Env, "WORD=first")
	w.Gate("hold").Open()
	odutest.Same(t, "exit", w.Run(first).Code, 0)
	w.Quiet()
	coordinator, worker := spare(w, "__coordinator"), spare(w, "__worker")

	hold := w.Gate("hold")
	run := repo.Start(api.StartInput{}).RunID
	hold.Reached(1)
	odutest.Same(t, "the coordinator", w.Processes("__coordinator", run)[0].PID, coordinator)
	if !slices.ContainsFunc(w.Processes("__worker", "--local"), func(p odutest.Process) bool { return p.PID == worker }) {
		t.Errorf("worker %d is not among %v", worker, w.Processes())
	}
	hold.Open()
	w.Settle(run)
	odutest.Says(t, w.Log(w.Node(run, "ci").LogKey), "word none")

	w.Quiet()
	spare(w, "__worker")
	w.Exits(0, w.Dir, "web", "--stop")
	odutest.Eventually(t, "nothing outlives the service", func() bool { return len(w.Processes()) == 0 })
}

func TestARunPassesAfterWhatWaitedForItWasKilled(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    true")
	repo.Run(api.StartInput{})
	for _, role := range []string{"__coordinator", "__worker"} {
		w.Quiet()
		pid := spare(w, role)
		odutest.Check(t, syscall.Kill(pid, syscall.SIGKILL))
		odutest.Eventually(t, "it is gone", func() bool {
			return !slices.ContainsFunc(w.Processes(), func(p odutest.Process) bool { return p.PID == pid })
		})
		odutest.Same(t, "passed without "+role, repo.Run(api.StartInput{}).Passed, true)
	}
}

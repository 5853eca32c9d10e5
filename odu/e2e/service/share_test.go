package service_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func queuedAt(w *odutest.World, run string, position int) {
	w.T.Helper()
	odutest.Eventually(w.T, fmt.Sprint("the run is number ", position), func() bool {
		frame := w.Frame(run)
		return frame.State == api.StateQueued && frame.Lanes[0].Position == position
	})
}

func TestRunsQueueInOrderAndOneThatDiesGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Hosts(fmt.Sprintf(`{%q: {"host": "localhost", "slots": 1}}`, odutest.Platform))
	held := w.Gate("held")
	holder := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	var runs []string
	for i := range 4 {
		runs = append(runs, w.Justfile(fmt.Sprint("ci:\n    mark ", i)).Start(api.StartInput{}).RunID)
		queuedAt(w, runs[i], i+1)
	}
	impatient := w.Odu(w.Justfile("ci:\n    mark impatient").Dir, "run", "--no-wait")
	if odutest.Says(t, impatient.Stdout, "every slot is taken"); impatient.Code != 1 {
		t.Error(impatient)
	}

	w.Cancel(runs[0])
	w.Signal(syscall.SIGKILL, "__coordinator", runs[2])
	queuedAt(w, runs[3], 2)
	w.Signal(syscall.SIGKILL, "__coordinator", holder)
	passes(w, runs[1])
	passes(w, runs[3])
	if order := strings.Join(w.Marks(), " "); order != "ran 1 3" {
		t.Error(order)
	}
	odutest.Says(t, w.Log(w.Node(runs[3], api.SetupName).LogKey), "number 4 in the queue for localhost")
}

func TestFiveWorktreesShareTheJobBudgetAndNoneStarves(t *testing.T) {
	t.Parallel()
	const budget = 10
	w := odutest.New(t)
	w.Hosts(fmt.Sprintf(`{%q: {"host": "localhost", "slots": 5, "jobs": %d}}`, odutest.Platform, budget))
	early, late := w.Gate("early"), w.Gate("late")
	root := "[metadata(\"ci\")]\nci:"
	for i := range budget {
		root += fmt.Sprintf(` (job "early" "%d")`, i)
	}
	for i := range 3 {
		root += fmt.Sprintf(` (job "late" "%d")`, i)
	}
	repo := w.Justfile(root + "\njob gate n:\n    @mark + {{gate}} $ODU_RUN_ID; gate {{gate}}; mark -")

	// The first takes the whole budget before the others come.
	runs := []string{repo.Start(api.StartInput{}).RunID}
	early.Reached(budget)
	for i := range 4 {
		dir := filepath.Join(w.Dir, fmt.Sprint("worktree", i))
		repo.Git("worktree", "add", "-q", "--detach", dir)
		runs = append(runs, repo.Start(api.StartInput{Checkout: dir}).RunID)
	}
	for _, run := range runs {
		w.Await(run, api.SetupName, api.OK)
	}
	early.Open()
	late.Reached(budget)
	marks := strings.Join(w.Marks(), "\n")
	for i, run := range runs {
		if n := strings.Count(marks, "+ late "+run); n != budget/len(runs) {
			t.Errorf("run %d has %d of the %d jobs", i, n, budget)
		}
	}
	late.Open()
	for _, run := range runs {
		passes(w, run)
	}
	running := 0
	for _, mark := range w.Marks() {
		if mark == "-" {
			running--
			continue
		}
		running++
		if running > budget {
			t.Fatalf("%d recipes ran at once", running)
		}
	}
}

func TestALockHasOneHolderAcrossRunsAndIdlesNoOtherRecipe(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	held := w.Gate("held")
	const justfile = `
		[metadata("ci")]
		ci: locked free
		[metadata("odu:lock=database")]
		locked:
		    mark in; gate held; mark out
		free:
		    true`
	first := w.Justfile(justfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	second := w.Justfile(justfile).Start(api.StartInput{Jobs: 1}).RunID
	w.Await(second, "free", api.OK)
	held.Open()
	passes(w, first)
	passes(w, second)
	if order := strings.Join(w.Marks(), " "); order != "in out in out" {
		t.Error(order)
	}
}

func TestARunStartedByARecipeNeedsNoSlotOrJob(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Hosts(fmt.Sprintf(`{%q: {"host": "localhost", "slots": 1, "jobs": 1}}`, odutest.Platform))
	inner := w.Justfile("ci:\n    mark inner")
	passes(w, w.Justfile("ci:\n    odu run -C "+inner.Dir+"\n    mark outer").Start(api.StartInput{}).RunID)
	if order := strings.Join(w.Marks(), " "); order != "inner outer" {
		t.Error(order)
	}
}

package fleet_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// What build and each shard do is up to the scripts of those names.
const shardedJustfile = `
	[metadata("ci")]
	ci: report other
	build:
	    @build && touch built
	[metadata("odu:shard=3")]
	e2e: build
	    @test -e built && echo $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL | tee -a results && shard
	report: e2e
	    @cat results
	other:
	    @other`

func sharded(t *testing.T, slots int) (*odutest.World, *odutest.Repo) {
	w := odutest.New(t)
	pool(w, fmt.Sprintf(`{"host": "localhost", "slots": %d}`, slots))
	for _, name := range []string{"build", "shard", "other"} {
		w.Script(name, "")
	}
	return w, w.Justfile(shardedJustfile)
}

// failWhileBroken makes shards fail until the test mends them, and marks each start.
func failWhileBroken(w *odutest.World, indices ...int) (mend func(index int)) {
	path := func(index int) string { return filepath.Join(w.Dir, fmt.Sprint("broken", index)) }
	for _, index := range indices {
		w.Write(path(index), "yes")
	}
	w.Script(
		"shard",
		fmt.Sprintf(`mark $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL; ! test -s '%s'/broken$ODU_SHARD_INDEX`, w.Dir),
	)
	return func(index int) { w.Write(path(index), "") }
}

func sortedMarks(w *odutest.World) string {
	return strings.Join(slices.Sorted(slices.Values(w.Marks())), " ")
}

func TestShardsRunSideBySideOverSSHAndADependantSeesTheFirstsWorkspace(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 1)
	newBox(t, w)
	pool(w, `{"host": "ci-1", "slots": 8}`)
	all := w.Gate("all")
	w.Script("shard", "gate all")
	run := repo.Start(api.StartInput{}).RunID
	all.Reached(3)
	odutest.Same(t, "the dependant", w.Node(run, "report").Status, api.Pending)
	all.Open()
	odutest.Same(t, "full scope", passes(w, run).FullScope, true)
	odutest.Same(t, "statuses", w.Statuses(run), statuses{
		"build": api.OK, "e2e": api.OK, "report": api.OK, "other": api.OK,
		"e2e[1-of-3]": api.OK, "e2e[2-of-3]": api.OK, "e2e[3-of-3]": api.OK,
		"e2e[2-of-3]::build": api.OK, "e2e[3-of-3]::build": api.OK,
	})
	odutest.Same(t, "the third's log", logOf(w, run, "e2e[3-of-3]"), "2/3\n")
	odutest.Same(t, "the dependant's log", logOf(w, run, "report"), "0/3\n")
	odutest.Says(t, logOf(w, run, "e2e"), odutest.ID("e2e[2-of-3]")+": ok on ci-1")
}

func TestShardsDoNotWaitInASchedulersQueueBehindTheirOwnRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	cluster := onCluster(t, w, 6) // of which it can run 4
	repo := w.Justfile("[metadata(\"odu:shard=6\")]\nci:\n    @mark $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL")
	run := passes(w, repo.Start(api.StartInput{}).RunID).RunID
	odutest.Same(t, "shards", sortedMarks(w), "0/4 1/4 2/4 3/4")
	odutest.Says(t, logOf(w, run, api.SetupName), "ci: shards: 4, slots: 4")
	odutest.Eventually(t, "the cluster has no job", func() bool { return cluster.Jobs() == 0 })
}

func TestTheTotalIsFixedFromTheFreeSlots(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 3)
	held := w.Gate("held")
	for taken, want := range []string{"0/2\n", "0/1\n"} {
		w.Justfile(heldJustfile).Start(api.StartInput{})
		held.Reached(taken + 1)
		odutest.Same(
			t,
			"index and total",
			logOf(w, passes(w, repo.Start(api.StartInput{}).RunID).RunID, "report"),
			want,
		)
	}
}

func TestALiveRetryOfOneShardKeepsThePartitionAndTheOthers(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 3)
	live := w.Gate("live")
	w.Script("other", "gate live")
	mend := failWhileBroken(w, 1)
	run := repo.Start(api.StartInput{}).RunID
	w.Await(run, "report", api.Skipped)
	odutest.Same(t, "the recipe", w.Node(run, "e2e").Status, api.Failed)
	failures := w.Wait(run, "").Failures
	if len(failures) != 1 || failures[0].Node != odutest.ID("e2e[2-of-3]") {
		t.Fatalf("%+v", failures)
	}

	mend(1)
	odutest.Same(t, "mode", w.Retry(run, "e2e[2-of-3]").Mode, api.RetryLive)
	w.Await(run, "report", api.OK)
	live.Open()
	passes(w, run)
	odutest.Same(t, "starts", sortedMarks(w), "0/3 1/3 1/3 2/3")
	odutest.Same(t, "attempts", attempts(w, run, "e2e[2-of-3]"), "failed on localhost, ok on localhost")
	odutest.Same(t, "another's log", logOf(w, run, "e2e[3-of-3]"), "2/3\n")
}

func TestFinishedRetriesKeepThePartitionOnFewerSlots(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 3)
	mend := failWhileBroken(w, 0, 1, 2)
	first := repo.Run(api.StartInput{}).RunID
	held := w.Gate("held")
	for range 2 {
		w.Justfile("ci:\n    gate held").Start(api.StartInput{})
	}
	held.Reached(2)
	for index := range 3 {
		mend(index)
	}

	second := w.Settle(w.Retry(first, "e2e[2-of-3]").EffectiveRun)
	if second.Combined.Passed || w.Node(second.RunID, "e2e").Status == api.OK {
		t.Fatalf("one shard of three made the recipe pass: %v", w.Statuses(second.RunID))
	}
	odutest.Same(t, "the retried shard", logOf(w, second.RunID, "e2e[2-of-3]"), "1/3\n")
	third := w.Settle(w.Retry(second.RunID).EffectiveRun)
	if !third.Combined.Passed || !third.Combined.FullScope || w.Node(third.RunID, "report").Status != api.OK {
		t.Fatalf("%+v: %v", third.Combined, w.Statuses(third.RunID))
	}
	odutest.Same(t, "starts", sortedMarks(w), "0/3 0/3 1/3 1/3 2/3 2/3")
	odutest.Says(t, logOf(w, third.RunID, "e2e"), odutest.ID("e2e[2-of-3]")+": ok on localhost in an earlier run")
	odutest.Says(t, attempts(w, first, "e2e[3-of-3]")+": "+logOf(w, first, "e2e[3-of-3]"), "failed on localhost: 2/3\n")
}

func TestALiveRetryWithNoFreeSlotRunsTheShardOnTheMainLane(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 2)
	live, held := w.Gate("live"), w.Gate("held")
	w.Script("other", "gate live")
	mend := failWhileBroken(w, 1)
	run := repo.Start(api.StartInput{}).RunID
	w.Await(run, "e2e", api.Failed)
	w.Justfile("ci:\n    gate held").Start(api.StartInput{})
	held.Reached(1)
	mend(1)
	w.Retry(run)
	live.Open()
	passes(w, run)
	odutest.Same(t, "the main workspace", logOf(w, run, "report"), "0/2\n1/2\n")
}

func TestAShardWaitsForItsPrerequisiteWhenThatIsRetried(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 2)
	shards, rebuild := w.Gate("shards"), w.Gate("rebuild")
	w.Script("build", `[ $ODU_ATTEMPT = 1 ] || gate rebuild`)
	w.Script("shard", "gate shards")
	run := repo.Start(api.StartInput{}).RunID
	shards.Reached(2)
	w.Retry(run, odutest.ID("build"))
	rebuild.Reached(1)
	shards.Open()
	w.Await(run, "e2e[2-of-2]", api.OK)
	odutest.Same(t, "the main lane's shard", attempts(w, run, "e2e[1-of-2]"), "cancelled on localhost, pending")
	rebuild.Open()
	passes(w, run)
}

func TestARecipeNeverPassesWithoutEveryShard(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 3)
	stuck := w.Gate("stuck")
	w.Script("shard", `[ $ODU_SHARD_INDEX != 2 ] || gate stuck`)
	run := repo.Start(api.StartInput{}).RunID
	stuck.Reached(1)
	odutest.Call(w, api.RunCancel, cancelNode(run, odutest.ID("e2e[3-of-3]")))
	odutest.Same(t, "outcome with a cancelled shard", *w.Settle(run).Outcome, api.OutcomeIncomplete)
	odutest.Same(
		t,
		"the recipe",
		attempts(w, run, "e2e")+"; "+attempts(w, run, "report"),
		"cancelled on localhost; skipped",
	)

	run = repo.Start(api.StartInput{}).RunID
	stuck.Reached(2)
	w.Cancel(run)
	w.Quiet()

	stuck.Open()
	for where, node := range map[string]string{"e2e[2-of-3]::build@": "e2e[2-of-3]", "build@": "e2e[1-of-3]"} {
		w.Script("build", fmt.Sprintf(`[ "$ODU_NODE" != '%s%s' ]`, where, odutest.Platform))
		final := repo.Run(api.StartInput{})
		got := w.Statuses(final.RunID)
		skipped := got[node] == api.Skipped && got["report"] == api.Skipped
		if len(final.Failures) != 1 || !skipped || got["e2e"] == api.OK {
			t.Fatalf("with a failure in %s: %v", where, got)
		}
		w.Script("build", "")
		if again := w.Settle(w.Retry(final.RunID).EffectiveRun); !again.Combined.Passed {
			t.Errorf("after a failure in %s the retry has %v and %+v", where, w.Statuses(again.RunID), again.Combined)
		}
	}
}

func TestAShardThatLosesItsHostRunsOnTheMainLane(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 1)
	a, b := newMachine(w, "a"), newMachine(w, "b")
	pool(w, a.entry, b.entry)
	shards := w.Gate("shards")
	w.Script("shard", "gate shards")
	run := repo.Start(api.StartInput{}).RunID
	shards.Reached(2)
	b.switchOff()
	b.killWorker()
	odutest.Eventually(
		t,
		"the shard has a new attempt",
		func() bool { return w.Node(run, "e2e[2-of-2]").Attempt.Attempt == 2 },
	)
	shards.Open()
	odutest.Same(t, "the first answer passes", w.Wait(run, "").Passed, true)
	odutest.Same(t, "attempts", attempts(w, run, "e2e[2-of-2]"), "errored on b, ok on a")
}

func TestAMainLaneThatLosesItsHostMovesToItsShardsSlot(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 1)
	a, b := newMachine(w, "a"), newMachine(w, "b")
	pool(w, a.entry, b.entry)
	building := w.Gate("building")
	w.Script("build", `case $ODU_NODE in build@*) gate building; esac`)
	run := repo.Start(api.StartInput{}).RunID
	building.Reached(1)
	a.switchOff()
	a.killWorker()
	building.Reached(2)
	building.Open()
	passes(w, run)
	odutest.Same(t, "shards", attempts(w, run, "e2e[1-of-2]")+"; "+attempts(w, run, "e2e[2-of-2]"), "ok on b; ok on b")
}

func TestAMovedMainLaneRepeatsOnlyTheShardThatItsDependantNeeds(t *testing.T) {
	t.Parallel()
	w, repo := sharded(t, 1)
	a := newMachine(w, "a")
	pool(w, a.entry, newMachine(w, "b").entry)
	second := w.Gate("second")
	w.Script("shard", `[ $ODU_SHARD_INDEX = 0 ] || gate second`)
	run := repo.Start(api.StartInput{}).RunID
	w.Await(run, "e2e[1-of-2]", api.OK)
	second.Reached(1)
	a.killWorker()
	odutest.Eventually(t, "the lane has moved", func() bool { return w.Node(run, api.SetupName).Attempt.Attempt == 2 })
	second.Open()
	passes(w, run)
	odutest.Same(t, "the dependant's log", logOf(w, run, "report"), "0/2\n")
	odutest.Same(t, "the other shard", attempts(w, run, "e2e[2-of-2]"), "ok on b")
}

func TestTwoShardedRecipesDivideTheSlots(t *testing.T) {
	t.Parallel()
	w, _ := sharded(t, 4)
	run := w.Justfile(`
		[metadata("ci")]
		ci: unit e2e
		[metadata("odu:shard=8")]
		unit:
		    @mark unit $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL
		[metadata("odu:shard=2")]
		e2e:
		    @mark e2e $ODU_SHARD_INDEX/$ODU_SHARD_TOTAL`).Start(api.StartInput{}).RunID
	passes(w, run)
	odutest.Same(t, "shards", sortedMarks(w), "e2e 0/2 e2e 1/2 unit 0/3 unit 1/3 unit 2/3")
}

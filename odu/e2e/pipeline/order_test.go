package pipeline_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestOnlyTheTaggedRootAndParallelRecipesRunSideBySide(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	held := w.Gate("held")
	run := w.Justfile(`
		[metadata("ci")]
		all: ordered together
		ordered: first second && after
		    mark body
		[parallel]
		together: left right
		first:
		    gate held; mark first
		second:
		    mark second
		after:
		    mark after
		left:
		    gate held
		right:
		    gate held
	`).Start(api.StartInput{}).RunID
	held.Reached(3)
	w.Await(run, "first", api.Running)
	w.Await(run, "left", api.Running)
	w.Await(run, "right", api.Running)
	same(t, ends(w, run), "after=pending first=running left=running ordered=pending right=running second=pending")
	held.Open()
	same(t, w.Settle(run).Passed, true)
	same(t, w.Marks(), []string{"first", "second", "body", "after"})
}

func TestARecipeRunsOncePerArgumentListAndAgainAfterTheBody(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	got := w.Justfile(`
		ci: (build "debug") (build "release") (build "debug") twice
		build how:
		    mark {{how}}
		twice: reset && reset
		    mark body
		reset:
		    mark reset
	`).Run(api.StartInput{})
	same(t, ends(w, got.RunID), "build(debug)=ok build(release)=ok twice=ok")
	same(t, w.Marks(), []string{"debug", "release", "reset", "body", "reset"})
}

func TestCrossedOrdersFinishAndAFailureSkipsOnlyWhatNoPathReaches(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	got := w.Justfile(`
		[metadata("ci")]
		ci: ab ba doomed rescued
		ab: a b
		ba: b a
		doomed: broken shared never
		rescued: shared
		a:
		    mark a
		b:
		    mark b
		broken:
		    exit 3
		shared:
		    mark shared
		never:
		    mark never
	`).Run(api.StartInput{})
	same(t, ends(w, got.RunID), "a=ok b=ok broken=failed never=skipped shared=ok")
	same(t, slices.Sorted(slices.Values(w.Marks())), []string{"a", "b", "shared"})
	same(t, fmt.Sprint(*got.Outcome), "failed")
}

func TestAVariableHasOneValuePerLane(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		"justfile": "mod m\nid := uuid()\nexport TICK := `mark evaluated; echo $$`\n" +
			"ci: a b m::c m::d\na:\n  mark {{id}} $TICK\nb:\n  mark {{id}} $TICK\n",
		"m.just": "own := uuid()\nc:\n  mark {{own}} $TICK\nd:\n  mark {{own}} $TICK\n",
	})
	same(t, repo.Run(api.StartInput{}).Passed, true)
	if marks := w.Marks(); len(marks) != 5 || len(slices.Compact(marks)) != 3 {
		t.Errorf("want one evaluation, and one value in each module: %q", w.Marks())
	}
}

func TestWhatCannotBeSplitRunsAsOneNode(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("WHO", "private-word")
	repo := w.Justfile(`
		ci: outer greeting plain
		outer: asks
		asks:
		    mark {{is_dependency()}}
		greeting: (greet env("WHO"))
		greet name:
		    @mark {{name}}
		plain:
		    mark plain
	`)
	got := repo.Run(api.StartInput{})
	same(t, ends(w, got.RunID), "greeting=ok outer=ok plain=ok")
	same(t, w.Marks(), []string{"true", "private-word", "plain"})
	odutest.Says(t, w.Exits(5, repo.Dir, "run", "asks").Stderr, `runs inside "outer"`)
	// The reader learns why a recipe has no node of its own.
	odutest.Says(t, w.Log(w.Node(got.RunID, api.SetupName).LogKey), "outer", "asks calls is_dependency()")
}

func TestRecipesKnowWhereTheyRunAndReadNoInput(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		"justfile": "mod app\n[metadata('ci')]\nci: (app::unit 'x y')\n",
		"app/mod.just": "unit what:\n  @echo $CI $ODU_RUN_ID $ODU_NODE $ODU_ATTEMPT $ODU_SHA $ODU_PLATFORM " +
			"${ODU_SHARD_INDEX-whole} ${PWD##*/}\n" +
			"  @cat; echo two >&2; (exec </dev/tty) 2>/dev/null || echo three\n",
	})
	got := repo.Run(api.StartInput{})
	node := w.Node(got.RunID, "app::unit(x y)")
	same(t, w.Log(node.LogKey), fmt.Sprintf("true %s %s 1 %s %s whole app\ntwo\nthree\n", got.RunID, node.ID,
		repo.SHA(), odutest.Platform))
	same(t, w.Frame(got.RunID).Nodes[0].ID, "_ci-setup@"+odutest.Platform)
}

func TestALaneRunsAtMostJobsRecipesAtOnce(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	most := max(8, runtime.NumCPU())
	text := "job n:\n  mark start; gate held; mark end\n[metadata('ci')]\nci:"
	for n := range most + 2 {
		text += fmt.Sprintf(" (job '%d')", n)
	}
	repo := w.Justfile(text)
	for jobs, want := range map[int]int{0: most, 2: 2} {
		held, before := w.Gate("held"), len(w.Marks())
		run := repo.Start(api.StartInput{Jobs: jobs}).RunID
		held.Reached(want)
		held.Open()
		same(t, w.Settle(run).Passed, true)
		running, peak := 0, 0
		for _, mark := range w.Marks()[before:] {
			running += map[string]int{"start": 1, "end": -1}[mark]
			peak = max(peak, running)
		}
		same(t, peak, want)
	}
}

func TestATimeoutFailsItsNodeAlone(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	got := w.Justfile(`
		[metadata("ci")]
		ci: stuck fine
		[metadata("odu:timeout=100ms")]
		stuck:
		    sleep 600
		fine:
		    true
	`).Run(api.StartInput{})
	same(t, ends(w, got.RunID), "fine=ok stuck=failed")
	same(t, got.Failures[0].TimedOut, true)
}

func TestABackgroundProcessServesItsDependantsAndEndsWithTheLane(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	got := w.Justfile(`
		ci: serve
		    echo late >request; test "$(cat answer)" = done
		serve:
		    @mkfifo request answer; (cat request; echo done >answer; exec sleep 601) &
	`).Run(api.StartInput{})
	same(t, ends(w, got.RunID), "ci=ok serve=ok")
	if log := w.Log(w.Node(got.RunID, "serve").LogKey); strings.Contains(log, "late\n") {
		t.Errorf("the sealed log has later output: %q", log)
	}
	same(t, len(w.Processes("601")), 0)
}

func TestARetryInANewWorkspaceRerunsPrerequisites(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Script("check", "exit 1")
	first := w.Justfile(`
		[metadata("ci")]
		ci: suite other
		suite: build test
		build:
		    mark build; touch built
		test:
		    test -e built && check
		other:
		    true
	`).Run(api.StartInput{})
	w.Script("check", "exit 0")
	second := w.Settle(w.Retry(first.RunID).EffectiveRun)
	same(t, ends(w, second.RunID), "build=ok test=ok")
	same(t, w.Marks(), []string{"build", "build"})
}

func TestARecipeThatRewritesTheJustfileChangesNoLaterNode(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Repo(map[string]string{
		"justfile":    "mod checks\nci: rewrite checks::unit\nrewrite:\n  printf 'unit:\\n  true\\n' > checks.just\n",
		"checks.just": "unit:\n  mark original; false\n",
	})
	w.Exits(1, repo.Dir, "run")
	same(t, w.Marks(), []string{"original"})
}

func TestANodeWithALockKeepsItsPlaceUnlessTheLockIsBusy(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const locked = "[metadata('odu:lock=db')]\n"
	repo := w.Justfile("[metadata('ci')]\nci: a b c\n" + locked + "a:\n  mark a\n" + locked + "b:\n  mark b\nc:\n  mark c\n")
	repo.Run(api.StartInput{Jobs: 1})
	odutest.Same(t, "the order", w.Marks(), []string{"a", "b", "c"})

	held := w.Gate("held")
	w.Justfile(locked + "ci:\n  gate held\n").Start(api.StartInput{})
	held.Reached(1)
	run := repo.Start(api.StartInput{Jobs: 1}).RunID
	w.Await(run, "c", api.OK)
	held.Open()
	odutest.Same(t, "passed", w.Settle(run).Passed, true)
}

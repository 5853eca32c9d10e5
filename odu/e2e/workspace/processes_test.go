package workspace_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestABackgroundChildDoesNotHoldTheVerdict(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	next := w.Gate("next")
	run := w.Justfile(`
		ci: serve
		    gate next
		serve:
		    @sleep 600 & echo done`).Start(api.StartInput{}).RunID
	next.Reached(1)
	serve := w.Await(run, "serve", api.OK)
	contains(t, "the log", w.Log(serve.LogKey), "done\n", "a background process is still running")
	awaitSleepers(w, 1)

	next.Open()
	odutest.Same(t, "passed", w.Settle(run).Passed, true)
	odutest.Same(t, "sleepers at the verdict", sleepers(w), 0)
}

func TestCancelEndsChildrenThatIgnoreTerm(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(ci("trap '' TERM; sleep 600 & setsid sleep 600 & wait"))
	run := repo.Start(api.StartInput{}).RunID
	awaitSleepers(w, 2)
	w.Exits(0, repo.Dir, "cancel")
	odutest.Same(t, "sleepers when cancel returns", sleepers(w), 0)
	odutest.Same(t, "statuses", w.Statuses(run), statuses{"ci": api.Cancelled})
}

func TestNothingWaitsForInput(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "script")
	w := odutest.New(t)
	w.Setenv("GIT_PAGER", "sleep 600")
	repo := w.Justfile(ci(`cat; git --paginate log --format=%s; (read x </dev/tty) 2>/dev/null || echo no terminal; ` +
		`echo url=https://example.invalid | git credential fill 2>/dev/null || echo no prompt`))
	// The caller has a terminal, and starts the service from it.
	sh(w, repo.Dir, "script -qec 'odu run --progress plain' /dev/null")
	odutest.Same(t, "the log", w.Exits(0, repo.Dir, "logs", "ci").Stdout, "Change the files\nno terminal\nno prompt\n")
}

func TestAKilledWorkerErrorsItsLane(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		ci: build hang
		build:
		    @sleep 600 &
		hang:
		    @echo so far; test -z "${HANG:-}" || sleep 600`)
	w.Setenv("HANG", "1")
	run := repo.Start(api.StartInput{}).RunID
	awaitSleepers(w, 2)
	odutest.Eventually(t, "the first output", func() bool { return w.Log(w.Node(run, "hang").LogKey) != "" })
	w.Signal(syscall.SIGKILL, "__worker", "--local")

	final := w.Settle(run)
	odutest.Same(t, "sleepers at the verdict", sleepers(w), 0)
	odutest.Same(t, "statuses", w.Statuses(run), statuses{"build": api.OK, "hang": api.Errored})
	f := final.Failures[0]
	contains(t, "the excerpt", f.Excerpt, "worker died")
	odutest.Same(t, "exit code", f.ExitCode, nil)
	odutest.Same(t, "log complete", f.LogComplete, false)
	odutest.Same(t, "the log", w.Log(f.LogKey), "so far\n")

	w.Setenv("HANG", "")
	odutest.Same(t, "the retry passed", w.Settle(w.Retry(run).EffectiveRun).Combined.Passed, true)
}

func TestCancelEndsARunWhoseWorkerIsSuspended(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	run := w.Justfile("ci:\n    @sleep 600").Start(api.StartInput{}).RunID
	awaitSleepers(w, 1)
	w.Signal(syscall.SIGSTOP, "__worker", "--local")
	w.Cancel(run)
	odutest.Same(t, "sleepers", sleepers(w), 0)
	odutest.Same(t, "status", w.Node(run, "ci").Status, api.Cancelled)
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		[metadata("ci")]
		ci: hang quick
		[metadata("odu:timeout=200ms")]
		hang:
		    @trap 'exit 0' TERM; sleep 600 & wait
		[metadata("odu:timeout=1h")]
		quick:
		    @true`)
	final := repo.Run(api.StartInput{})
	odutest.Same(t, "statuses", w.Statuses(final.RunID), statuses{"hang": api.Failed, "quick": api.OK})
	odutest.Same(t, "timed out", final.Failures[0].TimedOut, true)
	contains(t, "the excerpt", final.Failures[0].Excerpt, "200ms", "odu:timeout")
	odutest.Same(t, "sleepers", sleepers(w), 0)
}

func TestALockHasOneHolderAcrossRuns(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const justfile = `
		[metadata("ci")]
		ci: migrate other
		[metadata("odu:lock=db")]
		migrate:
		    @mark in; gate db; mark out
		other:
		    @true`
	db := w.Gate("db")
	first := w.Justfile(justfile).Start(api.StartInput{}).RunID
	db.Reached(1)
	waiting := make([]string, 2)
	for i := range waiting {
		waiting[i] = w.Justfile(justfile).Start(api.StartInput{}).RunID
		w.Await(waiting[i], "other", api.OK)
		odutest.Same(t, "a node that waits for the lock", w.Node(waiting[i], "migrate").Status, api.Pending)
	}
	w.Cancel(waiting[0])
	db.Open()
	odutest.Same(t, "both passed", w.Settle(first).Passed && w.Settle(waiting[1]).Passed, true)
	odutest.Same(t, "the order", w.Marks(), []string{"in", "out", "in", "out"})
}

func TestAReportNamesTheFailedTests(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const suite = `<testsuite><testcase classname="cart" name="NAME" file="cart_test.py" line="7">` +
		`<failure message="3 is not 4"/></testcase></testsuite>`
	repo := w.Repo(files{"cart_test.py": "", "suite": strings.Replace(suite, "NAME", "total", 1),
		"justfile": odutest.Dedent(`
		[metadata("ci")]
		ci: red green
		[metadata("odu:report=out/*.xml")]
		red:
		    @mkdir out; cp suite out/a.xml; echo noise; exit 1
		[metadata("odu:report=b.xml")]
		green:
		    @cp suite b.xml`)})
	final := repo.Run(api.StartInput{})
	odutest.Same(t, "statuses", w.Statuses(final.RunID), statuses{"red": api.Failed, "green": api.OK})
	f := final.Failures[0]
	contains(t, "the excerpt", f.Excerpt, "3 is not 4")
	odutest.Same(t, "the test", slices.ContainsFunc(f.Tests, func(test api.FailedTest) bool {
		return strings.HasSuffix(test.Name, "total") && test.File == "cart_test.py"
	}), true)
}

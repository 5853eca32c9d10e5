package fleet_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

const heldJustfile = "ci:\n    @mark in; gate held; mark out"

func queued(w *odutest.World, run string) {
	w.T.Helper()
	odutest.Eventually(w.T, "the run is queued", func() bool { return w.Frame(run).State == api.StateQueued })
}

// secondUser has a service and a machine of their own, and shares only the box with w.
func secondUser(t *testing.T, w *odutest.World, b *box) *odutest.World {
	other := odutest.New(t)
	other.Setenv("USER", "colleague")
	other.Setenv("ODU_LEASE_LOCK", w.Env.Get("ODU_LEASE_LOCK"))
	b.admit(other)
	return other
}

func TestTwoServicesNeverHoldTheSameSlot(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	other := secondUser(t, w, newBox(t, w))
	pool(w, `{"host": "ci-1", "slots": 2}`)
	pool(other, `{"host": "its-other-name", "slots": 2}`)
	held := w.Gate("held")
	users := []*odutest.World{w, other, w, other, w, other}
	var runs []string
	for i, user := range users {
		runs = append(runs, user.Justfile(heldJustfile).Start(api.StartInput{}).RunID)
		if i < 2 {
			held.Reached(i + 1)
		} else {
			queued(user, runs[i])
		}
	}
	odutest.Says(t, logOf(w, runs[2], api.SetupName), "in the queue for ci-1", "tester@", "colleague@")
	odutest.Says(t, w.Exits(0, w.Dir, "hosts").Stdout, "ci-1", "busy", "2/2", "tester@", "colleague@")
	held.Open()
	for i, user := range users {
		passes(user, runs[i])
	}
	inside := 0
	for _, mark := range w.Marks() {
		if mark == "out" {
			inside--
		} else {
			inside++
		}
		if inside > 2 {
			t.Fatalf("three lanes on two slots: %v", w.Marks())
		}
	}
}

func TestAPoolPassesOverBusyAndDeadHostsAndAPinReplacesIt(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	dead, a, b := newMachine(w, "dead"), newMachine(w, "a"), newMachine(w, "b")
	dead.switchOff()
	pool(w, dead.entry, a.entry, b.entry)
	held := w.Gate("held")
	first := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	odutest.Says(t, logOf(w, first, api.SetupName), "dead: ", "no route to host")
	quick := w.Justfile("ci:\n    true")
	odutest.Same(
		t,
		"beside a busy host",
		attempts(w, passes(w, quick.Start(api.StartInput{}).RunID).RunID, "ci"),
		"ok on b",
	)

	pin := []string{odutest.Platform + "=a"}
	setupFails(w, quick.Start(api.StartInput{HostPins: pin, NoWait: true}).RunID, "every slot is taken on a")
	pinned := quick.Start(api.StartInput{HostPins: pin}).RunID
	queued(w, pinned)
	held.Open()
	odutest.Same(t, "pinned", attempts(w, passes(w, pinned).RunID, "ci"), "ok on a")
}

func TestCancellingARunWithdrawsItsQueuedJob(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	queue := w.Gate("queue")
	w.Script("submit", "exec gate queue")
	pool(w, `{"host": "cluster", "exec": ["submit"]}`)
	run := w.Justfile("ci:\n    true").Start(api.StartInput{}).RunID
	queue.Reached(1)
	w.Cancel(run)
	odutest.Same(t, "jobs", len(w.Processes("flock")), 0)
}

func hold(w *odutest.World, repo *odutest.Repo) api.Hold {
	w.T.Helper()
	return odutest.Call(w, api.VenueHold, api.HoldInput{Checkout: repo.Dir}).Results[0]
}

func holds(w *odutest.World, repo *odutest.Repo) (h api.Hold) {
	w.T.Helper()
	odutest.Eventually(w.T, "the slot is held", func() bool {
		h = hold(w, repo)
		return h.Status == api.HoldAlready
	})
	return h
}

func TestAHoldOutlivesTheServiceAndServesOnlyItsCheckout(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	other := secondUser(t, w, b)
	pool(w, `"ci-1"`)
	pool(other, `"ci-1"`)
	mine, theirs := w.Justfile(heldJustfile), other.Justfile("ci:\n    mark theirs")
	w.Exits(0, mine.Dir, "lease")
	holder := holds(w, mine).HolderPID
	w.Exits(0, w.Dir, "web", "--stop")

	odutest.Says(t, other.Exits(1, theirs.Dir, "lease", "--no-wait").Stdout, "busy", "tester@", "a hold")
	waiting := theirs.Start(api.StartInput{}).RunID
	queued(other, waiting)
	held := w.Gate("held")
	held.Open()
	run := passes(w, mine.Start(api.StartInput{}).RunID).RunID
	odutest.Says(t, logOf(w, run, api.SetupName), "using the slot that this checkout holds")
	odutest.Same(t, "the holder afterwards", holds(w, mine).HolderPID, holder)

	// A release lets the run that is using the slot finish.
	held = w.Gate("held")
	run = mine.Start(api.StartInput{}).RunID
	held.Reached(1)
	odutest.Says(t, w.Exits(0, mine.Dir, "release").Stdout, "Released "+odutest.Platform)
	held.Open()
	passes(w, run)
	passes(other, waiting)
	odutest.Same(t, "order", strings.Join(w.Marks(), " "), "in out in out theirs")
	w.Quiet()
	odutest.Says(t, w.Exits(0, mine.Dir, "release").Stdout, "Nothing was held")
}

func TestAHoldWaitsItsTurnReconnectsAndFreesItselfWhenItDies(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	pool(w, `"ci-1"`)
	held := w.Gate("held")
	first := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	repo := w.Justfile("ci:\n    true")
	if h := hold(w, repo); h.Status != api.HoldWaiting || h.WaitingBehind == nil || h.WaitingBehind.Run == "" {
		t.Fatalf("%+v", h)
	}
	behindItsHold := repo.Start(api.StartInput{}).RunID
	queued(w, behindItsHold)
	held.Open()
	passes(w, first)
	passes(w, behindItsHold)

	// The first client was the first run's, and the second is the hold's.
	clients := b.Clients()
	odutest.Check(t, syscall.Kill(clients[1], syscall.SIGKILL))
	odutest.Eventually(t, "the hold connects again", func() bool { return len(b.Clients()) > len(clients) })
	holder := holds(w, repo).HolderPID
	odutest.Same(t, "state", odutest.Call(w, api.VenueProbe, api.ProbeInput{}).Hosts[0].State, api.VenueBusy)

	odutest.Check(t, syscall.Kill(holder, syscall.SIGKILL))
	passes(w, w.Justfile("ci:\n    true").Start(api.StartInput{}).RunID)
}

// The hold has the host's only slot, so a run that gave up on borrowing it would queue for ever.
func TestAHeldHostThatFailsIsTriedAgainAndThenFailsTheRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	m := newMachine(w, "a")
	w.Script("flaky", fmt.Sprintf(`mkdir '%s/tried' 2>/dev/null && exit 1; exec on-a "$@"`, m.dir))
	pool(w, `{"host": "a", "exec": ["flaky"]}`)
	repo := w.Justfile("ci:\n    true")
	holds(w, repo)
	defer w.Exits(0, repo.Dir, "release")
	passes(w, repo.Start(api.StartInput{}).RunID)

	m.switchOff()
	failure := w.Settle(repo.Start(api.StartInput{}).RunID).Failures[0]
	odutest.Same(t, "status", failure.Status, api.Errored)
	odutest.Says(t, failure.Excerpt, "no route to host")
}

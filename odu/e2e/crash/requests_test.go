// Package crash_test kills Odu's processes, fills its disk and damages its files.
package crash_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
)

// The steps from a request's receipt to its answer, in the service and in the coordinator.
var (
	launchSteps = []string{"receipt.begun", "service.spawned", "receipt.acted", "receipt.answered", "coordinator.told",
		"coordinator.claimed"}
	liveSteps = []string{"receipt.begun", "service.dispatched", "receipt.acted", "receipt.answered",
		"coordinator.asked", "coordinator.journalled"}
)

func atEach(t *testing.T, steps []string, test func(t *testing.T, w *odutest.World, step string)) {
	t.Parallel()
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			test(t, odutest.New(t), step)
		})
	}
}

func inCoordinator(step string) bool { return strings.HasPrefix(step, "coordinator.") }

// crashAndRepeat makes a request that meets a crash. It repeats it, then again after the service
// has been killed once more, and checks that the answer never changes. other is different input.
func crashAndRepeat[In, Out any](w *odutest.World, step string, verb *surface.Procedure[In, Out], in, other In) (Out,
	*api.Refusal) {
	t := w.T
	crashed := w.CrashAt(step)
	out, err := verb.Call(w.Context(), w.Client(), in)
	odutest.Same(t, "the step was reached", crashed(), true)
	odutest.Same(t, "the caller lost its answer", surface.IsTransport(err), !inCoordinator(step))
	odutest.Refused(w, api.RequestConflict, verb, other)
	if surface.IsTransport(err) {
		out, err = client.Call(w.Context(), w.Client(), verb, in)
	}
	refusal, _ := errors.AsType[*api.Refusal](err)
	if refusal == nil {
		odutest.Check(t, err)
	}

	w.Signal(syscall.SIGKILL, "__service")
	odutest.Refused(w, api.RequestConflict, verb, other)
	if refusal != nil {
		odutest.Same(t, "the refusal", odutest.Refused(w, refusal.Code, verb, in), refusal)
		return out, refusal
	}
	first, again := fields(t, out), fields(t, odutest.Call(w, verb, in))
	first["replayed"], first["checkoutChanged"] = true, again["checkoutChanged"]
	again["checkoutChanged"] = first["checkoutChanged"]
	odutest.Same(t, "the receipt", again, first)
	return out, nil
}

func fields(t testing.TB, answer any) (all map[string]any) {
	text, err := json.Marshal(answer)
	odutest.Check(t, errors.Join(err, json.Unmarshal(text, &all)))
	return all
}

// checkLaunch checks the one run that a request made, and that its recipe ran once or, honestly, never.
func checkLaunch(w *odutest.World, step, id string, refusal *api.Refusal, earlier int) {
	t := w.T
	rows := odutest.Call(w, api.RunList, api.ListInput{}).Rows
	odutest.Same(t, "runs", len(rows), earlier+1)
	odutest.Same(t, "refused", refusal != nil, step == "coordinator.told")
	end, ran := w.Settle(rows[0].RunID), 0
	switch step {
	case "coordinator.told":
		odutest.Same(t, "refusal", refusal.Code, api.LaunchFailed)
		odutest.Same(t, "status", end.Failures[0].Status, api.Errored)
	case "coordinator.claimed":
		odutest.Same(t, "run", end.RunID, id)
		odutest.Same(t, "reason", end.Reason, api.ReasonOwnerLost)
	default:
		odutest.Same(t, "run", end.RunID, id)
		ran = 1
	}
	w.Quiet()
	odutest.Same(t, "passed", end.Passed, ran == 1)
	odutest.Same(t, "executions", len(w.Marks()), earlier+ran)
}

func TestAStartThatMeetsACrashRunsOnce(t *testing.T) {
	atEach(t, launchSteps, func(_ *testing.T, w *odutest.World, step string) {
		in := w.Justfile("ci:\n    mark ran").Input(api.StartInput{})
		other := in
		other.NoDeps = true
		started, refusal := crashAndRepeat(w, step, api.RunStart, in, other)
		checkLaunch(w, step, started.RunID, refusal, 0)
	})
}

func TestARelaunchThatMeetsACrashRunsOnce(t *testing.T) {
	atEach(t, launchSteps, func(_ *testing.T, w *odutest.World, step string) {
		parent := w.Justfile("ci:\n    mark ran").Run(api.StartInput{}).RunID
		w.Quiet()
		in := api.RetryInput{RunID: parent, Request: odutest.Request(), Selector: "ci"}
		retried, refusal := crashAndRepeat(w, step, api.RunRetry, in,
			api.RetryInput{RunID: parent, Request: in.Request})
		checkLaunch(w, step, retried.EffectiveRun, refusal, 1)
	})
}

const failureBesideHeld = `
	[metadata("ci")]
	ci: broken held
	broken:
	    mark broken; false
	held:
	    gate hold`

func TestALiveRetryThatMeetsACrashRunsOnce(t *testing.T) {
	atEach(t, liveSteps, func(t *testing.T, w *odutest.World, step string) {
		hold := w.Gate("hold")
		run := w.Justfile(failureBesideHeld).Start(api.StartInput{}).RunID
		w.Wait(run, "")
		in := api.RetryInput{RunID: run, Request: odutest.Request(), Selector: "broken"}
		retried, refusal := crashAndRepeat(w, step, api.RunRetry, in, api.RetryInput{RunID: run, Request: in.Request})
		odutest.Same(t, "refusal", refusal, nil)
		hold.Open()
		end := w.Settle(retried.EffectiveRun)
		w.Quiet()

		mode, runs, attempts := api.RetryLive, 1, 2
		if step == "coordinator.asked" { // it died before it took the retry
			mode, runs, attempts = api.RetryRelaunched, 2, 1
		}
		odutest.Same(t, "mode", retried.Mode, mode)
		odutest.Same(t, "runs", odutest.Call(w, api.RunList, api.ListInput{}).Total, runs)
		odutest.Same(t, "attempts", len(w.Node(run, "broken").Attempts), attempts)
		// A coordinator that died just after taking the retry may not have got to run it, and its run says so.
		if marks := len(w.Marks()); marks != 2 && (marks != 1 || end.Reason != api.ReasonOwnerLost) {
			t.Fatalf("%d executions, and the run ended as %s", marks, end.Reason)
		}
	})
}

func TestACancelThatMeetsACrashActsOnce(t *testing.T) {
	atEach(t, liveSteps, func(t *testing.T, w *odutest.World, step string) {
		hold := w.Gate("hold")
		run := w.Justfile("ci:\n    gate hold").Start(api.StartInput{}).RunID
		hold.Reached(1)
		in := api.CancelInput{RunID: run, Request: odutest.Request(), Scope: api.CancelScope{Kind: api.CancelRun}}
		other := in
		other.Scope = api.CancelScope{Kind: api.CancelNode, Node: "ci"}
		cancelled, refusal := crashAndRepeat(w, step, api.RunCancel, in, other)
		odutest.Same(t, "refusal", refusal, nil)

		effect, events := api.Effect("run"), 2
		if step == "coordinator.asked" {
			effect, events = api.Nothing, 1
		}
		end := w.Settle(run)
		odutest.Same(t, "effect", cancelled.Effective, effect)
		odutest.Same(t, "events", len(end.Events), events)
		odutest.Same(t, "outcome", *end.Outcome, api.OutcomeIncomplete)
		w.Quiet() // with the gate still shut
	})
}

func TestAStartThatACrashLeftUnlaunchedGetsTheEnvironmentOfItsRepeat(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	in := w.Justfile("ci:\n    mark $WHO").Input(api.StartInput{})
	w.Setenv("WHO", "first")
	w.CrashAt("receipt.begun")
	_, err := api.RunStart.Call(w.Context(), w.Client(), in)
	odutest.Same(t, "the caller lost its answer", surface.IsTransport(err), true)
	odutest.Same(t, "runs that the next service started by itself", odutest.Call(w, api.RunList, api.ListInput{}).Total,
		0)
	w.Setenv("WHO", "second")
	w.Settle(odutest.Call(w, api.RunStart, in).RunID)
	odutest.Same(t, "marks", w.Marks(), []string{"second"})
}

func TestTheReleaseBinaryHasNoCrashPoints(t *testing.T) {
	t.Parallel()
	release, err := odutest.Build()
	odutest.Check(t, err)
	for path, want := range map[string]bool{release: false, odutest.Binary(t): !odutest.TestsARelease()} {
		program, err := os.ReadFile(path)
		odutest.Check(t, err)
		for _, step := range append(launchSteps, liveSteps...) {
			odutest.Same(t, step+" in "+path, bytes.Contains(program, []byte(step)), want)
		}
	}
}

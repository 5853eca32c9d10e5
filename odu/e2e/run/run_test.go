// Package run_test follows runs through the real binary: starting, waiting, retrying and cancelling.
package run_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

type statuses = map[string]api.Status

func TestAFailureWakesTheWaiterBeforeASlowRecipeEnds(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	slow := w.Gate("slow")
	repo := w.Justfile(`
		[metadata("ci")]
		ci: after slow
		broken:
		    @printf 'last words'; exit 3
		after: broken
		    mark after
		slow:
		    gate slow`)
	run := repo.Start(api.StartInput{}).RunID

	early := w.Wait(run, "")
	odutest.Same(t, "reason", early.Reason, api.ReasonFailure)
	f := early.Failures[0]
	if f.Node != odutest.ID("broken") || *f.ExitCode != 3 || !f.LogComplete ||
		!strings.Contains(f.Excerpt, "last words") || early.Passed {
		t.Fatalf("%+v", early)
	}
	if log := w.Log(f.LogKey); !strings.HasPrefix(log, "last words") || int64(len(log)) != f.LogBytes {
		t.Fatalf("log %q of %d bytes", log, f.LogBytes)
	}

	slow.Open()
	final := w.Wait(run, early.Cursor)
	odutest.Same(t, "reason", final.Reason, api.ReasonSettled)
	odutest.Same(t, "outcome", *final.Outcome, api.OutcomeFailed)
	odutest.Same(t, "statuses", w.Statuses(run), statuses{"broken": api.Failed, "after": api.Skipped, "slow": api.OK})
	odutest.Same(t, "marks", len(w.Marks()), 0)
}

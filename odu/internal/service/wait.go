package service

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/surface"
)

func (s *Service) read(ctx context.Context, in api.ReadInput) (api.Attention, error) {
	return s.wait(ctx, api.WaitInput{RunID: in.RunID, After: in.After, Limit: in.Limit, DeadlineMs: new(int64(0))})
}

func (s *Service) wait(ctx context.Context, in api.WaitInput) (out api.Attention, err error) {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return out, err
	}
	after, err := position(target, in.After)
	if err != nil {
		return out, err
	}
	deadlineMs := int64(api.DefaultDeadlineMs)
	if in.DeadlineMs != nil {
		deadlineMs = *in.DeadlineMs
	}
	deadline := time.NewTimer(time.Duration(deadlineMs) * time.Millisecond)
	defer deadline.Stop()
	var check checkoutCheck
	answerNow := deadlineMs == 0
	histories := &histories{known: map[string]*api.FailureHistory{}}
	for {
		nodesDone := false
		changed := target.View(func(state *history.State) {
			nodesDone = state.Unfinished() == 0
			reason := state.Reason(after)
			if reason == api.ReasonFailure && in.Settle {
				reason = api.ReasonStillRunning
			}
			answerNow = answerNow || reason != api.ReasonStillRunning
			if answerNow {
				out = state.Attention(after, in.Limit, histories.fill)
				out.Reason = reason
			}
		})
		if len(histories.missing) > 0 {
			s.addMissing(ctx, target, histories)
			continue
		}
		if answerNow {
			break
		}
		if nodesDone && !check.fresh() { // git can work while the lanes close
			check = s.checkCheckout(ctx, target.Manifest)
		}
		select {
		case <-changed:
		case <-deadline.C:
			answerNow = true
		case <-surface.Draining(ctx):
			answerNow = true
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
	if out.Reason.Final() && out.Damage == "" {
		if !check.fresh() {
			check = s.checkCheckout(ctx, target.Manifest)
		}
		found := check.result()
		out.CheckoutChanged, out.HeadMoved = &found.changed, found.headMoved
	}
	return out, nil
}

// A checkoutCheck compares a checkout with what a run tests. It may still be under way.
type checkoutCheck struct {
	began  time.Time
	answer <-chan singleflight.Result
}

type checkoutState struct{ changed, headMoved bool }

// checkCheckout asks git once for all who ask at the same time: a settlement wakes every waiter.
func (s *Service) checkCheckout(ctx context.Context, m *run.Manifest) checkoutCheck {
	ctx = context.WithoutCancel(ctx)
	answer := s.checks.DoChan(m.ID, func() (any, error) {
		env := s.Environment(ctx, m.RepoRoot)
		changed := s.Launcher.Changed(ctx, env, m)
		return checkoutState{changed, changed && s.Launcher.HeadMoved(ctx, env, m)}, nil
	})
	return checkoutCheck{time.Now(), answer}
}

// fresh reports whether c is recent enough to speak for the present.
func (c checkoutCheck) fresh() bool { return time.Since(c.began) < 20*time.Millisecond }

func (c checkoutCheck) result() checkoutState { return (<-c.answer).Val.(checkoutState) }

func (s *Service) changed(ctx context.Context, m *run.Manifest) bool {
	return s.checkCheckout(ctx, m).result().changed
}

// position is the event that a cursor points at.
func position(target *registry.Run, cursor string) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	id, seq, ok := run.ParseCursor(cursor)
	if !ok {
		return 0, badCursor(target, cursor, "is not a cursor")
	}
	if id != target.Manifest.ID {
		return 0, badCursor(target, cursor, "belongs to run "+id)
	}
	if !reached(target, seq) {
		target.CatchUp() // another process may have read further than we have
	}
	if !reached(target, seq) {
		return 0, badCursor(target, cursor, "is past the end of the run's journal")
	}
	return seq, nil
}

func reached(target *registry.Run, seq int64) (reached bool) {
	target.View(func(state *history.State) { reached = seq <= state.Seq || state.Damage != "" })
	return reached
}

func badCursor(target *registry.Run, cursor, why string) error {
	id := target.Manifest.ID
	refusal := api.Refuse(api.BadCursor, "%.80q %s; read run %s without after to get a fresh cursor", cursor, why, id)
	refusal.Resync = []string{"odu", "surface", "run_read", "--run-id", id}
	return refusal
}

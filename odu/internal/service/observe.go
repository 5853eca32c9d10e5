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
	patience := int64(api.DefaultDeadlineMs)
	if in.DeadlineMs != nil {
		patience = *in.DeadlineMs
	}
	deadline := time.NewTimer(time.Duration(patience) * time.Millisecond)
	defer deadline.Stop()
	var early inspection
	for due := patience == 0; ; {
		ending := false
		changed := target.View(func(state *history.State) {
			ending = state.Unfinished() == 0
			reason := state.Reason(after)
			if reason == api.ReasonFailure && in.Settle {
				reason = api.ReasonStillRunning
			}
			if due = due || reason != api.ReasonStillRunning; due {
				out = state.Attention(after, in.Limit)
				out.Reason = reason
			}
		})
		if due {
			break
		}
		if ending && !early.fresh() { // git can work while the lanes close
			early = s.inspect(ctx, target.Manifest)
		}
		select {
		case <-changed:
		case <-deadline.C:
			due = true
		case <-surface.Draining(ctx):
			due = true
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
	if out.Reason.Final() && out.Damage == "" {
		if !early.fresh() {
			early = s.inspect(ctx, target.Manifest)
		}
		out.CheckoutChanged = new(early.changed())
	}
	return out, nil
}

// An inspection is a look at whether a run's checkout has changed, which may still be under way.
type inspection struct {
	began  time.Time
	answer <-chan singleflight.Result
}

// inspect asks git once for all who ask at the same time: a settlement wakes every waiter.
func (s *Service) inspect(ctx context.Context, m *run.Manifest) inspection {
	return inspection{time.Now(), s.changes.DoChan(m.ID, func() (any, error) {
		return s.Launcher.Changed(context.WithoutCancel(ctx), s.Environment(ctx, m.RepoRoot), m), nil
	})}
}

// fresh reports whether i is recent enough to speak for the present.
func (i inspection) fresh() bool { return time.Since(i.began) < 20*time.Millisecond }

func (i inspection) changed() bool { return (<-i.answer).Val.(bool) }

func (s *Service) changed(ctx context.Context, m *run.Manifest) bool {
	return s.inspect(ctx, m).changed()
}

// position is the event that a cursor points at.
func position(target *registry.Run, cursor string) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	id, seq, ok := run.ParseCursor(cursor)
	reached := func() (reached bool) {
		target.View(func(state *history.State) { reached = seq <= state.Seq || state.Damage != "" })
		return reached
	}
	why := "is not a cursor"
	switch {
	case !ok:
	case id != target.Manifest.ID:
		why = "belongs to run " + id
	case reached():
		return seq, nil
	default:
		// Another process may have read further than we have.
		if target.CatchUp(); reached() {
			return seq, nil
		}
		why = "is past the end of the run's journal"
	}
	refusal := api.Refuse(api.BadCursor, "%.80q %s; read run %s without after to get a fresh cursor", cursor, why, target.Manifest.ID)
	refusal.Resync = []string{"odu", "surface", "run_read", "--run-id", target.Manifest.ID}
	return 0, refusal
}

func (s *Service) list(_ context.Context, in api.ListInput) (api.Listing, error) {
	if in.Seq != 0 && in.SHA == "" {
		return api.Listing{}, api.Refuse(api.BadInput, "seq counts the runs of one commit, so give sha too")
	}
	if in.Checkout != "" {
		if err := checkPath(in.Checkout); err != nil {
			return api.Listing{}, err
		}
		in.Checkout = checkoutRoot(in.Checkout)
	}
	if err := s.registry.Index(); err != nil {
		return api.Listing{}, err
	}
	return s.registry.List(in)
}

func (s *Service) followRow(ctx context.Context, id string, send func(api.Row, bool) error) error {
	var last *api.Row
	for first := true; ; first = false {
		row, changed := s.registry.Find(id)
		var err error
		if row != nil && row != last {
			err = send(*row, true)
		} else if row == nil && (first || last != nil) {
			err = send(api.Row{}, false)
		}
		if last = row; err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *Service) followNodes(ctx context.Context, in api.NodesInput, send func(api.NodesFrame) error) error {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return err
	}
	for seen := int64(-1); ; {
		var frame api.NodesFrame
		changed := target.View(func(state *history.State) {
			if seen < 0 {
				frame = state.Snapshot()
			} else {
				frame = state.Delta(seen)
			}
			seen = state.Seq
		})
		if err := send(frame); err != nil || (frame.Done && !target.Manifest.Options.Linger) {
			return err
		}
		select {
		case <-changed:
		case <-target.Unowned():
			select {
			case <-changed:
			default:
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

package service

import (
	"context"
	"errors"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

func (s *Service) report(ctx context.Context, in api.ReportInput) (api.Reported, error) {
	act := func(r *receipts.Receipt) (api.Reported, error) {
		out, err := s.reportOnce(ctx, in)
		if err != nil {
			return out, err
		}
		// Posting a status twice does no harm, so the receipt can follow it.
		return out, r.Begin(receipts.Plan{Target: in.RunID})
	}
	out, replayed, err := receipts.Do(ctx, s.Receipts, in.RequestID, "run_report", in, act)
	out.RunID, out.Replayed = in.RunID, replayed
	return out, err
}

func (s *Service) reportOnce(ctx context.Context, in api.ReportInput) (out api.Reported, err error) {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return out, err
	}
	live := false
	target.View(func(state *history.State) { live, out.ReportingDebt = !state.Final(), state.Debt })
	if live || len(out.ReportingDebt) == 0 {
		return out, nil // a live run goes on posting by itself
	}
	env := s.Environment(ctx, target.Manifest.RepoRoot)
	if in.AfterPush {
		return out, s.expectPush(env, target)
	}
	return s.deliver(ctx, env, target)
}

// deliver takes the posting over from the coordinator, whose credential may be the trouble.
func (s *Service) deliver(ctx context.Context, env environ.Env, target *registry.Run) (out api.Reported, err error) {
	id := target.Manifest.ID
	if target.Coordinator != nil {
		_, _ = run.Leave.Call(ctx, target.Coordinator, struct{}{}) // it may have left already
		if err := awaitExit(ctx, target); err != nil {
			return out, err
		}
	}
	lock, err := filelock.Wait(ctx, s.Catalog.LockPath(id))
	if err != nil {
		return out, err
	}
	defer lock.Release()
	reader, err := s.Catalog.Read(id)
	if err != nil || len(reader.Debt) == 0 {
		return out, err
	}
	journal, err := reader.Write(lock)
	if err != nil {
		return out, err
	}
	out, err = s.Launcher.Report(ctx, env, reader.State)
	if err == nil {
		journal.Add(run.Event{Debt: &run.Debt{Owed: out.ReportingDebt}})
	}
	err = errors.Join(err, journal.Close())
	s.Catalog.Announce(id)
	s.registry.Refresh(id)
	return out, err
}

func (s *Service) protect(ctx context.Context, in api.ProtectInput) (api.Protected, error) {
	if err := checkFolder(in.Checkout); err != nil {
		return api.Protected{}, err
	}
	return s.Launcher.Protect(ctx, s.Environment(ctx, in.Checkout), in)
}

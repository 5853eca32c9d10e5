package service

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

func (s *Service) retry(ctx context.Context, in api.RetryInput) (api.Retried, error) {
	act := func(r *receipts.Receipt) (api.Retried, error) {
		out, err := s.retryOnce(context.WithoutCancel(ctx), in, r)
		return out, withdrawIfRefused(r, err)
	}
	out, replayed, err := receipts.Do(ctx, s.Receipts, in.RequestID, "run_retry", in, act)
	if err != nil {
		return out, err
	}
	out.RequestID, out.Replayed = in.RequestID, replayed
	if effective, err := s.registry.Open(out.EffectiveRun); err == nil {
		out.CheckoutChanged = s.changed(ctx, effective.Manifest)
	}
	return out, nil
}

// retryOnce offers the retry to the coordinator, which alone knows whether the
// run has settled. Only when it never can take it is the run relaunched.
func (s *Service) retryOnce(ctx context.Context, in api.RetryInput, r *receipts.Receipt) (out api.Retried, err error) {
	if r.Plan != nil && r.Plan.Launch != nil {
		lock, err := s.Catalog.LockPipeline(ctx, r.Plan.Launch)
		if err != nil {
			return out, err
		}
		defer lock.Close()
		return s.relaunch(ctx, r, r.Plan.Launch, lock)
	}
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return out, err
	}
	if r.Plan == nil && target.Coordinator != nil {
		if err := r.Begin(receipts.Plan{Target: in.RunID}); err != nil {
			return out, err
		}
	}
	e, err := mutate(ctx, target, run.RetryLive, in, in.RequestID)
	if err != nil {
		return out, err
	}
	if e.Retry != nil {
		return retriedLive(target.Manifest, e), nil
	}
	// The pipeline is locked from before the plan, so that each retry finds the one before it.
	lock, err := s.Catalog.LockPipeline(ctx, target.Manifest)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	m, err := s.planRelaunch(target, in)
	if err != nil {
		return out, err
	}
	if err := s.Launcher.Pin(ctx, s.Environment(ctx, m.RepoRoot), m); err != nil {
		return out, err
	}
	if err := s.begin(ctx, r, m); err != nil {
		return out, err
	}
	return s.relaunch(ctx, r, m, lock)
}

func (s *Service) planRelaunch(parent *registry.Run, in api.RetryInput) (*run.Manifest, error) {
	row := parent.Row()
	switch {
	case row.Damage != "":
		return nil, notReplayable(row, "is damaged: "+row.Damage)
	case row.Mode == api.Imported:
		return nil, notReplayable(row, "was imported, and its content was not recorded")
	case row.Mode == api.InPlace:
		return nil, notReplayable(row, "ran in the checkout itself, so its content was not recorded")
	}
	var results run.Results
	parent.View(func(state *history.State) { results = state.Results() })
	wanted, err := retry.WantedOfEnded(row, results, in)
	if err != nil {
		return nil, err
	}
	results, err = s.withLaterRetries(row, results)
	if err != nil {
		return nil, err
	}
	m := retry.Relaunch(parent.Manifest, results, wanted)
	m.ID, m.Options.Check, m.EnvDigest = run.NewID(), false, "" // no check joins or replaces a retry
	return m, nil
}

// withLaterRetries lays the results of the runs after parent in its chain over its own: two
// retries of one parent are a chain too. They take turns, since a run's combined verdict
// would never learn how one that overlapped it had ended.
func (s *Service) withLaterRetries(parent api.Row, results run.Results) (run.Results, error) {
	if err := s.registry.Index(); err != nil {
		return results, err
	}
	chain, err := s.registry.List(api.ListInput{Checkout: parent.RepoRoot, Related: parent.RunID, Limit: 1000}, nil)
	if err != nil {
		return results, err
	}
	at := slices.IndexFunc(chain.Rows, func(r api.Row) bool { return r.RunID == parent.RunID })
	newer := chain.Rows[:max(0, at)]
	for _, row := range slices.Backward(newer) {
		later, err := s.registry.Open(row.RunID)
		if err != nil || later.Row().Damage != "" {
			// It may hold a failure that the combined verdict must not forget.
			return results, notReplayable(parent, "was retried in run "+row.RunID+", whose results cannot be read")
		}
		later.CatchUp()
		if later.Row().State.Live() {
			return results, api.Refuse(api.NotReplayable,
				"run %s is already being retried, in run %s; wait for that to settle or cancel it, then ask again",
				parent.RunID, row.RunID).Suggest("odu", "wait", "--settle", "--run", row.RunID)
		}
		later.View(func(state *history.State) { results = results.Then(state.Own()) })
	}
	return results, nil
}

func notReplayable(row api.Row, why string) error {
	return api.Refuse(api.NotReplayable, "run %s %s; start a new run instead", row.RunID, why).
		Suggest("odu", "run", "-C", cmp.Or(filepath.Join(row.RepoRoot, row.Folder), "."), "--no-strict")
}

func (s *Service) relaunch(
	ctx context.Context, r *receipts.Receipt, m *run.Manifest, lock *history.PipelineLock,
) (api.Retried, error) {
	if s.Catalog.Has(m.ID) {
		return relaunched(m), s.launched(r, m.ID)
	}
	// A relaunch never reads the checkout, so it need not wait for a run that does.
	if _, err := lock.Occupy(m); err != nil {
		return api.Retried{}, err
	}
	return relaunched(m), s.launch(ctx, s.Environment(ctx, m.RepoRoot), r, m, lock)
}

func retriedLive(m *run.Manifest, e run.Event) api.Retried {
	return api.Retried{
		Mode: api.RetryLive, EffectiveRun: m.ID, Roots: e.Retry.Roots, ResetDependants: e.Retry.Dependants,
		Attempts: e.Retry.Attempts, Scope: m.Scope, SHA: m.SHA, Cursor: run.Cursor(m.ID, e.Seq),
	}
}

func relaunched(m *run.Manifest) api.Retried {
	l := m.Lineage
	out := api.Retried{Mode: api.RetryRelaunched, EffectiveRun: m.ID, ParentRun: &l.Parent, Roots: l.Roots,
		ResetDependants: l.Dependants, Scope: m.Scope, SHA: m.SHA, Cursor: run.Cursor(m.ID, 0)}
	for _, node := range slices.Concat(l.Roots, l.Dependants) {
		out.Attempts = append(out.Attempts, api.NodeAttempt{Node: node, Attempt: 1})
	}
	return out
}

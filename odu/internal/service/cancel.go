package service

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

func (s *Service) cancel(ctx context.Context, in api.CancelInput) (api.Cancellation, error) {
	scope := in.Scope
	wantsNode, wantsPlatform := scope.Kind == api.CancelNode, scope.Kind == api.CancelLane
	if wantsNode != (scope.Node != "") || wantsPlatform != (scope.Platform != "") {
		return api.Cancellation{}, api.Refuse(api.BadInput,
			`scope must be {"kind":"run"}, {"kind":"node","node":ID} or {"kind":"lane","platform":PLATFORM}`)
	}
	act := func(r *receipts.Receipt) (api.Cancellation, error) {
		out, err := s.cancelOnce(context.WithoutCancel(ctx), in, r)
		return out, withdrawIfRefused(r, err)
	}
	out, replayed, err := receipts.Do(ctx, s.Receipts, in.RequestID, "run_cancel", in, act)
	out.RequestID, out.Replayed = in.RequestID, replayed
	return out, err
}

func (s *Service) cancelOnce(
	ctx context.Context, in api.CancelInput, r *receipts.Receipt,
) (out api.Cancellation, err error) {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return out, err
	}
	if r.Plan == nil {
		if err := checkAttempt(target, in); err != nil {
			return out, err
		}
		// A full disk must not keep a run from being stopped, and its journal is a receipt too.
		if err := r.Begin(receipts.Plan{Target: in.RunID}); err != nil && target.Coordinator == nil {
			return out, err
		}
	}
	in.ExpectAttempt = nil // it has been checked, and is nothing to the coordinator
	e, err := mutate(ctx, target, run.CancelLive, in, in.RequestID)
	if err != nil {
		return out, err
	}
	if e.Cancel != nil {
		return cancellation(target.Manifest, e.Cancel), nil
	}
	// A misspelt name is refused whether or not the run has ended.
	target.View(func(state *history.State) { _, err = retry.Cancels(state.Results(), in.Scope) })
	nothing := &run.Cancel{Effective: api.Nothing, Detail: "the run had already ended"}
	return cancellation(target.Manifest, nothing), err
}

func checkAttempt(target *registry.Run, in api.CancelInput) (err error) {
	if in.ExpectAttempt != nil {
		target.CatchUp()
		target.View(func(state *history.State) {
			err = retry.CheckAttempt(state.Results(), in.RunID, in.ExpectAttempt)
		})
	}
	return err
}

func cancellation(m *run.Manifest, c *run.Cancel) api.Cancellation {
	return api.Cancellation{RunID: m.ID, Effective: c.Effective, Detail: c.Detail}
}

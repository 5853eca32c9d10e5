package service

import (
	"context"
	"errors"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/crashpoint"
	"github.com/odu-ci/odu/surface"
)

// exitPatience is how long a coordinator that dropped its link gets to exit, before it counts as silent.
const exitPatience = 10 * time.Second

// mutate hands a request to a run's coordinator, and gives the journal's event for it.
// The event is empty only if the run ended without the request and can never take it.
func mutate[In any](
	ctx context.Context, target *registry.Run, verb *surface.Procedure[In, run.Ack], in In, requestID string,
) (run.Event, error) {
	if target.Coordinator != nil {
		ack, err := verb.Call(ctx, target.Coordinator, in)
		crashpoint.At("service.dispatched")
		if refusal, ok := errors.AsType[*api.Refusal](err); ok {
			return run.Event{}, refusal
		}
		if err == nil {
			target.Advance(ack.Seq)
		} else if err := awaitExit(ctx, target); err != nil {
			return run.Event{}, err
		}
	}
	e, taken := journalled(target, requestID)
	if !taken && target.Row().State.Live() {
		return e, silent(target.Manifest.ID)
	}
	return e, nil
}

func awaitExit(ctx context.Context, target *registry.Run) error {
	select {
	case <-target.Unowned():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(exitPatience):
		return silent(target.Manifest.ID)
	}
}

func silent(id string) error {
	return api.Refuse(api.RequestUnresolved, "the coordinator of run %s is alive but does not answer, "+
		"and may yet carry this out; repeat the request with the same requestId", id)
}

func journalled(target *registry.Run, requestID string) (e run.Event, ok bool) {
	target.View(func(s *history.State) { e, ok = s.Request(requestID) })
	return e, ok
}

// withdrawIfRefused forgets a request that was refused outright. One whose fate is unknown stays pending.
func withdrawIfRefused(r *receipts.Receipt, err error) error {
	refusal, ok := errors.AsType[*api.Refusal](err)
	if ok && refusal.Code != api.RequestUnresolved && r.Refusal == nil {
		_ = r.Withdraw() // if it stays, a repeat is refused again
	}
	return err
}

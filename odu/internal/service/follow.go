package service

import (
	"context"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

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
		if err != nil {
			return err
		}
		last = row
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// narrow keeps the nodes that a selector names. One that names none yet may do so in a later frame.
func narrow(frame *api.NodesFrame, results run.Results, selector string) {
	ids, _ := retry.Match(results, selector)
	unnamed := func(n api.Node) bool { return !slices.Contains(ids, n.ID) }
	frame.Nodes = slices.DeleteFunc(frame.Nodes, unnamed)
	frame.Inherited = slices.DeleteFunc(slices.Clone(frame.Inherited), unnamed)
}

func (s *Service) followNodes(ctx context.Context, in api.NodesInput, send func(api.NodesFrame) error) error {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return err
	}
	seen := int64(-1)
	for {
		var frame api.NodesFrame
		changed := target.View(func(state *history.State) {
			if seen < 0 {
				frame = state.Snapshot()
			} else {
				frame = state.Delta(seen)
			}
			seen = state.Seq
			if in.Selector != "" {
				narrow(&frame, state.Results(), in.Selector)
			}
		})
		frame.Inherited = slices.Clone(frame.Inherited) // it is the manifest's
		s.addHistory(ctx, target, slices.Concat(ownFailures(frame.Nodes), ownFailures(frame.Inherited)))
		if err := send(frame); err != nil {
			return err
		}
		if frame.Done && !target.Manifest.Options.Linger {
			return nil
		}
		select {
		case <-changed:
		case <-target.Unowned():
			// The stream ends once its reader has the last change.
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

package service

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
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
		})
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

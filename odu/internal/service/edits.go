package service

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
)

func (s *Service) sendEdits(ctx context.Context, in api.EditsOf, send func([]byte) error) error {
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return err
	}
	m := target.Manifest
	if m.Mode != api.WorkingTree {
		return nil
	}
	return s.Launcher.Edits(ctx, s.Environment(ctx, m.RepoRoot), m, sender(send))
}

// sender makes a stream's send function a writer.
type sender func([]byte) error

func (send sender) Write(p []byte) (int, error) { return len(p), send(p) }

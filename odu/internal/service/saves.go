package service

import (
	"context"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// namedSaves is how many paths of a burst are sent.
const namedSaves = 5

func (s *Service) followSaves(ctx context.Context, in api.SavesInput, send func(api.Saved) error) error {
	if err := checkFolder(in.Checkout); err != nil {
		return err
	}
	env := s.Environment(ctx, in.Checkout)
	return s.Launcher.Watch(ctx, env, in.Checkout, func(paths []string) error {
		saved := api.Saved{PathsTotal: len(paths)}
		for _, path := range paths[:min(len(paths), namedSaves)] {
			saved.Paths = append(saved.Paths, strings.ToValidUTF8(path, "?"))
		}
		return send(saved)
	})
}

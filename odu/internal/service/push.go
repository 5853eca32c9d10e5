package service

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/locate"
)

// GitHub refuses the statuses of a commit that is still being pushed. Each run that waits for that has an empty file
// in Config.Pushes, so that the next service carries on.

// pushPatience is how long a push may take, other pipelines' pre-push runs included.
const pushPatience = 30 * time.Minute

// expectPush posts a run's statuses, in the background, once GitHub has its commit.
func (s *Service) expectPush(env environ.Env, target *registry.Run) error {
	if err := os.MkdirAll(s.Pushes, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.Pushes, target.Manifest.ID), nil, 0o600); err != nil {
		return err
	}
	go s.deliverAfterPush(target, func() (api.Reported, error) {
		out, err := s.deliver(s.ctx, env, target)
		return out, backoff.Permanent(err)
	})
	return nil
}

// resumePushes carries on for an earlier service. The pusher's environment went with that, and this one's own may
// lead to no token, so it also tries that of the latest caller in the checkout.
func (s *Service) resumePushes() {
	files, _ := os.ReadDir(s.Pushes) // there may never have been a push
	for _, file := range files {
		target, err := s.registry.Open(file.Name())
		if err != nil {
			_ = os.Remove(filepath.Join(s.Pushes, file.Name())) // the run has expired
			continue
		}
		var env atomic.Value
		env.Store(s.ownEnv.Recall())
		s.borrowers.Store(target, &env)
		go func() {
			defer s.borrowers.Delete(target)
			s.deliverAfterPush(target, func() (api.Reported, error) {
				return s.deliver(s.ctx, env.Load().(environ.Env), target)
			})
		}()
	}
}

// lendToPushes gives a caller's environment to the resumed pushes of its checkout.
func (s *Service) lendToPushes(checkout string, env environ.Env) {
	for target, borrowed := range s.borrowers.Range {
		if target.(*registry.Run).Manifest.RepoRoot == locate.CheckoutRoot(checkout) {
			borrowed.(*atomic.Value).Store(env)
		}
	}
}

// deliverAfterPush tries, with growing pauses, until GitHub has the commit and takes its statuses.
func (s *Service) deliverAfterPush(target *registry.Run, deliver func() (api.Reported, error)) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 30 * time.Second
	_, err := backoff.Retry(s.ctx, func() (api.Reported, error) {
		out, err := deliver()
		if err == nil && len(out.ReportingDebt) > 0 {
			err = errors.New(out.ReportingDebt[0].LastError)
		}
		return out, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(pushPatience))
	if s.ctx.Err() != nil {
		return
	}
	if err != nil {
		slog.Warn("statuses are still owed after a push", "run", target.Manifest.ID, "error", err)
	}
	_ = os.Remove(filepath.Join(s.Pushes, target.Manifest.ID)) // if it stays, the next service finds nothing owed
}

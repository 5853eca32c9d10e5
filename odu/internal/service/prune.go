package service

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/runfiles"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

const (
	day = 24 * time.Hour
	// keepRuns is how long a finished run is kept, and keepMarkers how long its
	// receipt and its expired marker are.
	keepRuns    = 30 * day
	keepMarkers = 90 * day
	// keepWorkspaces is how long a workspace may stand idle.
	keepWorkspaces = 7 * day
	// tidyEvery spaces out the part of pruning that costs something when there is nothing to remove.
	tidyEvery = 6 * time.Hour
)

func (s *Service) askToPrune() {
	select {
	case s.prunes <- struct{}{}:
	default:
	}
}

func (s *Service) pruneWhenAsked(ctx context.Context) {
	var tidied time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.prunes:
		}
		_, err := s.expire(keepRuns, false)
		if time.Since(tidied) > tidyEvery {
			tidied = time.Now()
			err = errors.Join(err, s.tidy(ctx, keepRuns))
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot prune the catalog", "error", err)
		}
	}
}

func (s *Service) prune(ctx context.Context, in api.PruneInput) (api.PruneResult, error) {
	keep := keepRuns
	if in.Days != nil {
		keep = time.Duration(*in.Days) * day
	}
	if err := s.registry.Index(); err != nil {
		return api.PruneResult{}, err
	}
	out, err := s.expire(keep, in.DryRun)
	if !in.DryRun {
		err = errors.Join(err, s.tidy(ctx, keep))
	}
	return out, err
}

// expire removes the runs that finished longer ago than keep.
func (s *Service) expire(keep time.Duration, dryRun bool) (api.PruneResult, error) {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	cutoff := time.Now().Add(-keep).UnixMilli()
	retained, _ := s.registry.Rows()
	out := api.PruneResult{DryRun: dryRun}
	var errs []error
	for _, row := range retained {
		if row.CreatedAt > cutoff {
			break
		}
		if row.FinishedAt == nil || *row.FinishedAt > cutoff {
			continue
		}
		target, err := s.registry.Open(row.RunID)
		if err != nil {
			continue // a newer format is not ours to remove
		}
		if !dryRun {
			err = s.expireRun(*row, target)
		}
		if err == nil {
			out.Expired = append(out.Expired, row.RunID)
		} else if !errors.Is(err, filelock.ErrHeld) {
			errs = append(errs, err)
		}
	}
	out.Kept = len(retained) - len(out.Expired)
	return out, errors.Join(errs...)
}

func (s *Service) expireRun(row api.Row, target *registry.Run) error {
	// A coordinator exits just after its run settles.
	select {
	case <-target.Unowned():
	case <-time.After(time.Second):
		return filelock.ErrHeld
	}
	defer s.registry.Refresh(row.RunID)
	// A checkout that cannot be tidied must not keep the run, or a full disk would stay full.
	if err := s.Copies.Remove(s.Env, row.RunID); err != nil {
		slog.Warn("cannot remove a run's copies from its checkout", "run", row.RunID, "error", err)
	}
	return s.Catalog.Expire(row)
}

// tidy removes old markers and receipts, and what only expired runs needed.
func (s *Service) tidy(ctx context.Context, keep time.Duration) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	cutoff := time.Now().Add(-max(keep, keepMarkers))
	errs := []error{s.Receipts.Prune(cutoff), s.Catalog.Sweep(cutoff), runfiles.Sweep(s.Catalog.Root())}
	_, expired := s.registry.Rows()
	for _, row := range expired {
		if *row.FinishedAt < cutoff.UnixMilli() {
			errs = append(errs, s.Catalog.Forget(row.RunID))
			s.registry.Refresh(row.RunID)
		}
	}
	launching := s.Receipts.Launching()
	retained := func(id string) bool {
		if row, _ := s.registry.Find(id); row != nil {
			return row.State != api.StateExpired
		}
		// Content is stored a moment before the receipt that names it.
		return launching[id] || time.Since(time.UnixMilli(run.CreatedAt(id))) < time.Hour
	}
	errs = append(errs, s.Launcher.Prune(ctx, s.Env, retained, min(keep, keepWorkspaces)))
	if s.OnPrune != nil {
		errs = append(errs, s.OnPrune(time.Now().Add(-keep)))
	}
	return errors.Join(errs...)
}

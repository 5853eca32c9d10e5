package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/internal/repo/disk"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// Prune frees what only runs that are no longer retained need, and workspaces
// that have been idle for idleFor. It leaves alone what is in use.
func (s Store) Prune(
	ctx context.Context, env environ.Env, retained func(runID string) bool, idleFor time.Duration,
) error {
	// A run's content is pinned just before the run exists.
	keep := mirror.Retention{Retained: retained, PinsFor: min(idleFor, 10*time.Minute), CollectEvery: idleFor}
	return errors.Join(s.Collect(ctx, env, keep), s.pruneWorkspaces(idleFor))
}

// PruneHost is Prune for a machine that runs lanes for others, and so cannot
// tell which runs are retained: it frees what has not been used for idleFor.
func (s Store) PruneHost(ctx context.Context, env environ.Env, idleFor time.Duration) error {
	keep := mirror.Retention{Retained: func(string) bool { return false }, PinsFor: idleFor, CollectEvery: idleFor}
	return errors.Join(s.Collect(ctx, env, keep), s.pruneWorkspaces(idleFor))
}

func (s Store) pruneWorkspaces(idleFor time.Duration) error {
	var errs []error
	for _, base := range mirror.FoldersIn(s.Workspaces) {
		for _, home := range disk.Children(base) {
			errs = append(errs, pruneWorkspace(home, idleFor))
		}
		_ = os.Remove(base) // only if it is empty
	}
	return errors.Join(errs...)
}

func pruneWorkspace(home string, idleFor time.Duration) error {
	used := func() bool { return disk.WrittenWithin(filepath.Join(home, "owner"), idleFor) }
	// Even a moment's lock could send a starting lane to a cold workspace.
	if used() && !disk.Exists(filepath.Join(home, "copied")) {
		return nil
	}
	lock, err := filelock.Try(filepath.Join(home, "lock"))
	if err != nil {
		return nil // it is in use, or gone
	}
	defer lock.Release()
	if used() {
		return Scrub(home)
	}
	return disk.RemoveLocked(home, "stamps")
}

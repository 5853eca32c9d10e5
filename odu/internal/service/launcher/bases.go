package launcher

import (
	"context"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/service/past"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Bases lists a run's base and the commits before it, or nothing if git cannot tell.
func (l *Launcher) Bases(ctx context.Context, env environ.Env, m *run.Manifest) []string {
	store, content := l.content(m)
	bases, _ := store.Bases(ctx, env, m.RepoRoot, content, m.Dirty)
	return bases
}

// ChangedSince lists the files in which a run's content differs from a commit, or nothing if git cannot tell.
func (l *Launcher) ChangedSince(ctx context.Context, env environ.Env, m *run.Manifest, commit string) []past.Change {
	store, content := l.content(m)
	files, _ := store.ChangedSince(ctx, env, m.RepoRoot, content, commit)
	changes := make([]past.Change, len(files))
	for i, file := range files {
		changes[i] = past.Change(file)
	}
	return changes
}

func (l *Launcher) content(m *run.Manifest) (mirror.Store, mirror.Content) {
	plan, _ := coordinator.PlanOf(m) // an imported run records only its commit
	plan.Content.SHA = m.SHA
	return mirror.Store{Mirrors: l.Folders.Mirrors()}, plan.Content
}

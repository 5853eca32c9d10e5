package launcher

import (
	"context"
	"os"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/repo/patch"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Apply merges the patches of m's recipes into its checkout, and names the files that it changed.
func (l *Launcher) Apply(ctx context.Context, env environ.Env, m *run.Manifest, patches []string) ([]string, error) {
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		return nil, err
	}
	// In the run's folder, what a crash leaves goes with the run.
	scratch, err := os.MkdirTemp(l.Catalog.Dir(m.ID), "tmp-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	objects := coordinator.Store(l.Folders).Objects(plan.Content)
	return patch.Apply(ctx, env, patch.Request{Root: m.RepoRoot, Patches: patches, Objects: objects, Scratch: scratch})
}

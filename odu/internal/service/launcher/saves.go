package launcher

import (
	"context"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/saves"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Watch is [saves.Watch] for the checkout that holds dir.
func (*Launcher) Watch(ctx context.Context, env environ.Env, dir string, changed func(paths []string) error) error {
	// What is no checkout, such as a home folder, is refused before all of it is walked.
	c, err := checkout.Inspect(ctx, env, dir)
	if err != nil {
		return err
	}
	return saves.Watch(ctx, env, c.Root, changed)
}

// StampCopies is [workspace.StampCopies] for a run.
func (*Launcher) StampCopies(m *run.Manifest) string {
	return workspace.StampCopies(m.RepoRoot, m.Folder, m.Copy)
}

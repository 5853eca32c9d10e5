package launcher

import (
	"context"
	"errors"
	"io"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// Edits writes the uncommitted edits of m's snapshot as a patch, masked like a log.
func (l *Launcher) Edits(ctx context.Context, env environ.Env, m *run.Manifest, w io.Writer) error {
	plan, err := coordinator.PlanOf(m)
	if err != nil {
		return err
	}
	masked := mask.NewWriter(w, mask.Secrets(env, nil))
	err = coordinator.Store(l.Folders).Edits(ctx, env, plan.Content, masked)
	return errors.Join(err, masked.Close())
}

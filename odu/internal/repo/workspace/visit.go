package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Visit checks out c's commit in a workspace for as long as look runs, so that
// its justfile can be read whatever the working tree holds. look gets the top
// of that tree, and the folder in it that stands for c.Dir: the nearest one
// that the commit has.
func (s Store) Visit(
	ctx context.Context, env environ.Env, c checkout.Checkout, look func(top, dir string) error,
) error {
	content, err := s.Capture(ctx, env, c, "visit-"+c.SHA, false)
	if err != nil {
		return err
	}
	// It is not one of the lanes' workspaces, whose outputs a later run may reuse.
	w, err := s.takeIn(filepath.Join(s.Workspaces, "visits-"+content.Mirror), env, content, c.Root)
	if err != nil {
		return err
	}
	return errors.Join(w.visit(ctx, c.Dir, look), w.Release())
}

func (w *Workspace) visit(ctx context.Context, dir string, look func(top, dir string) error) error {
	if err := w.Prepare(ctx); err != nil {
		return err
	}
	top, err := filepath.EvalSymlinks(w.Dir)
	if err != nil {
		return err
	}
	for dir = filepath.Clean(dir); dir != "."; dir = filepath.Dir(dir) {
		info, err := os.Stat(filepath.Join(top, dir))
		if err == nil && info.IsDir() {
			break
		}
	}
	return look(top, filepath.Join(top, dir))
}

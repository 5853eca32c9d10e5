package mirror

import (
	"context"
	"io"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Edits writes how the content differs from the commit that it was taken on, as a patch for people to read.
// Of a submodule it says only that it has changed.
func (s Store) Edits(ctx context.Context, env environ.Env, c Content, w io.Writer) error {
	return s.open(env, c).git().WithConfig("core.quotePath=false").
		Stream(ctx, nil, w, "diff-tree", "-r", "--patch", "--find-renames", c.SHA, c.ContentSHA)
}

package launcher

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// HeadMoved reports whether the checkout's HEAD has become a commit with other content
// than m tests. Committing the very edits that m tests, or rewording a commit, is no move.
// A HEAD that cannot be compared counts as moved.
func (l *Launcher) HeadMoved(ctx context.Context, env environ.Env, m *run.Manifest) bool {
	revParse := func(repository, rev string) string {
		git := env.WithoutGit().Command(ctx, "git", repository, "--no-replace-objects", "rev-parse", "--verify", rev)
		git.Dir = m.RepoRoot
		out, _ := git.Output() // it prints nothing if it fails
		return strings.TrimSpace(string(out))
	}
	const checkout = "--no-pager"
	head := revParse(checkout, "HEAD")
	if head == m.SHA {
		return false
	}
	tree := revParse(checkout, head+"^{tree}")
	if tree == "" {
		return true
	}
	if tree == revParse(checkout, m.SHA+"^{tree}") {
		return false
	}
	plan, err := coordinator.PlanOf(m)
	if err != nil || m.ContentSHA == "" {
		return true
	}
	mirror := "--git-dir=" + filepath.Join(l.Folders.Mirrors(), plan.Content.Mirror)
	return tree != revParse(mirror, m.ContentSHA+"^{tree}")
}

package launcher

import (
	"context"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// HeadMoved reports whether the checkout's HEAD has become a commit with other content
// than m tests. Committing the very edits that m tests, or rewording a commit, is no move.
// A HEAD that cannot be compared counts as moved.
func (l *Launcher) HeadMoved(ctx context.Context, env environ.Env, m *run.Manifest) bool {
	checkout := git.ForUser(env, m.RepoRoot)
	head, err := checkout.Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return true
	}
	if head == m.SHA {
		return false
	}
	tree := treeOf(ctx, checkout, head)
	if tree == "" {
		return true
	}
	if tree == treeOf(ctx, checkout, m.SHA) {
		return false
	}
	plan, err := coordinator.PlanOf(m)
	if err != nil || m.ContentSHA == "" {
		return true
	}
	return tree != treeOf(ctx, coordinator.Store(l.Folders).Git(env, plan.Content), m.ContentSHA)
}

// treeOf names a commit's content, or is "" if git cannot.
func treeOf(ctx context.Context, repository git.Git, commit string) string {
	tree, _ := repository.Line(ctx, "rev-parse", "--verify", commit+"^{tree}")
	return tree
}

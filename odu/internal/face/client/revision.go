package client

import (
	"context"
	"regexp"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// ofRevision finds the newest run, of the pipeline at dir, of what git takes rev for. For a
// branch it prefers a run made on it, and falls back on those of its earlier commits.
func ofRevision(ctx context.Context, c *surface.Client, dir, rev string) (row api.Row, found bool, err error) {
	commit := commitOf(ctx, dir, rev)
	onBranch := "branch:" + strings.TrimPrefix(rev, "refs/heads/")
	var tries []api.ListInput
	if commit != "" {
		tries = append(tries, api.ListInput{SHA: commit, Query: onBranch}, api.ListInput{SHA: commit})
	}
	for _, in := range append(tries, api.ListInput{Query: onBranch}) {
		in.Checkout, in.OnePipeline, in.Limit = dir, true, 1
		list, err := Call(ctx, c, api.RunList, in)
		if err != nil {
			return row, false, err
		}
		if len(list.Rows) > 0 {
			return list.Rows[0], true, nil
		}
	}
	return row, false, nil
}

// commitOf is the commit that rev names in dir, or "". Digits that git does not know may be of one that is gone.
func commitOf(ctx context.Context, dir, rev string) string {
	git := environ.Current().WithoutGit().
		Command(ctx, "git", "-C", dir, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	out, err := git.Output()
	if err == nil {
		rev = strings.TrimSpace(string(out))
	}
	if !regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`).MatchString(rev) {
		return ""
	}
	return rev
}

package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/git"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// WhyAbsent says why a path from the top of checkout, which exists there, is in
// no workspace, and what to do about it. It gives "" if it knows no reason.
func WhyAbsent(ctx context.Context, env environ.Env, checkout, file string, strict bool) string {
	if !filepath.IsLocal(file) {
		return fmt.Sprintf("%s exists beside your checkout, but a workspace holds only the repository. "+
			"Make it a submodule or a dependency, or run in the checkout with --no-snapshot.", file)
	}
	g := git.ForUser(env, checkout)
	tracked, err := g.Run(ctx, "", "--literal-pathspecs", "ls-files", "--", file)
	if err != nil || tracked != "" {
		return ""
	}
	absent := file + " is in your checkout, but not in the workspace, because "
	// git answers with the rule's file, line and pattern, or fails if there is no rule.
	answer, _ := g.Run(ctx, file+"\x00", "check-ignore", "--verbose", "-z", "--stdin")
	rule := strings.Split(answer, "\x00")
	if len(rule) > 2 && !strings.HasPrefix(rule[2], "!") {
		return fmt.Sprintf("%s%s:%s ignores it (%s). Have a recipe make it, "+
			"or name it in odu:copy for checks. "+
			"If it belongs in the repository, `git add -f` it.", absent, rule[0], rule[1], rule[2])
	}
	if entries, err := os.ReadDir(filepath.Join(checkout, file)); err == nil && len(entries) == 0 {
		return absent + "git keeps no empty folder. Have a recipe make it."
	}
	if strict {
		return absent + "it is not committed. Commit it, or test your edits with `odu check`."
	}
	return ""
}

// Files lists the files of a checkout that git does not ignore.
func Files(ctx context.Context, env environ.Env, checkout string) ([]string, error) {
	g := git.ForUser(env, checkout)
	tracked, err := g.Run(ctx, "", "ls-files", "-z", "--recurse-submodules")
	if err != nil {
		return nil, err
	}
	untracked, err := g.Run(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	return git.Records(tracked + untracked), err
}

package github

import (
	"context"
	"regexp"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

// Protect makes a branch of origin require the statuses that a full run of the
// checkout's pipeline posts. hostPlatforms gives the hosts file's platforms, and
// is called only if neither the input nor the justfile names any. Its errors are refusals.
func Protect(ctx context.Context, env environ.Env, in api.ProtectInput, origin string, hostPlatforms func() ([]string, error)) (api.Protected, error) {
	repo, onGitHub := ParseOrigin(env, ResolveOrigin(ctx, env, origin))
	if !onGitHub && !in.DryRun {
		return api.Protected{}, api.Refuse(api.CheckoutRefused,
			"the remote named origin (%q) is not on GitHub. For GitHub Enterprise, set ODU_GITHUB_API", origin)
	}
	loaded, err := justfile.Just{Dir: in.Checkout, Env: env}.Load(ctx, in.Root)
	if err != nil {
		return api.Protected{}, err
	}
	if len(in.Platforms) == 0 {
		in.Platforms = loaded.Graph.Platforms
	}
	if len(in.Platforms) == 0 {
		if in.Platforms, err = hostPlatforms(); err != nil {
			return api.Protected{}, err
		}
	}
	if len(in.Platforms) == 0 {
		return api.Protected{}, api.Refuse(api.NoVenue, "no platform to require: name one with --platform")
	}
	var out api.Protected
	in.Platforms = slices.Compact(slices.Sorted(slices.Values(in.Platforms)))
	for _, platform := range in.Platforms {
		// A misspelt platform would be required and never posted, which blocks every merge.
		if !regexp.MustCompile(`^(x86_64|aarch64)-(linux|darwin)$`).MatchString(platform) {
			return api.Protected{}, api.Refuse(api.BadInput,
				"%q is not a platform that Odu runs on: use x86_64-linux, aarch64-linux, x86_64-darwin or aarch64-darwin", platform)
		}
		if err := loaded.SameOn(platform); err != nil {
			return api.Protected{}, err
		}
		for _, task := range loaded.Graph.Tasks {
			out.Contexts = append(out.Contexts, task.ID+"@"+platform)
		}
	}
	if !in.DryRun {
		if out, err = require(ctx, env, repo, in, out.Contexts); err != nil {
			return api.Protected{}, err
		}
	}
	if !loaded.Graph.Tagged {
		out.Note = `this pipeline is not tagged [metadata("ci")], so its runs post these statuses only with --post`
	}
	return out, nil
}

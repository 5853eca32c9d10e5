package github

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/justfile"
)

var knownPlatforms = []string{"x86_64-linux", "aarch64-linux", "x86_64-darwin", "aarch64-darwin"}

// Protect makes a branch require the statuses that a full run of the checkout's pipeline posts.
// hostPlatforms gives the hosts file's platforms, and is called only if neither the input nor the
// justfile names any. Its errors are refusals.
func Protect(
	ctx context.Context, env environ.Env, in api.ProtectInput, c checkout.Checkout,
	hostPlatforms func() ([]string, error),
) (api.Protected, error) {
	base := Base(ctx, env, c)
	repo, onGitHub := ParseOrigin(env, base)
	if !onGitHub && !in.DryRun {
		return api.Protected{}, api.Refuse(api.CheckoutRefused, "neither a remote that `gh repo set-default` chose "+
			"nor origin (%q) is on GitHub. For GitHub Enterprise, set ODU_GITHUB_API", base)
	}
	loaded, err := justfile.Just{Dir: in.Checkout, Env: env}.Load(ctx, in.Root)
	if err != nil {
		return api.Protected{}, err
	}
	platforms, err := choosePlatforms(in.Platforms, loaded.Graph.Platforms, hostPlatforms)
	if err != nil {
		return api.Protected{}, err
	}
	wanted, err := requirementOf(ctx, env, loaded, c.Root, platforms)
	if err != nil {
		return api.Protected{}, err
	}
	out := api.Protected{Contexts: wanted.contexts}
	if !in.DryRun {
		out, err = require(ctx, env, repo, in, wanted)
	}
	if err == nil && !loaded.Graph.Tagged {
		out.Note = `this pipeline is not tagged [metadata("ci")], so its runs post these statuses only with --post`
	}
	return out, err
}

func choosePlatforms(asked, declared []string, ofHosts func() ([]string, error)) (platforms []string, err error) {
	switch {
	case len(asked) > 0:
		platforms = asked
	case len(declared) > 0:
		platforms = declared
	default:
		platforms, err = ofHosts()
	}
	if err != nil {
		return nil, err
	}
	if len(platforms) == 0 {
		return nil, api.Refuse(api.NoVenue, "no platform to require: name one with --platform")
	}
	for _, platform := range platforms {
		// A misspelt platform would be required and never posted, which blocks every merge.
		if !slices.Contains(knownPlatforms, platform) {
			return nil, api.Refuse(api.BadInput, "%q is not a platform that Odu runs on: use one of %s",
				platform, strings.Join(knownPlatforms, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(platforms))), nil
}

// A requirement is what one pipeline asks of a branch.
type requirement struct {
	folder    string // "." at the top
	platforms []string
	contexts  []string
	// atTop has the nodes of the pipeline at the top, without platforms, if this one is below it.
	atTop []string
}

func requirementOf(
	ctx context.Context, env environ.Env, loaded *justfile.Loaded, top string, platforms []string,
) (requirement, error) {
	folder, err := filepath.Rel(top, filepath.Dir(loaded.Path))
	if err != nil {
		return requirement{}, fmt.Errorf("place the justfile in the checkout: %w", err)
	}
	r := requirement{folder: folder, platforms: platforms}
	for _, platform := range platforms {
		if err := loaded.SameOn(platform); err != nil {
			return requirement{}, err
		}
		for _, task := range loaded.Graph.Tasks {
			r.contexts = append(r.contexts, Context(folder, api.NodeID(task.ID, platform)))
		}
	}
	for _, name := range r.contexts {
		if utf8.RuneCountInString(name) > maxContext || strings.ContainsFunc(name, fourBytes) {
			return requirement{}, api.Refuse(api.PipelineRefused, "GitHub takes no status named %q, so requiring it "+
				"would block every merge: keep to %d characters, and leave out emoji", name, maxContext)
		}
	}
	if folder == "." {
		return r, nil
	}
	// A justfile at the top that Odu would refuse to run posts nothing.
	if other, err := (justfile.Just{Dir: top, Env: env}).Load(ctx, ""); err == nil {
		for _, task := range other.Graph.Tasks {
			r.atTop = append(r.atTop, task.ID)
		}
	}
	return r, ctx.Err()
}

// splitContext undoes [Context] and [api.NodeID]. Brackets and "@" are escaped in a node's arguments, but "/" is not.
func splitContext(context string) (folder, name, platform string) {
	at := strings.LastIndex(context, "@")
	if at <= 0 {
		return "", "", ""
	}
	name, platform = context[:at], context[at+1:]
	recipeEnd := len(name)
	if strings.HasSuffix(name, ")") {
		recipeEnd = max(0, strings.LastIndex(name, "("))
	}
	slash := strings.LastIndex(name[:recipeEnd], "/")
	if slash < 0 {
		return ".", name, platform
	}
	return name[:slash], name[slash+1:], platform
}

// answersFor reports whether it is for this pipeline to say if a context is required. That includes
// a context of the top that nothing there posts, which is what a justfile leaves behind when it moves down.
func (r requirement) answersFor(context string) bool {
	folder, name, platform := splitContext(context)
	if !slices.Contains(r.platforms, platform) {
		return false
	}
	return folder == r.folder || folder == "." && !slices.Contains(r.atTop, name)
}

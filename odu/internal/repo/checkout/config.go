package checkout

import (
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// configuration is git's settings for one repository.
type configuration struct {
	all    git.Config
	scopes []string // of each setting: system, global, local, worktree or command
}

func readConfiguration(ctx context.Context, g git.Git) (configuration, error) {
	out, err := g.Run(ctx, "", "config", "--list", "--show-scope", "-z")
	if err != nil {
		return configuration{}, err
	}
	var c configuration
	for pair := range slices.Chunk(git.Records(out), 2) {
		c.scopes = append(c.scopes, pair[0])
		c.all = append(c.all, git.ParseSetting(pair[len(pair)-1]))
	}
	return c, nil
}

// A workspace gets only the settings that are listed here, since any other may
// hold a credential or name a program. A * stands for a subsection.
var (
	// personalSettings count from any file: an includeIf may give them to the checkout's folder alone.
	personalSettings = []string{
		"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email",
		"init.defaultbranch",
	}
	// repositorySettings count only from the repository's own files.
	repositorySettings = []string{
		"branch.*.remote", "branch.*.merge", "branch.*.pushremote", "branch.*.rebase", "branch.sort",
		"remote.*.url", "remote.*.pushurl", "remote.*.fetch", "remote.*.push", "remote.*.tagopt",
		"remote.*.promisor", "remote.*.partialclonefilter", "remote.*.gh-resolved", "remote.pushdefault",
		"checkout.defaultremote", "push.default", "push.autosetupremote", "pull.ff", "pull.rebase",
		"core.abbrev", "core.quotepath", "diff.renames", "log.date", "log.follow", "tag.sort", "versionsort.suffix",
	}
	// signingSettings count only where the repository turns them off, since the keys are not passed on.
	signingSettings = []string{"commit.gpgsign", "tag.gpgsign"}
)

// forWorkspace picks the settings that a copy of the repository at root should have.
func (c configuration) forWorkspace(root string) git.Config {
	aliases := c.urlAliases()
	var picked git.Config
	for i, setting := range c.all {
		section, subsection, key := setting.Parts()
		pattern := setting.Name
		if subsection != "" {
			pattern = section + ".*." + key
		}
		if !passesOn(pattern, setting.Value, c.scopes[i]) {
			continue
		}
		// Wherever git takes a remote's name, it also takes a URL.
		namesRemote := key == "remote" || key == "pushremote" || key == "pushdefault"
		if key == "url" || key == "pushurl" || namesRemote && strings.Contains(setting.Value, ":") {
			setting.Value = publicURL(aliases.expand(setting.Value), root)
		}
		if setting.Value != "" {
			picked = append(picked, setting)
		}
	}
	return picked
}

func passesOn(pattern, value, scope string) bool {
	inRepository := scope == "local" || scope == "worktree"
	switch {
	case slices.Contains(personalSettings, pattern):
		return scope != "command" // those come from the environment, which is never stored
	case slices.Contains(signingSettings, pattern):
		return inRepository && slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
	default:
		return inRepository && slices.Contains(repositorySettings, pattern)
	}
}

// urlAliases is the url.BASE.insteadOf settings.
type urlAliases []struct{ prefix, base string }

func (c configuration) urlAliases() urlAliases {
	var aliases urlAliases
	for _, setting := range c.all {
		section, base, key := setting.Parts()
		if section == "url" && key == "insteadof" {
			aliases = append(aliases, struct{ prefix, base string }{setting.Value, base})
		}
	}
	return aliases
}

// expand applies the alias with the longest matching prefix, as git does.
func (aliases urlAliases) expand(url string) string {
	expanded, longest := url, -1
	for _, alias := range aliases {
		rest, ok := strings.CutPrefix(url, alias.prefix)
		if ok && len(alias.prefix) > longest {
			expanded, longest = alias.base+rest, len(alias.prefix)
		}
	}
	return expanded
}

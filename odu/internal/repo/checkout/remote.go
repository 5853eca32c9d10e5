package checkout

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// Remote is one of a repository's remotes.
type Remote struct {
	Name string
	URL  string // without credentials
	// GHResolved is what `gh repo set-default` recorded here: "base", a repository's name, or "".
	GHResolved string
}

func remotes(config git.Config) []Remote {
	var all []Remote
	for _, setting := range config {
		section, name, key := setting.Parts()
		if section != "remote" || key != "url" {
			continue
		}
		// Git fetches from a remote's first URL.
		if !slices.ContainsFunc(all, func(remote Remote) bool { return remote.Name == name }) {
			resolved := config.Get("remote." + name + ".gh-resolved")
			all = append(all, Remote{Name: name, URL: setting.Value, GHResolved: resolved})
		}
	}
	return all
}

// publicURL drops whatever may be a credential from a remote's URL, and makes
// a relative path absolute.
func publicURL(url, root string) string {
	helper, address, hasHelper := strings.Cut(url, "::")
	if hasHelper && !strings.ContainsAny(helper, "/[:") {
		if strings.Contains(address, "://") && !strings.Contains(address, " ") {
			return helper + "::" + publicURL(address, root)
		}
		return "" // a helper's own syntax can hold anything
	}
	if url != "" && !strings.Contains(url, ":") && !filepath.IsAbs(url) {
		return filepath.Join(root, url)
	}
	scheme, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme || scheme == "file" {
		return url
	}
	// People type passwords unescaped, so everything up to the last @ counts.
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, _, _ := strings.Cut(rest[:at], ":")
		rest = rest[at+1:]
		if strings.Contains(scheme, "ssh") {
			rest = user + "@" + rest
		}
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest
}

// hostedRepo finds "owner/name" at the end of a URL. It is compiled on first use, to keep start-up short.
var hostedRepo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^/]+://[^/]+/|[^/:]+:)(?:.*/)?([^/]+/[^/]+?)(?:\.git)?/*$`)
})

func repoName(origin, folder string) string {
	if !strings.Contains(origin, ":") || strings.HasPrefix(origin, "file:") {
		return folder
	}
	if match := hostedRepo().FindStringSubmatch(origin); match != nil {
		return match[1]
	}
	return folder
}

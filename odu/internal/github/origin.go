package github

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface/remote"
)

// aliasPatience bounds `ssh -G`, which may run the user's Match commands.
const aliasPatience = 10 * time.Second

// Repo is a repository on GitHub.
type Repo struct {
	Host, Owner, Name string
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

var originForm = sync.OnceValue(func() *regexp.Regexp {
	const (
		asURL = `([a-z+]+)://(?:[^/]*@)?([^/:]+)(?::\d+)?/` // scheme://user@host:port/
		asSCP = `(?:[^/:]*@)?([^/:]+):/?`                   // user@host:
	)
	return regexp.MustCompile(`^(?:` + asURL + `|` + asSCP + `)([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`)
})

// splitOrigin reads a git URL of the form HOST/OWNER/NAME, and says whether git reaches it by ssh.
func splitOrigin(origin string) (repo Repo, overSSH bool) {
	parts := originForm().FindStringSubmatch(strings.TrimSpace(origin))
	if parts == nil {
		return Repo{}, false
	}
	scheme := parts[1]
	repo = Repo{Host: parts[2] + parts[3], Owner: parts[4], Name: parts[5]}
	return repo, scheme == "" || strings.Contains(scheme, "ssh")
}

// ParseOrigin recognises a git URL on github.com, or on the GitHub Enterprise
// host that env's ODU_GITHUB_API names.
func ParseOrigin(env environ.Env, origin string) (Repo, bool) {
	repo, _ := splitOrigin(origin)
	repo.Host = strings.ToLower(repo.Host)
	if repo.Host == publicHost || repo.Host == "www."+publicHost || repo.Host == "ssh."+publicHost {
		repo.Host = publicHost
		return repo, true
	}
	base, err := url.Parse(env.Get("ODU_GITHUB_API"))
	if err != nil || repo.Host == "" || repo.Host != servedBy(base) {
		return Repo{}, false
	}
	return repo, true
}

// servedBy is the host of the repositories that an API address is for.
func servedBy(address *url.URL) string {
	return strings.TrimPrefix(strings.ToLower(address.Hostname()), "api.")
}

// Base gives the URL of the repository that a checkout's pull requests go to: the
// one that `gh repo set-default` chose, else origin. It has no credentials.
func Base(ctx context.Context, env environ.Env, c checkout.Checkout) string {
	for _, chosen := range c.Remotes {
		if chosen.GHResolved == "" {
			continue
		}
		repo, _ := splitOrigin(resolveAlias(ctx, env, chosen.URL))
		if repo.Host == "" {
			continue
		}
		// gh writes "base" for the remote's own repository, and else the name of another on its host.
		if parts := strings.Split(chosen.GHResolved, "/"); len(parts) > 1 {
			repo.Owner, repo.Name = parts[len(parts)-2], parts[len(parts)-1]
		}
		return "https://" + repo.Host + "/" + repo.String()
	}
	return resolveAlias(ctx, env, c.Origin)
}

// resolveAlias gives the real URL of an origin whose host is an ssh alias for
// GitHub, and any other origin as it is. It connects to nothing.
func resolveAlias(ctx context.Context, env environ.Env, origin string) string {
	repo, overSSH := splitOrigin(origin)
	if _, known := ParseOrigin(env, origin); known || !overSSH || remote.CheckHost(repo.Host) != nil {
		return origin
	}
	ctx, cancel := context.WithTimeout(ctx, aliasPatience)
	defer cancel()
	cmd := env.Command(ctx, "ssh", "-G", "--", repo.Host)
	cmd.WaitDelay = time.Second
	settings, _ := cmd.Output() // without a working ssh, git has no aliases either
	for line := range strings.Lines(string(settings)) {
		if host, ok := strings.CutPrefix(strings.TrimSpace(line), "hostname "); ok {
			resolved := "git@" + host + ":" + repo.String()
			if _, known := ParseOrigin(env, resolved); known {
				return resolved
			}
		}
	}
	return origin
}

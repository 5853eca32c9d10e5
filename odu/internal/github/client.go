// Package github posts commit statuses, and keeps a branch's required checks in
// step with a pipeline. The token stays in this process's memory.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/net/http/httpproxy"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const (
	publicHost     = "github.com"
	requestTimeout = 30 * time.Second
)

// client is go-github with a run's credential, API address and proxy.
type client struct {
	*gh.Client
	token string
}

// connect finds the credential. It sends no request. Its errors are no_credential refusals.
func connect(ctx context.Context, env environ.Env, repo Repo) (*client, error) {
	base := strings.TrimSuffix(cmp.Or(env.Get("ODU_GITHUB_API"), "https://api.github.com"), "/") + "/"
	address, err := url.Parse(base)
	if err != nil || !private(address) {
		return nil, api.Refuse(api.NoCredential, "the token is not sent to ODU_GITHUB_API: it must be an https URL, "+
			"such as https://github.example.com/api/v3, or http on this machine")
	}
	// Someone who uses both GitHubs may have the variable set for good. On loopback it is a relay of their own.
	relay := isLoopback(address.Hostname())
	if repo.Host != servedBy(address) && !relay {
		return nil, api.Refuse(api.NoCredential,
			"the repository is on %s, so the token is not sent to %s: unset ODU_GITHUB_API for this repository",
			repo.Host, address.Host)
	}
	token, err := findToken(ctx, env, repo.Host, relay)
	if err != nil {
		return nil, err
	}
	// The poster waits out rate limits itself; go-github's check would only fail early.
	c, err := gh.NewClient(gh.WithTransport(transport(env)), gh.WithTimeout(requestTimeout), gh.WithURLs(&base, nil),
		gh.WithAuthToken(token), gh.WithUserAgent("odu"), gh.WithDisableRateLimitCheck())
	if err != nil {
		return nil, api.Refuse(api.NoCredential, "cannot use ODU_GITHUB_API: %v", err)
	}
	return &client{c, token}, nil
}

// private reports whether nobody on the network can read what is sent to address.
func private(address *url.URL) bool {
	if address.Scheme == "http" {
		return isLoopback(address.Hostname())
	}
	return address.Scheme == "https" && address.Host != ""
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// transport uses the proxy of the run's environment, which is not this process's.
func transport(env environ.Env) *http.Transport {
	get := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}).ProxyFunc()
	return &http.Transport{
		Proxy:           func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		IdleConnTimeout: requestTimeout,
	}
}

// describe puts a failed request on one short line, without the token.
func (c *client) describe(response *gh.Response, err error) string {
	text := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		text = "cannot reach GitHub: " + failed.Err.Error()
	} else if rateLimited(response, err) {
		text = fmt.Sprintf("GitHub answered %d: rate limit reached", response.StatusCode)
	} else if refused, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		message := cmp.Or(refused.Message, http.StatusText(response.StatusCode))
		text = fmt.Sprintf("GitHub answered %d: %s", response.StatusCode, message)
		for _, detail := range refused.Errors {
			text += "; " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
		}
	}
	return oneLine(strings.ReplaceAll(text, c.token, "***"), 240)
}

func statusCode(response *gh.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

func rateLimited(response *gh.Response, err error) bool {
	if statusCode(response) != http.StatusForbidden {
		return statusCode(response) == http.StatusTooManyRequests
	}
	return response.Header.Get("Retry-After") != "" ||
		response.Header.Get(gh.HeaderRateRemaining) == "0" ||
		strings.Contains(strings.ToLower(err.Error()), "rate limit")
}

// denied reports whether GitHub turned the token away. It hides a private repository behind 404.
func denied(response *gh.Response, err error) bool {
	code := statusCode(response)
	if code == http.StatusForbidden {
		return !rateLimited(response, err)
	}
	return code == http.StatusUnauthorized || code == http.StatusNotFound
}

// holdOff is how long GitHub asks us to send nothing, by the rules of its REST API.
func holdOff(response *gh.Response, err error) time.Duration {
	if statusCode(response) == 0 {
		return 0
	}
	if seconds, bad := strconv.Atoi(response.Header.Get("Retry-After")); bad == nil {
		return time.Duration(seconds) * time.Second
	}
	if response.Header.Get(gh.HeaderRateRemaining) == "0" && !response.Rate.Reset.IsZero() {
		now, bad := http.ParseTime(response.Header.Get("Date")) // GitHub's clock, not ours
		if bad != nil {
			now = time.Now()
		}
		return response.Rate.Reset.Sub(now)
	}
	if rateLimited(response, err) {
		return time.Minute
	}
	return 0
}

// Package github_test checks commit statuses and required checks through the
// real binary, against a loopback server that follows GitHub's REST API.
package github_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

const goodAndBad = `
	[metadata("ci")]
	ci: good bad
	good:
	    true
	bad:
	    exit 3
`

// project is a checkout whose origin is on GitHub, and a user with a token for it.
type project struct {
	*odutest.World
	t    *testing.T
	repo *odutest.Repo
	hub  *githubtest.Server
}

func newProject(t *testing.T, justfile string) project {
	t.Parallel()
	hub, w := githubtest.New(t), odutest.New(t)
	w.Env = w.Env.With(hub.Env()...)
	w.Script("gh", "exit 1") // nobody is logged in
	repo := w.Justfile(justfile)
	repo.Git("remote", "add", "origin", githubtest.Origin)
	return project{w, t, repo, hub}
}

// shown is the commit's page as "a=success b=failure", without this machine's platform.
func (p project) shown() string {
	states := p.hub.States(p.repo.SHA())
	var words []string
	for _, name := range slices.Sorted(maps.Keys(states)) {
		words = append(words, strings.TrimSuffix(name, "@"+odutest.Platform)+"="+states[name])
	}
	return strings.Join(words, " ")
}

func (p project) shows(want string) {
	p.t.Helper()
	p.hub.Await(want, func() bool { return p.shown() == want })
}

// endsWith waits until no coordinator could post more, and checks the commit's page.
func (p project) endsWith(want string) {
	p.t.Helper()
	p.Quiet()
	same(p.t, p.shown(), want)
}

func (p project) debt(runID string) []api.Debt {
	p.t.Helper()
	return odutest.Call(p.World, api.RunRead, api.ReadInput{RunID: runID}).ReportingDebt
}

// owes waits until the run owes n statuses, for a reason that has these words.
func (p project) owes(runID string, n int, words string) {
	p.t.Helper()
	odutest.Eventually(p.t, "the debt is as wanted", func() bool {
		debt := p.debt(runID)
		return len(debt) == n && !slices.ContainsFunc(debt, func(d api.Debt) bool { return !strings.Contains(d.LastError, words) })
	})
}

func (p project) odu(code int, args ...string) string {
	p.t.Helper()
	result := p.Exits(code, p.repo.Dir, args...)
	p.t.Logf("odu %s: %v", strings.Join(args, " "), result)
	return result.Stdout + result.Stderr
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	odutest.Same(t, "the result", got, want)
}

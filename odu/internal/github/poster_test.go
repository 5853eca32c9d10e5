package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const sha = "0123456789abcdef0123456789abcdef01234567"

var repo = github.Repo{Host: "github.com", Owner: "acme", Name: "widgets"}

func poster(t *testing.T, hooks github.Hooks) (*githubtest.Server, *github.Poster) {
	t.Parallel()
	server := githubtest.New(t)
	return server, github.NewPoster(append(server.Env(), "ODU_STATE_DIR="+t.TempDir()), repo, sha, hooks)
}

func flush(t *testing.T, p *github.Poster) []api.Debt {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return p.Flush(ctx)
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantRefusal(t *testing.T, err error, code api.Code, words string) {
	t.Helper()
	refusal, ok := errors.AsType[*api.Refusal](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		t.Fatalf("got %v, want a %s refusal that says %q", err, code, words)
	}
}

func TestParseOrigin(t *testing.T) {
	env := environ.Env{"ODU_GITHUB_API=https://git.example.com/api/v3"}
	for origin, want := range map[string]string{
		"git@github.com:acme/widgets.git":               "acme/widgets",
		"https://github.com/acme/widgets":               "acme/widgets",
		"https://me:pass@GitHub.com/acme/widgets.git/":  "acme/widgets",
		"ssh://git@ssh.github.com:443/acme/my.site.git": "acme/my.site",
		"git@git.example.com:acme/widgets":              "acme/widgets",
		"https://github.com.example.org/acme/widgets":   "",
		"https://example.org/github.com/acme/widgets":   "",
		"git@gitlab.com:acme/widgets.git":               "",
		"/srv/github.com/acme/widgets":                  "",
		"":                                              "",
	} {
		if got, ok := github.ParseOrigin(env, origin); ok != (want != "") || ok && got.String() != want {
			t.Errorf("%q: got %v, %v", origin, got, ok)
		}
	}
}

func TestOnlyOKIsASuccess(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	want := map[string]string{
		"pending": "pending", "running": "pending", "ok": "success", "failed": "failure",
		"errored": "error", "skipped": "error", "cancelled": "error", "lost": "error", "unheard-of": "error",
	}
	for node := range want {
		p.Want(github.Status{Context: node, Node: api.Status(node), Duration: 61400 * time.Millisecond,
			Detail: strings.Repeat("é🙂\n", 200)})
	}
	same(t, flush(t, p), nil)
	same(t, server.States(sha), want)
	if got := server.Statuses()[0].Description; !strings.Contains(got, " (1m1s): é é") {
		t.Errorf("description %q", got)
	}
}

func TestTheLatestWantedStateWins(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	release := make(chan struct{})
	server.Break(githubtest.Slow(release))
	p.Want(github.Status{Context: "a", Node: api.Running})
	server.Await("the first post", func() bool { return len(server.Requests()) == 1 })
	for _, node := range []api.Status{api.Failed, api.Running, api.OK} {
		p.Want(github.Status{Context: "a", Node: node})
	}
	close(release)
	same(t, flush(t, p), nil)
	p.Want(github.Status{Context: "a", Node: api.OK})
	same(t, flush(t, p), nil)
	same(t, server.Statuses(), []githubtest.Status{
		{SHA: sha, Context: "a", State: "pending", Description: "Running"},
		{SHA: sha, Context: "a", State: "success", Description: "Succeeded"},
	})
}

func TestASuccessCannotHideItsTwinsFailure(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	p.Want(github.Status{Context: "build(A)", Node: api.Failed})
	flush(t, p)
	p.Want(github.Status{Context: "build(a)", Node: api.OK})
	flush(t, p)
	same(t, server.States(sha), map[string]string{"build(a)": "failure"})
}

func TestDebtIsToldAndThenPaidWithoutAFlush(t *testing.T) {
	told := make(chan []api.Debt, 100)
	server, p := poster(t, github.Hooks{OnDebt: func(debt []api.Debt) { told <- debt }})
	server.Break(githubtest.Once(githubtest.Down, 0))
	p.Want(github.Status{Context: "a", Node: api.OK})
	same(t, <-told, []api.Debt{{Context: "a", LastError: "GitHub answered 502: Bad Gateway", Attempts: 1}})
	same(t, <-told, nil)
	same(t, server.States(sha), map[string]string{"a": "success"})
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	for name, fault := range map[string]githubtest.Fault{"primary": githubtest.Exhausted(2),
		"secondary": githubtest.Throttled(2)} {
		t.Run(name, func(t *testing.T) {
			server, p := poster(t, github.Hooks{})
			server.Break(githubtest.Once(fault, 2*time.Second))
			p.Want(github.Status{Context: "a", Node: api.OK})
			p.Want(github.Status{Context: "b", Node: api.Failed})
			same(t, flush(t, p), nil)
			same(t, server.States(sha), map[string]string{"a": "success", "b": "failure"})
		})
	}
}

func TestFlushGivesUpAndALaterOneDelivers(t *testing.T) {
	for words, c := range map[string]struct {
		fault githubtest.Fault
		most  int
	}{"502": {githubtest.Down, 4}, "push it": {githubtest.Unpushed, 2}} {
		t.Run(words, func(t *testing.T) {
			server, p := poster(t, github.Hooks{})
			server.Break(c.fault)
			for _, name := range strings.Split("abcdefgh", "") {
				p.Want(github.Status{Context: name, Node: api.OK})
			}
			if debt := flush(t, p); len(debt) != 8 || !strings.Contains(debt[7].LastError, words) || len(server.Requests()) > c.most+1 {
				t.Errorf("after %d requests the debt is %v", len(server.Requests()), debt)
			}
			server.Break(nil)
			same(t, flush(t, p), nil)
			same(t, len(server.States(sha)), 8)
		})
	}
}

func TestFlushDoesNotWaitForALongRateLimit(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	server.Break(githubtest.Once(githubtest.Exhausted(7200), 2*time.Hour))
	p.Want(github.Status{Context: "a", Node: api.OK})
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	same(t, p.Flush(ctx), []api.Debt{{Context: "a", LastError: "GitHub answered 403: rate limit reached", Attempts: 1}})
}

func TestFlushLeavesASlowRequestBehind(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	ctx, cancel := context.WithCancel(t.Context())
	server.Break(func(s *githubtest.Server, w http.ResponseWriter, r *http.Request) bool {
		cancel()
		return githubtest.Slow(nil)(s, w, r)
	})
	p.Want(github.Status{Context: "a", Node: api.OK})
	if debt := p.Flush(ctx); len(debt) != 1 || !strings.Contains(debt[0].LastError, "has not answered") {
		t.Errorf("debt %v", debt)
	}
}

func TestARejectedStatusHoldsUpNoOther(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	p.Want(github.Status{Context: strings.Repeat("x", 300), Node: api.OK})
	p.Want(github.Status{Context: "a", Node: api.OK})
	if debt := flush(t, p); len(debt) != 1 || !strings.Contains(debt[0].LastError, "context is too long") {
		t.Errorf("debt %v", debt)
	}
	same(t, server.States(sha), map[string]string{"a": "success"})
}

func TestDeliverDropsWhatWasOvertaken(t *testing.T) {
	server := githubtest.New(t)
	owed := []github.Status{{Context: "a", Node: api.OK}, {Context: "b", Node: api.OK}}
	got, err := github.Deliver(t.Context(), server.Env(), repo, sha, owed, func(name string) bool { return name == "a" })
	same(t, err, nil)
	same(t, got, api.Reported{Delivered: 1, Dropped: 1})
	same(t, server.States(sha), map[string]string{"b": "success"})
}

func TestCredentials(t *testing.T) {
	server, bin := githubtest.New(t), t.TempDir()
	script := "#!/bin/sh\n[ \"$*\" = 'auth token --hostname github.com' ] && echo " + githubtest.Token + "\n"
	same(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(script), 0o700), nil)
	deliver := func(env ...string) error {
		_, err := github.Deliver(t.Context(), environ.Env{"ODU_GITHUB_API=" + server.URL}.With(env...), repo, sha,
			[]github.Status{{Context: "a"}}, nil)
		return err
	}
	same(t, deliver("GH_TOKEN= "+githubtest.Token+"\n", "GITHUB_TOKEN=wrong"), nil)
	same(t, deliver("GH_TOKEN=", "GITHUB_TOKEN="+githubtest.Token), nil)
	same(t, deliver("PATH="+bin), nil)
	same(t, len(server.Statuses()), 3)
	wantRefusal(t, deliver(), api.NoCredential, "gh auth login")
	wantRefusal(t, deliver("GH_TOKEN=wrong"), api.NoCredential, "Bad credentials")
	wantRefusal(t, deliver("GH_TOKEN=x", "ODU_GITHUB_API="+strings.Replace(server.URL, "http", "ftp", 1)),
		api.NoCredential, "https URL")

	server.Break(func(_ *githubtest.Server, w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, `{"message": "refused `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		return true
	})
	wantRefusal(t, deliver("PATH="+bin), api.NoCredential, "refused Bearer ***;")
}

func TestAQuickNodeGetsNoPendingAndFailuresGoFirst(t *testing.T) {
	server, p := poster(t, github.Hooks{})
	release := make(chan struct{})
	server.Break(githubtest.Slow(release))
	p.Want(github.Status{Context: "first", Node: api.OK})
	server.Await("the first post", func() bool { return len(server.Requests()) == 1 })
	p.Want(github.Status{Context: "slow", Node: api.Running})
	p.Want(github.Status{Context: "quick", Node: api.Running})
	p.Want(github.Status{Context: "quick", Node: api.OK})
	p.Want(github.Status{Context: "broken", Node: api.Failed})
	close(release)
	server.Await("the pending", func() bool { return server.States(sha)["slow"] == "pending" })
	var order []string
	for _, status := range server.Statuses() {
		order = append(order, status.Context+"="+status.State)
	}
	same(t, order, []string{"first=success", "broken=failure", "quick=success", "slow=pending"})
}

// The server fails the test if it gets more than GitHub allows.
func TestRunsShareTheRateLimitAndKeepRoomForAFailure(t *testing.T) {
	server := githubtest.New(t)
	env := append(server.Env(), "ODU_STATE_DIR="+t.TempDir())
	var debt []api.Debt
	var p *github.Poster
	for run := range 2 {
		p = github.NewPoster(env, repo, sha, github.Hooks{})
		for i := range 50 {
			p.Want(github.Status{Context: fmt.Sprint(run, "-", i), Node: api.OK})
		}
		debt = p.Owed(t.Context()) // it has no deadline, so it must not wait for the minute to pass
	}
	same(t, len(server.Statuses())+len(debt), 100)
	if len(debt) < 20 || !strings.Contains(debt[0].LastError, "80 statuses a minute") {
		t.Fatalf("debt %v", debt)
	}
	p.Want(github.Status{Context: "broken", Node: api.Failed})
	server.Await("the failure", func() bool { return server.States(sha)["broken"] == "failure" })
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	same(t, len(p.Flush(ctx)), len(debt))
	same(t, p.WorthRetrying(), true)
}

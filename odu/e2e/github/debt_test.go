package github_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// The verdict comes while GitHub is still broken, and the statuses follow without anyone asking.
func TestTheVerdictDoesNotWaitForGitHub(t *testing.T) {
	t.Parallel()
	for words, fault := range map[string]githubtest.Fault{"502": githubtest.Down, "rate limit": githubtest.Throttled(1)} {
		t.Run(words, func(t *testing.T) {
			p := newProject(t, goodAndBad)
			p.hub.Break(fault)
			got := p.repo.Run(api.StartInput{})
			same(t, got.FailuresTotal, 1)
			same(t, len(got.ReportingDebt), 2)
			p.owes(got.RunID, 2, words)
			p.hub.Break(nil)
			p.endsWith("bad=failure good=success")
			p.owes(got.RunID, 0, "")
		})
	}
}

// GitHub may act on a request that its client gave up on, so giving up could let an old state land last.
func TestASlowRequestIsNotCutOffAtTheVerdict(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci:\n  gate held\n")
	held, release := p.Gate("held"), make(chan struct{})
	var cutOff atomic.Bool
	p.hub.Break(func(s *githubtest.Server, w http.ResponseWriter, r *http.Request) bool {
		gone := githubtest.Slow(release)(s, w, r)
		cutOff.CompareAndSwap(false, gone)
		return gone
	})
	run := p.repo.Start(api.StartInput{}).RunID
	p.hub.Await("a request", func() bool { return len(p.hub.Requests()) == 1 })
	held.Open()
	got := p.Settle(run)
	same(t, got.Passed, true)
	same(t, len(got.ReportingDebt), 1)
	close(release)
	p.endsWith("ci=success")
	p.owes(run, 0, "")
	same(t, cutOff.Load(), false)
}

func TestARateLimitIsWaitedOutPastTheVerdict(t *testing.T) {
	p := newProject(t, goodAndBad)
	p.hub.Break(githubtest.Once(githubtest.Throttled(3), 3*time.Second))
	p.odu(1, "run")
	p.endsWith("bad=failure good=success")
}

func TestWhatRetryingCannotMendIsLeftForReport(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		token string
		fault githubtest.Fault
		words string
	}{
		"no token":          {"", nil, "no GitHub token"},
		"a wrong token":     {"ghp_expired0123456789", nil, "Bad credentials"},
		"a commit unpushed": {githubtest.Token, githubtest.Unpushed, "push it"},
		"an hour's limit":   {githubtest.Token, githubtest.Exhausted(3600), "rate limit"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "[metadata('ci')]\nci:\n  true\n")
			p.Setenv("GH_TOKEN", c.token)
			p.hub.Break(c.fault)
			run := p.repo.Run(api.StartInput{})
			same(t, run.Passed, true)
			p.endsWith("")
			p.owes(run.RunID, 1, c.words)
			odutest.Says(t, p.odu(0, "status"), "1 GitHub status not posted", c.words, "odu report")
			odutest.Says(t, p.odu(1, "report"), c.words)

			// The debt outlives the service, and the credential is that of whoever reports.
			p.odu(0, "web", "--stop")
			p.Setenv("GH_TOKEN", githubtest.Token)
			p.hub.Break(nil)
			p.odu(0, "report")
			p.endsWith("ci=success")
			p.owes(run.RunID, 0, "")
			p.odu(0, "report")
			same(t, len(p.hub.Statuses()), 1)
		})
	}
}

func TestReportTakesOverFromACoordinatorThatStillTries(t *testing.T) {
	p := newProject(t, goodAndBad)
	p.hub.Break(githubtest.Down)
	run := p.repo.Run(api.StartInput{}).RunID
	odutest.Says(t, p.odu(1, "report"), "502")
	p.endsWith("")
	p.hub.Break(nil)
	p.odu(0, "report")
	p.endsWith("bad=failure good=success")
	p.owes(run, 0, "")
}

func TestDebtThatANewerRunOvertookIsDropped(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci: a b\na:\n  check\nb:\n  true\n")
	p.Script("check", "exit 0")
	p.hub.Break(githubtest.Unpushed)
	old := p.repo.Run(api.StartInput{}).RunID
	p.Quiet()
	p.hub.Break(nil)
	p.Script("check", "exit 1")
	p.odu(1, "run", "a")
	p.shows("a=failure")
	odutest.Says(t, p.odu(0, "report", "--run", old, "-o", "json"), `"delivered":1`, `"dropped":1`)
	p.endsWith("a=failure b=success")
	p.owes(old, 0, "")
}

func TestARunThatOwesCanBeRetried(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci:\n  check\n")
	p.Script("check", "exit 1")
	p.hub.Break(githubtest.Down)
	first := p.repo.Run(api.StartInput{}).RunID
	p.Script("check", "exit 0")
	same(t, p.Settle(p.Retry(first).EffectiveRun).Passed, true)
	p.hub.Break(nil)
	p.endsWith("ci=success")
	same(t, len(p.hub.Statuses()), 1)
}

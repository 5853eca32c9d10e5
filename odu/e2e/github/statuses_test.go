package github_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/github/githubtest"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestEachRecipeIsPendingAndThenHasItsResult(t *testing.T) {
	p := newProject(t, `
		[metadata("ci")]
		ci: good never
		good:
		    gate held
		bad:
		    gate held; exit 3
		never: bad
		    true
	`)
	held := p.Gate("held")
	started := p.repo.Start(api.StartInput{})
	p.shows("bad=pending good=pending")
	held.Open()
	p.Settle(started.RunID)
	p.endsWith("bad=failure good=success")
	p.owes(started.RunID, 0, "")
	same(t, len(p.hub.Statuses()), 4)
	same(t, p.hub.Statuses()[0].TargetURL, started.URL)
}

func TestOnlyAStrictRunOfATaggedPipelinePostsUnasked(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci:\n  true\nother:\n  true\n")
	for _, flags := range []string{"--no-post", "--no-strict", "--no-snapshot", "--no-deps ci", "--root other"} {
		p.odu(0, strings.Fields("run "+flags)...)
	}
	odutest.Says(t, p.odu(5, "run", "--no-strict", "--post"), "cannot post")
	p.Quiet()
	same(t, p.hub.Requests(), nil)

	p.odu(0, "run", "--root", "other", "--post")
	p.endsWith("other=success")
	p.repo.Git("remote", "set-url", "origin", "git@example.invalid:acme/widgets.git")
	p.odu(0, "run")
	p.endsWith("other=success")
}

func TestAnSSHAliasForGitHubPosts(t *testing.T) {
	p := newProject(t, goodAndBad)
	ssh, err := exec.LookPath("ssh")
	odutest.Check(t, err)
	config := filepath.Join(p.Home, "ssh_config") // ssh takes no notice of HOME
	p.Write(config, "Host Work\n  HostName github.com\n")
	p.Script("ssh", fmt.Sprintf(`test "$1" = -G && exec '%s' -F '%s' "$@"`, ssh, config))

	p.repo.Git("remote", "set-url", "origin", "git@elsewhere:acme/widgets.git")
	odutest.Says(t, p.odu(5, "run", "--post"), "not on GitHub")
	p.repo.Git("remote", "set-url", "origin", "git@Work:acme/widgets.git")
	p.odu(1, "run")
	p.endsWith("bad=failure good=success")
	p.odu(0, "protect", "--create")
}

const twoHeld = `
	[metadata("ci")]
	ci: a b
	a:
	    gate held
	b:
	    gate held
`

func TestWhatIsCancelledIsAnError(t *testing.T) {
	p := newProject(t, twoHeld)
	p.Gate("held")
	p.repo.Start(api.StartInput{})
	p.shows("a=pending b=pending")
	p.odu(0, "cancel", "a")
	p.shows("a=error b=pending")
	p.odu(0, "cancel", "@"+odutest.Platform)
	p.endsWith("a=error b=error")
}

func TestALostRunOwesAnErrorForWhatItLeftPending(t *testing.T) {
	p := newProject(t, twoHeld)
	p.Gate("held")
	run := p.repo.Start(api.StartInput{}).RunID
	p.shows("a=pending b=pending")
	p.Await(run, "a", api.Running)
	p.Await(run, "b", api.Running)
	p.Signal(syscall.SIGKILL, "__coordinator")
	same(t, len(p.Settle(run).ReportingDebt), 2)
	p.odu(0, "report")
	p.endsWith("a=error b=error")
}

func TestAShardedRecipeSucceedsOnlyWhenEveryShardHas(t *testing.T) {
	p := newProject(t, `
		[metadata("ci")]
		ci: suite
		[metadata("odu:shard=2")]
		suite:
		    test $ODU_SHARD_INDEX = 0 || gate held
	`)
	held := p.Gate("held")
	run := p.repo.Start(api.StartInput{}).RunID
	p.Await(run, "suite[1-of-2]", api.OK)
	p.shows("suite=pending")
	p.odu(0, "cancel", odutest.ID("suite[2-of-2]"))
	p.Settle(run)
	p.endsWith("suite=error")
	same(t, slices.ContainsFunc(p.hub.Statuses(), func(s githubtest.Status) bool { return s.State == "success" }), false)

	held.Open()
	p.Settle(p.Retry(run).EffectiveRun)
	p.endsWith("suite=success")
}

func TestARetryReplacesTheStatus(t *testing.T) {
	p := newProject(t, `
		[metadata("ci")]
		ci: flaky slow
		flaky:
		    check
		slow:
		    gate held
	`)
	held := p.Gate("held")
	p.Script("check", "exit 1")
	run := p.repo.Start(api.StartInput{}).RunID
	p.shows("flaky=failure slow=pending")
	p.Script("check", "gate held; exit 1")
	same(t, p.Retry(run).Mode, api.RetryLive)
	p.shows("flaky=pending slow=pending")
	held.Open()
	p.Settle(run)
	p.shows("flaky=failure slow=success")
	p.Script("check", "exit 0")
	p.Settle(p.Retry(run).EffectiveRun)
	p.endsWith("flaky=success slow=success")
}

func TestTheTokenOfGhIsUsedAndNoTokenIsStored(t *testing.T) {
	p := newProject(t, "[metadata('ci')]\nci:\n  echo token $GH_TOKEN; gate held\n")
	held := p.Gate("held")
	run := p.repo.Start(api.StartInput{}).RunID
	p.shows("ci=pending")
	for _, process := range p.Processes() {
		if strings.Contains(strings.Join(process.Args, " "), githubtest.Token) {
			t.Errorf("the token is an argument of %v", process)
		}
	}
	held.Open()
	p.Settle(run)
	odutest.Says(t, p.Log(p.Node(run, "ci").LogKey), "token ***")

	p.Setenv("GH_TOKEN", "")
	p.Script("gh", `test "$*" = "auth token --hostname github.com" && echo `+githubtest.Token)
	p.repo.Commit(nil)
	p.odu(0, "run")
	p.endsWith("ci=success")
	odutest.Check(t, filepath.WalkDir(p.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(githubtest.Token)) {
				t.Errorf("the token is in %s", path)
			}
		}
		return err
	}))
}

func TestStatusesGoToTheRepositoryThatGhChose(t *testing.T) {
	p := newProject(t, goodAndBad)
	p.repo.Git("remote", "set-url", "origin", "git@github.com:fork/widgets.git")
	p.repo.Git("config", "remote.origin.gh-resolved", "acme/widgets")
	p.odu(0, "run", "good")
	p.endsWith("good=success")

	p.repo.Git("config", "--unset", "remote.origin.gh-resolved")
	p.repo.Git("remote", "add", "up.stream", "https://me:a-password@github.com/acme/widgets")
	p.repo.Git("config", "remote.up.stream.gh-resolved", "base")
	p.odu(1, "run", "bad")
	p.endsWith("bad=failure good=success")
	odutest.Says(t, p.odu(0, "protect", "--create"), "acme/widgets")
}

func TestManyQuickRecipesStayWithinTheRateLimit(t *testing.T) {
	names, recipes := "", ""
	for i := range 60 {
		names += fmt.Sprint(" r", i)
		recipes += fmt.Sprint("r", i, ":\n  true\n")
	}
	p := newProject(t, "[metadata('ci')]\nci:"+names+"\n"+recipes)
	p.odu(0, "run")
	p.Quiet()
	same(t, strings.Count(p.shown(), "=success"), 60) // the server fails the test past 80 posts
}

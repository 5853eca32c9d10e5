package fleet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface/remote/remotetest"
)

func TestARemoteLaneOverSSH(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	b.rc(w, "echo hi; printf 'no newline'; PATH=/usr/bin:/bin") // just is on the PATH only in the profile
	pool(w, `"ci-1"`)
	runStreamCancelAndRetry(t, w, "ci-1", `"${SSH_CONNECTION:?}"`, b.idle)
}

func onCluster(t *testing.T, w *odutest.World, slots int) *remotetest.Slurm {
	cluster := remotetest.StartSlurm(t)
	name, value, _ := strings.Cut(cluster.Env, "=")
	w.Setenv(name, value)
	w.Write(filepath.Join(w.Home, ".profile"), fmt.Sprintf("export GORACE='%s'\n", w.Env.Get("GORACE")))
	pool(
		w,
		fmt.Sprintf(`{"host": "cluster", "slots": %d, "exec": ["srun", "--unbuffered", "--partition", "ci"]}`, slots),
	)
	return cluster
}

func TestARemoteLaneThroughSrun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	cluster := onCluster(t, w, 2)
	runStreamCancelAndRetry(t, w, "cluster", `"${SLURM_JOB_ID:?}"`, func() {
		w.Quiet()
		odutest.Eventually(t, "the cluster has no job", func() bool { return cluster.Jobs() == 0 })
	})
}

// proof is a shell word that fails anywhere but on the host.
func runStreamCancelAndRetry(t *testing.T, w *odutest.World, host, proof string, idle func()) {
	held := w.Gate("held")
	dir := filepath.Join(w.Dir, "it's my $app")
	repo := w.RepoAt(dir, map[string]string{"word": "committed", "justfile": odutest.Dedent(`
		[metadata("ci")]
		ci: slow second-time
		slow:
		    @: ` + proof + `; cat word new 2>/dev/null; gate held
		second-time:
		    @test $ODU_ATTEMPT = 2 || { echo not yet; exit 3; }`)})
	repo.Git("remote", "add", "origin", filepath.Join(w.Dir, "never-pushed-to"))
	streams := func(run, text string) {
		odutest.Eventually(t, "the open log says "+text, func() bool {
			n := w.Node(run, "slow")
			return n.Status == api.Running && w.Log(n.LogKey) == text
		})
	}

	unpushed := repo.Start(api.StartInput{}).RunID
	failure := w.Wait(unpushed, "").Failures[0]
	if failure.Host != host || failure.Status != api.Failed || *failure.ExitCode != 3 ||
		!strings.Contains(failure.Excerpt, "not yet") {
		t.Fatalf("%+v\n%s", failure, logOf(w, unpushed, api.SetupName))
	}
	odutest.Says(
		t,
		logOf(w, unpushed, api.SetupName),
		host+": installing the worker",
		host+": holding slot 1",
		"sending the host what it lacks",
	)
	streams(unpushed, "committed")
	odutest.Same(t, "mode", w.Retry(unpushed).Mode, api.RetryLive)
	w.Await(unpushed, "second-time", api.OK)
	w.Cancel(unpushed)
	odutest.Same(t, "statuses", w.Statuses(unpushed), statuses{"slow": api.Cancelled, "second-time": api.OK})
	idle()

	repo.Write("word", "edited")
	repo.Write("new", " and new")
	dirty := repo.Start(api.StartInput{NoStrict: true, Selectors: []string{"slow"}}).RunID
	streams(dirty, "edited and new")
	if setup := logOf(w, dirty, api.SetupName); strings.Contains(setup, "installing") {
		t.Errorf("the worker was installed again:\n%s", setup)
	}
	w.Cancel(dirty)
	odutest.Check(t, os.RemoveAll(repo.Dir))
	held.Open()
	again := w.Retry(dirty).EffectiveRun
	passes(w, again)
	odutest.Same(t, "the retried log", logOf(w, again, "slow"), "edited and new")
	idle()
}

func TestOnlyPassEnvReachesTheHostAndItIsMasked(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	w.Setenv("NPM_TOKEN", "npm_0123456789abcdef")
	w.Setenv("GH_TOKEN", "ghp_0123456789abcdef")
	w.Setenv("LOCAL_ONLY", "here")
	pool(w, `{"host": "ci-1", "passEnv": ["NPM_TOKEN"], "wrap": ["env", "WRAPPED=yes"]}`)
	run := w.Justfile("ci:\n    @echo $NPM_TOKEN ${#NPM_TOKEN} ${GH_TOKEN-unset} ${LOCAL_ONLY-unset} $WRAPPED $HOME").
		Start(api.StartInput{}).
		RunID
	passes(w, run)
	odutest.Same(t, "log", logOf(w, run, "ci"), "*** 20 unset unset yes "+b.Home+"\n")
	odutest.Same(
		t,
		"files with a token",
		w.Run(w.Command(w.Dir, "grep", "-rlE", "(npm|ghp)_0123456789abcdef", b.Home, w.State)).Stdout,
		"",
	)
}

func TestASubmoduleWithLFSReachesAHostThatCannotFetchIt(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "git-lfs")
	w := odutest.New(t)
	newBox(t, w)
	pool(w, `"ci-1"`)
	library, repo := w.Repo(nil), w.Justfile("ci:\n    @cat lib/image.bin")
	library.Git("lfs", "install", "--skip-repo")
	library.Git("lfs", "track", "*.bin")
	library.Commit(map[string]string{"image.bin": "from the library"})
	odutest.Says(t, library.Git("show", "HEAD:image.bin"), "oid sha256:")
	repo.Git("submodule", "add", "-q", "file://"+library.Dir, "lib")
	repo.Commit(nil)
	odutest.Check(t, os.RemoveAll(library.Dir))
	run := repo.Start(api.StartInput{}).RunID
	passes(w, run)
	odutest.Same(t, "log", logOf(w, run, "ci"), "from the library")
}

func setupFails(w *odutest.World, run string, words ...string) {
	w.T.Helper()
	final := w.Settle(run)
	if len(final.Failures) != 1 || final.Failures[0].Status != api.Errored ||
		!strings.HasPrefix(final.Failures[0].Node, api.SetupName) {
		w.T.Fatalf("%+v", final)
	}
	odutest.Says(w.T, final.Failures[0].Excerpt, words...)
}

func TestAHostThatCannotServeIsAFaultOfTheLaneWithItsWayOut(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	pool(w, `"ci-1"`)
	repo := w.Justfile("ci:\n    true")
	if just, _ := exec.LookPath("just"); !strings.HasPrefix(just, "/usr/") && !strings.HasPrefix(just, "/bin/") {
		b.rc(w, "PATH=/usr/bin:/bin")
		w.Write(filepath.Join(b.Home, ".profile"), "PATH=/only/here:$PATH")
		w.Write(filepath.Join(b.Home, ".zprofile"), "PATH=/only/here:$PATH")
		setupFails(w, repo.Start(api.StartInput{}).RunID, "just", "/only/here")
	}

	tries := len(b.Clients())
	w.Write(b.AuthorizedKeys, "")
	setupFails(w, repo.Start(api.StartInput{}).RunID, "Permission denied", "ssh ci-1 true", "SSH_AUTH_SOCK", "env_vars")
	odutest.Same(t, "connections for a refused key", len(b.Clients())-tries, 1)
	odutest.Says(t, w.Exits(0, repo.Dir, "hosts").Stdout, "unreachable", "Permission denied")

	_ = odutest.Refused(
		w,
		api.BadInput,
		api.RunStart,
		repo.Input(api.StartInput{HostPins: []string{odutest.Platform + "=-v"}}),
	)
	_ = odutest.Refused(w, api.NoVenue, api.RunStart, repo.Input(api.StartInput{Platforms: []string{"s390x-linux"}}))
}

func TestAnotherPlatformUsesItsOwnRunner(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	other := newMachine(w, "mainframe")
	w.Hosts(fmt.Sprintf(`{%q: "localhost", "s390x-linux": %s}`, odutest.Platform, other.entry))
	repo := w.Justfile(`
		[metadata("ci", "odu:platforms=s390x-linux,` + odutest.Platform + `")]
		ci:
		    @echo $ODU_PLATFORM`)
	setupFails(w, repo.Start(api.StartInput{}).RunID, "cannot stand for s390x-linux")

	w.Script("uname", "echo Linux s390x")
	setupFails(w, repo.Start(api.StartInput{}).RunID, "odu-runner is not on its PATH", "GOARCH=s390x go build")

	w.Script("odu-runner", `exec odu __worker "$@"`)
	run := repo.Start(api.StartInput{}).RunID
	odutest.Same(t, "full scope", passes(w, run).FullScope, true)
	odutest.Same(t, "log", logOf(w, run, "ci@s390x-linux"), "s390x-linux\n")
	odutest.Same(t, "here", attempts(w, run, "ci"), "ok on localhost")
	odutest.Same(t, "there", attempts(w, run, "ci@s390x-linux"), "ok on mainframe")
	odutest.Same(
		t,
		"one platform is the full scope",
		repo.Run(api.StartInput{Platforms: []string{odutest.Platform}}).FullScope,
		false,
	)
}

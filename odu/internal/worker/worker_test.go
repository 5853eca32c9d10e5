package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

func TestMain(m *testing.M) {
	maxSilence = 4 * time.Second
	if len(os.Args) > 1 && os.Args[1] == "__worker" {
		os.Exit(Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// project is a repository with a justfile. Recipes signal through files in $OUT.
type project struct {
	*testing.T
	home, app string
	self      string
	spec      Spec
	narration bytes.Buffer
	logs      atomic.Int64
}

func newProject(t *testing.T, justfile string) *project {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	p := &project{T: t, home: home, app: filepath.Join(home, "it's my $app")}
	p.must(err)
	p.self, err = os.Executable()
	p.must(err)
	p.spec = Spec{
		RunID: "run-1", Platform: "test-os", Checkout: p.app, LocksDir: p.path("locks"), LaneLog: p.path("lane.log"),
		Store: workspace.NewStore(p.path("state/mirrors"), p.path("state/workspaces")),
		Env:   environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OUT=" + home, "GORACE=atexit_sleep_ms=0"},
	}
	p.must(os.Mkdir(p.app, 0o755))
	p.must(os.WriteFile(filepath.Join(p.app, "justfile"), []byte(justfile), 0o644))
	p.sh(`git config --global user.name A; git config --global user.email a@example.com
		git init -q; printf '.env\ncache\n' >.gitignore; git add -A; git commit -qm first`)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.home, name) }

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) sh(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.app, p.spec.Env.WithoutGit()
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) start(runLock *filelock.Lock) *Link {
	if runLock == nil {
		var err error
		runLock, err = filelock.Try(filepath.Join(p.TempDir(), "run.lock"))
		p.must(err)
		defer runLock.Drop()
	}
	link, err := Start(p.self, p.spec.Env, runLock)
	p.must(err)
	p.Cleanup(func() { link.Close() })
	return link
}

func (p *project) tryOpen(link *Link) (*Lane, error) {
	c, err := checkout.Inspect(p.Context(), p.spec.Env, p.app)
	p.must(err)
	p.spec.Content, err = p.spec.Store.Capture(p.Context(), p.spec.Env, c, p.spec.RunID, p.spec.NoStrict)
	p.must(err)
	p.narration.Reset()
	return link.Open(p.Context(), p.spec, &p.narration)
}

func (p *project) open(link *Link) *Lane {
	p.Helper()
	lane, err := p.tryOpen(link)
	p.must(err)
	return lane
}

func (p *project) lane() *Lane { return p.open(p.start(nil)) }

func (p *project) job(lane *Lane, recipe string) Job {
	job := Job{
		Task:    pipeline.Task{Recipe: recipe},
		Node:    recipe + "@test-os",
		Attempt: 1,
		LogPath: p.path(fmt.Sprint("logs/", p.logs.Add(1))),
	}
	for _, task := range lane.Graph.Tasks {
		if task.ID == recipe {
			job.Task = task
		}
	}
	return job
}

type outcome struct {
	run.Finished
	log string
	err error
}

// exited reports whether the recipe came to its own end, with this code.
func (o outcome) exited(code int) bool { return o.ExitCode != nil && *o.ExitCode == code }

func (o outcome) stopped() bool { return o.Status == api.Cancelled }

func (p *project) begin(ctx context.Context, lane *Lane, job Job) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		exit, err := lane.Run(ctx, job)
		log, _ := os.ReadFile(job.LogPath)
		if exit.LogBytes != int64(len(log)) {
			p.Errorf("the log has %d bytes, and was sealed as %+v", len(log), exit)
		}
		done <- outcome{exit, string(log), err}
	}()
	return done
}

func (p *project) run(lane *Lane, recipe string) outcome {
	p.Helper()
	o := <-p.begin(p.Context(), lane, p.job(lane, recipe))
	p.must(o.err)
	return o
}

func (p *project) passes(lane *Lane, recipe, log string) {
	p.Helper()
	if o := p.run(lane, recipe); !o.exited(0) || o.stopped() || !o.LogComplete || o.log != log {
		p.Errorf("%s: %+v\nwant the log %q", recipe, o, log)
	}
}

func (p *project) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("still waiting until %s", what)
		}
	}
}

func (p *project) read(name string) string {
	data, _ := os.ReadFile(p.path(name))
	return string(data)
}

// pid waits for a recipe to write a process id to a file.
func (p *project) pid(name string) int {
	p.Helper()
	p.eventually(name+" is written", func() bool { return strings.HasSuffix(p.read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(p.read(name)))
	p.must(err)
	return pid
}

func alive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !bytes.Contains(state, []byte("Z"))
}

func (p *project) dead(names ...string) {
	p.Helper()
	for _, name := range names {
		if pid := p.pid(name); alive(pid) {
			p.Errorf("%s is still running", name)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestRecipeEnvironment(t *testing.T) {
	p := newProject(t, `
ci: vars input quiet
vars:
  @echo "$CI $ODU_RUN_ID $ODU_NODE $ODU_ATTEMPT $ODU_SHA $ODU_PLATFORM" \
    "${ODU_SHARD_INDEX-no}/${ODU_SHARD_TOTAL-no} ${GIT_DIR-no}"
input:
  @cat; git log --format=%s; if (read x </dev/tty) 2>/dev/null; then echo terminal; fi; echo err >&2; printf 'a\377b'
quiet:
  @true
`)
	p.spec.Env = p.spec.Env.With("GIT_DIR="+p.path("elsewhere"), "ODU_SHARD_INDEX=9", "PAGER=false")
	lane := p.lane()
	p.passes(lane, "vars", "true run-1 vars@test-os 1 "+p.spec.Content.SHA+" test-os no/no no\n")
	p.passes(lane, "input", "first\nerr\na\377b")
	p.passes(lane, "quiet", "")
	job := p.job(lane, "vars")
	job.ShardTotal = 3
	if o := <-p.begin(t.Context(), lane, job); !strings.Contains(o.log, " 0/3 ") {
		t.Errorf("a shard: %+v", o)
	}
	if len(lane.Graph.Tasks) != 3 || lane.CPUs < 1 || !strings.Contains(p.narration.String(), lane.Workspace) {
		t.Errorf("lane %+v, narrated as %q", lane, p.narration.String())
	}
}

func TestBadJustfileIsRefused(t *testing.T) {
	p := newProject(t, "ci: nowhere\n")
	_, err := p.tryOpen(p.start(nil))
	if r, ok := errors.AsType[*api.Refusal](
		err,
	); !ok || r.Code != api.PipelineRefused ||
		!strings.Contains(r.Message, "nowhere") {
		t.Errorf("got %v", err)
	}
}

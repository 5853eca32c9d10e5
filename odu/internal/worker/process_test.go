package worker

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// detach starts a sleeper in a session of its own, as a daemon would, and writes its pid.
const detach = `perl -MPOSIX -e 'exit if fork; setsid; open F, ">", "$ENV{OUT}/$ARGV[0]"; print F "$$\n"; close F; ` +
	`%ENV = () if $ARGV[1]; exec "/bin/sleep", 600'`

// leavers has a recipe that stays, with children that try to.
const leavers = `
ci: stay leave
stay:
  #!/bin/sh
  ` + detach + ` daemon >/dev/null 2>&1
  sleep 600 & echo $! >"$OUT/child"
  echo $(ps -o ppid= -p $PPID) >"$OUT/worker"
  echo started; wait
leave:
  @sleep 600 >/dev/null 2>&1 & echo $! >"$OUT/left$ODU_ATTEMPT"
`

func TestBackgroundProcessesLiveUntilTheLaneEnds(t *testing.T) {
	p := newProject(t, `
ci: serve
serve:
  @(until [ -e "$OUT/go" ]; do sleep 0.05; done; echo "late $API_TOKEN"; exec sleep 600) & \
    echo $! >"$OUT/server"; printf done
`)
	p.spec.Env = p.spec.Env.With("API_TOKEN=hunter2hunter2")
	link := p.start(nil)
	lane := p.open(link)
	o := p.run(lane, "serve")
	if !o.exited(0) || !o.LogComplete || !strings.HasPrefix(o.log, "done\nodu: a background process") {
		t.Errorf("got %+v", o)
	}
	p.sh(`touch "$OUT/go"`)
	p.eventually("the lane log has the late output", func() bool { return p.read("lane.log") == "late ***\n" })
	if !alive(p.pid("server")) || p.read("logs/1") != o.log {
		t.Error("the server died, or the sealed log changed")
	}
	p.must(link.Close())
	p.dead("server")
}

func TestAFloodingLeftoverIsCapped(t *testing.T) {
	p := newProject(t, `
ci:
  @(while [ ! -e "$OUT/go" ]; do echo x; done; head -c 20000000 /dev/zero; touch "$OUT/end") & echo main
`)
	if o := p.run(p.lane(), "ci"); !o.exited(0) || !strings.Contains(o.log, "main\n") {
		t.Errorf("exit %+v", o.Finished)
	}
	p.sh(`touch "$OUT/go"`)
	p.eventually("the flood has ended", func() bool {
		_, err := os.Stat(p.path("end"))
		return err == nil && strings.HasSuffix(p.read("lane.log"), "dropped\n")
	})
	if size := len(p.read("lane.log")); size > maxLaneLog+100 {
		t.Errorf("the lane log has %d bytes", size)
	}
}

func TestStopReachesOneNodeOnly(t *testing.T) {
	p := newProject(t, leavers)
	lane := p.lane()
	p.passes(lane, "leave", "")
	done := p.begin(t.Context(), lane, p.job(lane, "stay"))
	p.pid("worker")
	p.pid("daemon")
	p.must(lane.Stop(t.Context(), "stay@test-os", 1))
	p.dead("child", "daemon")
	if o := <-done; !o.stopped() || o.err != nil || !o.LogComplete {
		t.Errorf("got %+v", o)
	}
	if !alive(p.pid("left1")) {
		t.Error("another node's background process died")
	}
	p.must(lane.Stop(t.Context(), "leave@test-os", 1))
	p.dead("left1")

	retry := p.job(lane, "leave")
	retry.Attempt = 2
	if o := <-p.begin(t.Context(), lane, retry); o.stopped() || !alive(p.pid("left2")) {
		t.Errorf("the retry was stopped: %+v", o)
	}
	p.must(lane.Stop(t.Context(), retry.Node, 3))
	retry.Attempt = 3
	if o := <-p.begin(t.Context(), lane, retry); !o.stopped() || p.read("left3") != "" {
		t.Errorf("a job ran after its Stop: %+v", o)
	}
}

func TestTermThenKill(t *testing.T) {
	p := newProject(t, `
ci: deaf polite slow
deaf:
  @trap '' TERM; sleep 600 & echo $! >"$OUT/deaf"; wait
polite:
  @trap 'sleep 0.5; echo cleaned up; exit 0' TERM; sleep 600 & echo $! >"$OUT/polite"; wait
[metadata("odu:timeout=1s")]
slow:
  @sleep 600
`)
	lane := p.lane()
	ctx, cancel := context.WithCancel(t.Context())
	deaf, polite := p.begin(ctx, lane, p.job(lane, "deaf")), p.begin(ctx, lane, p.job(lane, "polite"))
	p.pid("deaf")
	p.pid("polite")
	cancel()
	if o := p.run(lane, "slow"); !o.TimedOut || o.stopped() || !strings.Contains(o.log, "odu:timeout") {
		t.Errorf("slow: %+v", o)
	}
	if o := <-polite; !o.stopped() || !strings.Contains(o.log, "cleaned up") {
		t.Errorf("polite: %+v", o)
	}
	if o := <-deaf; !o.stopped() || o.err != nil {
		t.Errorf("deaf: %+v", o)
	}
	p.dead("deaf", "polite")
}

func TestNoOutputIsLost(t *testing.T) {
	p := newProject(t, `
ci: fatal long
fatal:
  @printf fatal; exit 7
long:
  @head -c 5000000 /dev/zero | tr '\0' x; echo; echo END
`)
	lane := p.lane()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 25 {
				o := <-p.begin(t.Context(), lane, p.job(lane, "fatal"))
				if !o.exited(7) || !o.LogComplete || !strings.HasPrefix(o.log, "fatal") {
					t.Errorf("got %+v", o)
				}
			}
		})
	}
	if o := p.run(lane, "long"); o.log != strings.Repeat("x", 5000000)+"\nEND\n" {
		t.Errorf("a long line gave %d bytes", len(o.log))
	}
	wg.Wait()
}

func TestAnUnwritableLogIsAFault(t *testing.T) {
	p := newProject(t, "ci:\n  @echo $$ >\"$OUT/recipe\"; echo x; sleep 600\n")
	lane := p.lane()
	job := p.job(lane, "ci")
	job.LogPath = p.path(".gitconfig/log")
	if o := <-p.begin(t.Context(), lane, job); o.err == nil || o.LogComplete {
		t.Errorf("got %+v", o)
	}
	p.dead("recipe")
}

func TestAKilledWorkerLeavesNothing(t *testing.T) {
	p := newProject(t, "[metadata(\"ci\", \"odu:copy=.env\")]"+leavers)
	p.sh(`echo KEY=value >.env`)
	p.spec.NoStrict = true
	link := p.start(nil)
	lane := p.open(link)
	p.passes(lane, "leave", "")
	done := p.begin(t.Context(), lane, p.job(lane, "stay"))
	p.pid("daemon")
	if _, err := os.Stat(lane.Workspace + "/.env"); err != nil {
		t.Error(err)
	}
	p.must(syscall.Kill(p.pid("worker"), syscall.SIGKILL))
	if o := <-done; !errors.Is(o.err, ErrLost) || !strings.Contains(o.err.Error(), "killed") || o.LogComplete {
		t.Errorf("got %+v", o)
	}
	<-link.Done()
	p.dead("child", "daemon", "left1")
	if _, err := os.Stat(lane.Workspace + "/.env"); err == nil {
		t.Error("the copied file is still there")
	}
	if next := p.lane(); next.Workspace != lane.Workspace {
		t.Errorf("%s is not free", lane.Workspace)
	}
}

func TestLocksOutlastAStubbornRecipeInTheRightOrder(t *testing.T) {
	p := newProject(t, "ci:\n  @trap '' TERM; echo $$ >\"$OUT/recipe\"; while :; do echo x; sleep 0.02; done\n")
	runLock, err := filelock.Try(p.path("run.lock"))
	p.must(err)
	link := p.start(runLock)
	runLock.Drop()
	lane := p.open(link)
	job := p.job(lane, "ci")
	done := p.begin(t.Context(), lane, job)
	recipe := p.pid("recipe")
	if _, err := filelock.Try(p.path("run.lock")); !errors.Is(err, filelock.ErrHeld) {
		t.Errorf("the worker does not hold the run's lock: %v", err)
	}
	go link.Close()
	_, err = filelock.Wait(t.Context(), p.path("run.lock"))
	p.must(err)
	log := p.read("logs/1")
	// Whether or not the recipe has died by now, a workspace is never shared with it.
	if next := p.lane(); next.Workspace == lane.Workspace && alive(recipe) {
		t.Error("the workspace was reused under a live recipe")
	}
	if o := <-done; !errors.Is(o.err, ErrLost) || o.log != log {
		t.Errorf("the log changed after the run's lock was freed, or no fault: %v", o.err)
	}
	p.dead("recipe")
}

func TestDaemonsAreReapedAndEnded(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("only Linux lets a process adopt orphans")
	}
	p := newProject(t, `
ci: start stop
start:
  @`+detach+` first >/dev/null 2>&1
  @`+detach+` disguised 1 >/dev/null 2>&1
stop:
  @pid=$(cat "$OUT/first"); kill $pid; while kill -0 $pid 2>/dev/null; do sleep 0.02; done
`)
	link := p.start(nil)
	lane := p.open(link)
	p.passes(lane, "start", "")
	p.pid("first")
	p.pid("disguised")
	p.passes(lane, "stop", "")
	p.must(link.Close())
	p.dead("disguised")
}

package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

// TestMain lets the test binary be a daemon, or a program that spawns its arguments.
func TestMain(m *testing.M) {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 5 && args[0] == "daemon":
		err = runDaemon(args[1], surfacedaemon.Identity{SurfaceVersion: args[2], BuildID: args[3]}, args[4])
	case len(args) == 2 && args[0] == "serve":
		err = serve(context.Background(), args[1])
	case len(args) > 1 && args[0] == "spawn":
		dir, _ := os.Getwd()
		err = supervisor.Spawn(
			context.Background(),
			supervisor.Spec{Path: args[1], Args: args[2:], Dir: dir, Log: "spawn.log", Env: os.Environ(), Unit: "my test"},
		)
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runDaemon(dir string, identity surfacedaemon.Identity, quirk string) error {
	home, err := surfacedaemon.OpenHome(dir)
	if err != nil {
		return err
	}
	fmt.Println("started")
	config := surfacedaemon.Config{Home: home, Identity: identity}
	if quirk == "undrainable" {
		config.Drain = func(context.Context) error { return errors.New("there is unsaved work") }
	}
	return surfacedaemon.Run(context.Background(), config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
		switch quirk {
		case "fails":
			return errors.New("the port is taken")
		case "crashes":
			os.Exit(2)
		}
		srv := surface.NewServer(surface.New("app", identity.SurfaceVersion))
		exposure := d.Mount(srv, nil)
		d.Ready()
		return srv.Serve(ctx, d.Listener(), exposure)
	})
}

func newHome(t *testing.T) surfacedaemon.Home {
	t.Helper()
	home, err := surfacedaemon.OpenHome(filepath.Join(t.TempDir(), "home"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if pid, held, _ := home.Holder(); held && pid != os.Getpid() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return home
}

func program(home surfacedaemon.Home, version, build, quirk string) *supervisor.Supervisor {
	return &supervisor.Supervisor{
		Home: home, Want: surfacedaemon.Identity{SurfaceVersion: version, BuildID: build},
		Command: func() (supervisor.Spec, error) {
			self, err := os.Executable()
			return supervisor.Spec{Path: self, Args: []string{"daemon", home.Dir, version, build, quirk}}, err
		},
	}
}

func ensure(t *testing.T, s *supervisor.Supervisor) supervisor.Status {
	t.Helper()
	status, err := s.Ensure(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestTwentySupervisorsSpawnOneDaemon(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	var racing sync.WaitGroup
	statuses := make([]supervisor.Status, 20)
	for i := range statuses {
		racing.Go(func() {
			var err error
			statuses[i], err = program(home, "1.0", "a", "").Ensure(t.Context())
			if err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	started := 0
	for _, status := range statuses {
		if status.Started {
			started++
		}
		if status.PID != statuses[0].PID {
			t.Errorf("daemons %d and %d", status.PID, statuses[0].PID)
		}
	}
	if log, _ := os.ReadFile(home.Log()); started != 1 || strings.Count(string(log), "started") != 1 {
		t.Errorf("%d say that they started it; log: %s", started, log)
	}
}

func TestOnlyAnUpgradeReplacesADaemon(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	first := ensure(t, program(home, "1.1", "a", ""))
	reused := ensure(t, program(home, "1.0", "b", ""))
	if reused.PID != first.PID || !reused.OtherBuild || reused.Started {
		t.Errorf("another build: %+v", reused)
	}
	next := program(home, "2.0", "c", "")
	_, err := next.Ensure(t.Context())
	if skew, ok := errors.AsType[*supervisor.IncompatibleError](err); !ok || skew.Running.PID != first.PID {
		t.Fatalf("another version: %v", err)
	}

	broken := *next
	broken.Command = func() (supervisor.Spec, error) { return supervisor.Spec{}, errors.New("bad setting") }
	_, err = broken.Upgrade(t.Context())
	if pid, _, _ := home.Holder(); err == nil || pid != first.PID {
		t.Fatalf("an upgrade with no successor: %v, holder %d", err, pid)
	}

	// An old client that keeps coming back must not win the home in the gap.
	ctx, cancel := context.WithCancel(t.Context())
	var pestering sync.WaitGroup
	pestering.Go(func() {
		for ctx.Err() == nil {
			_, _ = program(home, "1.1", "a", "").Ensure(ctx)
			time.Sleep(time.Millisecond)
		}
	})
	upgraded, err := next.Upgrade(t.Context())
	cancel()
	pestering.Wait()
	if err != nil || upgraded.BuildID != "c" || !upgraded.Started {
		t.Fatalf("upgrade: %+v, %v", upgraded, err)
	}
	for _, want := range []bool{true, false} {
		if stopped, err := next.Stop(t.Context()); stopped != want || err != nil {
			t.Errorf("Stop = %v, %v; want %v", stopped, err, want)
		}
	}
	if _, err := os.Stat(home.Socket); err == nil {
		t.Error("the socket is left")
	}
}

func TestAFailedStartIsToldInTheDaemonsWords(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	for quirk, want := range map[string]string{
		"fails": "the port is taken", "crashes": "exited before it was ready; see " + home.Log(),
	} {
		_, err := program(home, "1.0", "a", quirk).Ensure(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", quirk, err)
		}
	}
}

func TestAKilledDaemonIsReplaced(t *testing.T) {
	t.Parallel()
	s := program(newHome(t), "1.0", "a", "")
	first := ensure(t, s)
	_ = syscall.Kill(first.PID, syscall.SIGKILL)
	eventually(t, "the lock is free", func() bool { _, held, _ := s.Home.Holder(); return !held })
	if second := ensure(t, s); !second.Started {
		t.Errorf("%+v", second)
	}
}

func TestARefusedDrainIsRespected(t *testing.T) {
	t.Parallel()
	s := program(newHome(t), "1.0", "a", "undrainable")
	first := ensure(t, s)
	_, err := s.Upgrade(t.Context())
	if !errors.As(err, new(*surfacedaemon.DrainRefused)) || !strings.Contains(err.Error(), "unsaved work") {
		t.Errorf("upgrade: %v", err)
	}
	if again := ensure(t, s); again.PID != first.PID {
		t.Error("it was replaced")
	}
}

func TestAWedgedDaemonIsReportedAndOnlyStopKillsIt(t *testing.T) {
	t.Parallel()
	s := program(newHome(t), "1.0", "a", "")
	wedged := ensure(t, s)
	_ = syscall.Kill(wedged.PID, syscall.SIGSTOP)
	eventually(t, "it is stopped", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(wedged.PID)).Output()
		return strings.Contains(string(state), "T")
	})
	s.Patience = 300 * time.Millisecond
	if _, err := s.Ensure(t.Context()); !errors.Is(err, supervisor.ErrSilent) {
		t.Fatal(err)
	}
	s.Patience = 9 * time.Second
	if stopped, err := s.Stop(t.Context()); !stopped || err != nil {
		t.Fatal(stopped, err)
	}
}

func TestAStrangerOnTheSocketIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	theirs := program(newHome(t), "1.0", "a", "")
	stranger := ensure(t, theirs)
	ours := program(newHome(t), "1.0", "a", "")
	if err := os.Symlink(theirs.Home.Socket, ours.Home.Socket); err != nil {
		t.Fatal(err)
	}
	if _, err := ours.Ensure(t.Context()); err == nil || !strings.Contains(err.Error(), "is not the daemon of") {
		t.Errorf("ensure: %v", err)
	}
	if stopped, err := ours.Stop(t.Context()); stopped || err != nil || ensure(t, theirs).PID != stranger.PID {
		t.Errorf("stop: %v, %v", stopped, err)
	}
}

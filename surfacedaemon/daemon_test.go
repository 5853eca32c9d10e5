package surfacedaemon_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
)

var (
	app       = surface.New("app", "1.0")
	isPrivate = surface.NewProcedure[struct{}, bool](app, "caller.private", "")
)

func openHome(t *testing.T, dir string) surfacedaemon.Home {
	t.Helper()
	home, err := surfacedaemon.OpenHome(dir)
	if err != nil {
		t.Fatal(err)
	}
	return home
}

// start runs a daemon in this process. ended gives the cause of its end.
func start(t *testing.T, config surfacedaemon.Config, beforeReady func(*surfacedaemon.Daemon)) (ended <-chan error) {
	t.Helper()
	ready, causes, done := make(chan struct{}), make(chan error, 1), make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		var cause error
		err := surfacedaemon.Run(t.Context(), config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
			srv := surface.NewServer(app)
			isPrivate.Serve(
				srv,
				func(ctx context.Context, _ struct{}) (bool, error) { return surface.CallerFrom(ctx).Private, nil },
			)
			exposure := d.Mount(srv, surface.Expose(isPrivate))
			if beforeReady != nil {
				beforeReady(d)
			}
			d.Ready()
			close(ready)
			defer func() { cause = context.Cause(ctx) }()
			return srv.Serve(ctx, d.Listener(), exposure)
		})
		causes <- errors.Join(err, cause)
	}()
	select {
	case <-ready:
	case err := <-causes:
		t.Fatal(err)
	}
	return causes
}

func endsBecause(t *testing.T, ended <-chan error, want string) {
	t.Helper()
	select {
	case cause := <-ended:
		if cause == nil || !strings.Contains(cause.Error(), want) {
			t.Errorf("it ended because %v, want %q", cause, want)
		}
	case <-time.After(time.Minute):
		t.Fatal("it did not end")
	}
}

func dial(t *testing.T, home surfacedaemon.Home) *surface.Client {
	client := surface.NewClient(surface.DialUnix(home.Socket))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestOneDaemonPerHomeSaysWhatItIsAndDrains(t *testing.T) {
	config := surfacedaemon.Config{
		Home:     openHome(t, t.TempDir()+"/home"),
		Identity: surfacedaemon.Identity{SurfaceVersion: "1.0", BuildID: "b"},
	}
	ended := start(t, config, nil)
	if err := surfacedaemon.Run(t.Context(), config, nil); !errors.Is(err, surfacedaemon.ErrRunning) {
		t.Errorf("a second daemon: %v", err)
	}
	client := dial(t, config.Home)
	hello, err := surfacedaemon.AskHello(t.Context(), client)
	if err != nil || hello.Identity != config.Identity || hello.PID != os.Getpid() || hello.StateRoot != config.Home.Dir {
		t.Errorf("hello: %+v, %v", hello, err)
	}
	if private, err := isPrivate.Call(t.Context(), client, struct{}{}); !private {
		t.Errorf("the socket's callers are not private: %v", err)
	}
	_ = surfacedaemon.AskDrain(t.Context(), client)
	endsBecause(t, ended, "asked to stop")
	if _, held, err := config.Home.Holder(); held || err != nil {
		t.Errorf("afterwards: held %v, %v", held, err)
	}
}

func TestAHomeTooDeepForASocketWorksByAnyName(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("d", 120))
	home := openHome(t, deep)
	start(t, surfacedaemon.Config{Home: home}, nil)
	link := filepath.Join(t.TempDir(), "l")
	if err := os.Symlink(deep, link); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", t.TempDir())
	if _, err := surfacedaemon.AskHello(t.Context(), dial(t, openHome(t, link))); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Dir(home.Socket)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
}

func TestAHomeOpenToOthersIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := surfacedaemon.OpenHome(dir); err == nil || !strings.Contains(err.Error(), "chmod") {
		t.Error(err)
	}
}

func TestADaemonThatNobodyCanFindExits(t *testing.T) {
	for name, lose := range map[string]func(surfacedaemon.Home) error{
		"home deleted": func(h surfacedaemon.Home) error { return os.RemoveAll(h.Dir) },
		"home moved":   func(h surfacedaemon.Home) error { return os.Rename(h.Dir, h.Dir+".old") },
		"parent moved": func(h surfacedaemon.Home) error {
			return os.Rename(filepath.Dir(h.Dir), filepath.Dir(h.Dir)+".old")
		},
		"socket deleted": func(h surfacedaemon.Home) error { return os.Remove(h.Socket) },
	} {
		t.Run(name, func(t *testing.T) {
			home := openHome(t, t.TempDir()+"/state/home")
			ended := start(t, surfacedaemon.Config{Home: home}, nil)
			if err := lose(home); err != nil {
				t.Fatal(err)
			}
			endsBecause(t, ended, "deleted")
		})
	}
}

func TestAnIdleDaemonWaitsForItsWorkAndItsClients(t *testing.T) {
	const idle = 10 * time.Millisecond
	home := openHome(t, t.TempDir()+"/home")
	var workDone func()
	ended := start(
		t,
		surfacedaemon.Config{Home: home, Lifetime: surfacedaemon.Lifetime{Idle: idle}},
		func(d *surfacedaemon.Daemon) { workDone = d.Busy() },
	)
	client := dial(t, home)
	for _, next := range []func(){workDone, func() { _ = client.Close() }} {
		time.Sleep(10 * idle)
		if _, err := surfacedaemon.AskHello(t.Context(), client); err != nil {
			t.Fatal(err)
		}
		next()
	}
	endsBecause(t, ended, "idle")
}

func TestABoundDaemonEndsWithItsProcess(t *testing.T) {
	owner := exec.CommandContext(t.Context(), "sleep", "600")
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	config := surfacedaemon.Config{
		Home:     openHome(t, t.TempDir()+"/home"),
		Lifetime: surfacedaemon.Lifetime{Process: owner.Process.Pid},
	}
	ended := start(t, config, nil)
	if _, err := surfacedaemon.AskHello(t.Context(), dial(t, config.Home)); err != nil {
		t.Fatal(err)
	}
	_, _ = owner.Process.Kill(), owner.Wait()
	endsBecause(t, ended, "exited")
	if err := surfacedaemon.Run(t.Context(), config, nil); err == nil {
		t.Error("bound to a process that is gone")
	}
}

package surfacecli_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/odu-ci/odu/surface"
)

// A follower is the real program, streaming from a server on a socket.
type follower struct {
	*app
	t          *testing.T
	cmd        *exec.Cmd
	stdout     io.ReadCloser
	lines      *bufio.Scanner
	stderr     strings.Builder
	stopServer context.CancelFunc
}

func follow(t *testing.T, args ...string) *follower {
	f := &follower{app: newApp(), t: t}
	dir, err := os.MkdirTemp("", "cli") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "s")
	listener, err := surface.ListenUnix(socket)
	if err != nil {
		t.Fatal(err)
	}
	serving, stop := context.WithCancel(t.Context())
	f.stopServer = stop
	go func() { _ = f.srv.Serve(serving, listener, public) }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f.cmd = exec.CommandContext(ctx, os.Args[0], args...)
	f.cmd.Env = append(os.Environ(), "SURFACECLI_TEST_SOCKET="+socket, "GORACE=atexit_sleep_ms=0")
	f.cmd.Stderr = &f.stderr
	if f.stdout, err = f.cmd.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	f.lines = bufio.NewScanner(f.stdout)
	if err := f.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *follower) wantLine(want string) {
	f.t.Helper()
	if f.lines.Scan(); f.lines.Text() != want {
		f.t.Fatalf("got %q, want %q", f.lines.Text(), want)
	}
}

func (f *follower) wantExit(code int, stderr string) {
	f.t.Helper()
	_ = f.cmd.Wait() // the code is checked below
	got := f.stderr.String()
	if f.cmd.ProcessState.ExitCode() != code || !strings.Contains(got, stderr) || stderr == "" && got != "" {
		f.t.Errorf("%v, stderr %q; want exit %d, %q", f.cmd.ProcessState, got, code, stderr)
	}
}

func TestWatchPrintsASnapshotThenDeltasUntilInterrupted(t *testing.T) {
	f := follow(t, "watch", "processes")
	f.wantLine(`{"kind":"snapshot","entries":[["1",{"pid":1,"command":"init"}]]}`)
	f.items.Delete("1")
	f.wantLine(`{"kind":"delta","upserts":[],"removes":["1"]}`)
	if err := f.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	f.wantExit(130, "")
}

func TestFollowingAnItemEndsWithExitThreeWhenTheLinkIsLost(t *testing.T) {
	f := follow(t, "get", "processes", "2", "--follow")
	f.wantLine(`{"member":"processes","key":"2","present":false,"why":"absent"}`)
	f.items.Put("2", process{2, "sh"})
	f.wantLine(`{"pid":2,"command":"sh"}`)
	f.stopServer()
	f.wantExit(3, "no answer from")
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	f := follow(t, "get", "count", "1000000000", "--follow")
	f.wantLine("1")
	_ = f.stdout.Close()
	f.wantExit(0, "")
}

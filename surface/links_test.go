package surface_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s") // t.TempDir is too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func serveUnix(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
	path := socketPath(t)
	l, err := surface.ListenUnix(path)
	check(t, err)
	served := async(func() error { return srv.Serve(t.Context(), l, e) })
	c := surface.NewClient(surface.DialUnix(path))
	t.Cleanup(func() {
		check(t, errors.Join(c.Close(), receive(t, served)))
		if _, err := os.Stat(path); err == nil {
			t.Error("the socket was left behind")
		}
	})
	return c
}

func TestDirectLink(t *testing.T) {
	surfacetest.TestLink(t, func(_ *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		return srv.Client(e, surface.Caller{})
	})
}

func TestUnixLink(t *testing.T) { surfacetest.TestLink(t, serveUnix) }

func TestPipeLink(t *testing.T) {
	surfacetest.TestLink(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		return surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
			serverIn, clientOut, err1 := os.Pipe()
			clientIn, serverOut, err2 := os.Pipe()
			if err := errors.Join(err1, err2); err != nil {
				return nil, err
			}
			io.WriteString(serverOut, "Welcome!\nno newline"+stdio.Greeting)
			async(func() error {
				return srv.ServeConn(t.Context(), stdio.Pipes(serverIn, serverOut), e, surface.Caller{})
			})
			return stdio.AwaitGreeting(ctx, stdio.Pipes(clientIn, clientOut))
		}, surface.Window(0)) // one chunk at a time, as Kolu's clients have it
	})
}

func TestUnixCallersArePrivate(t *testing.T) {
	_, srv := newServer()
	callers := make(chan surface.Caller, 1)
	who := action(srv, "who", func(ctx context.Context) error { callers <- surface.CallerFrom(ctx); return nil })
	check(t, call(t.Context(), serveUnix(t, srv, surface.Expose(who)), who))
	equal(t, <-callers, surface.Caller{Link: "unix", Private: true})
}

func TestListenUnixReplacesOnlyADeadSocket(t *testing.T) {
	path := socketPath(t)
	check(t, os.WriteFile(path, []byte("mine"), 0o600))
	_, err := surface.ListenUnix(path)
	wantText(t, err, "not a socket")
	check(t, os.Remove(path))

	old, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	check(t, err)
	if _, err := surface.ListenUnix(path); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("over a live socket: %v", err)
	}
	old.SetUnlinkOnClose(false)
	check(t, old.Close())
	l, err := surface.ListenUnix(path)
	check(t, err)
	check(t, l.Close())

	check(t, os.Chmod(filepath.Dir(path), 0o755))
	_, err = surface.ListenUnix(path)
	wantText(t, err, "open to other users")
	_, err = surface.ListenUnix(path + strings.Repeat("x", 200))
	wantText(t, err, "shorter")
}

func TestAwaitGreetingSaysWhatCameInstead(t *testing.T) {
	for output, want := range map[string]string{
		"sh: agent: not found\n":                                  "agent: not found",
		`{"surfaceStdioGate":{"v":1,"verdict":"refused"}}` + "\n": "refused the link",
		strings.Repeat("y", 2<<20):                                "1 MiB",
	} {
		_, w := io.Pipe()
		_, err := stdio.AwaitGreeting(t.Context(), stdio.Pipes(io.NopCloser(strings.NewReader(output)), w))
		wantText(t, err, want)
	}
	near, _ := net.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := stdio.AwaitGreeting(ctx, near); !errors.Is(err, context.Canceled) {
		t.Errorf("from a silent peer: %v", err)
	}
}

func startChild(t *testing.T) (cmd *exec.Cmd, stdin io.WriteCloser, stdout io.ReadCloser) {
	cmd = exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "SURFACE_TEST_STDIO=1"), os.Stderr
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err = cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	return cmd, stdin, stdout
}

func TestLessonStdioGreetsFirstInFrozenWords(t *testing.T) {
	cmd, stdin, stdout := startChild(t)
	const frozen = `{"surfaceStdioGate":{"v":1,"verdict":"ready"}}` + "\n"
	got := make([]byte, len(frozen))
	_, err := io.ReadFull(stdout, got)
	check(t, err)
	equal(t, string(got), frozen)
	c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) { return stdio.Pipes(stdout, stdin), nil })
	link, _, err := c.Read(t.Context(), "surface/flood/get", nil)
	check(t, err)
	equal(t, string(link), `"stdio"`)
	check(t, errors.Join(c.Close(), receive(t, async(cmd.Wait))))
}

func TestLessonABrokenPipeIsAnOrderlyEnd(t *testing.T) {
	cmd, stdin, stdout := startChild(t)
	_, err := io.ReadFull(stdout, make([]byte, len(stdio.Greeting)))
	check(t, errors.Join(err, stdout.Close()))
	io.WriteString(stdin, `{"_tag":"Ping"}`+"\n")
	check(t, receive(t, async(cmd.Wait))) // with its input still open
}

func TestLessonALostLinkFailsItsCallsAndReplaysNone(t *testing.T) {
	_, srv := newServer()
	started := make(chan none, 2)
	hang := action(srv, "hang", func(ctx context.Context) error { started <- none{}; <-ctx.Done(); return nil })
	wire := &cable{srv: srv, e: surface.Expose(hang)}
	c := wire.client(t)
	ended := async(func() error { return call(t.Context(), c, hang) })
	receive(t, started)
	wire.setDown(true)
	wantCode(t, receive(t, ended), surface.Transport, surface.CodeLinkLost)

	err := call(t.Context(), c, hang)
	wantCode(t, err, surface.Transport, surface.CodeUnreachable)
	equal(t, errors.Is(err, os.ErrNotExist), true)

	// Nor is a dead link kept once the server is back.
	wire.setDown(false)
	_, err = surface.Live.Call(t.Context(), c, surface.Empty{})
	check(t, err)
	equal(t, len(started), 0)
}

func TestHeartbeatDropsOnlyASilentLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		beat := surface.Heartbeat(5*time.Second, 10*time.Second)
		_, srv := newServer()
		slow := action(srv, "slow", func(context.Context) error { time.Sleep(time.Hour); return nil })
		check(t, call(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(slow), beat), slow))

		near, _ := net.Pipe()
		halfOpen := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) { return near, nil }, beat)
		defer halfOpen.Close()
		wantText(t, call(t.Context(), halfOpen, slow), "heartbeat")
	})
}

func TestClientStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		fail := errors.New("broken")
		feed := surface.NewStream[none, int](s, "feed", "")
		feed.Serve(srv, func(_ context.Context, _ none, send func(int) error) error {
			if fail != nil {
				return fail
			}
			return send(1)
		})
		wire := &cable{srv: srv, e: surface.Expose(feed)}
		c := wire.client(t)
		var seen []surface.Status
		go func() {
			for status := range c.WatchStatus(t.Context()) {
				seen = append(seen, status)
			}
		}()
		want := func(state surface.ClientState, failed ...string) {
			t.Helper()
			synctest.Wait()
			got := seen[len(seen)-1]
			equal(t, got, surface.Status{State: state, Failed: failed, Err: c.Status().Err})
			equal(t, got.Err != nil, state == surface.Disconnected)
			synctest.Wait()
		}
		want(surface.Idle)
		check(t, c.Connect(t.Context()))
		want(surface.Connected)
		_, _, err := c.Read(t.Context(), feed.Tag("get"), nil)
		wantCode(t, err, surface.Fault, surface.CodeInternal)
		want(surface.Degraded, "surface/feed/get")
		fail = nil
		_, _, err = c.Read(t.Context(), feed.Tag("get"), nil)
		check(t, err)
		want(surface.Connected)
		wire.setDown(true)
		want(surface.Disconnected)
		check(t, c.Close())
		want(surface.Closed)
		wantCode(t, c.Connect(t.Context()), surface.Transport, surface.CodeClosed)
	})
}

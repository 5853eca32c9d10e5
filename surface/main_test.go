package surface_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surface/surfacetest"
)

type none = struct{}

func TestMain(m *testing.M) {
	if os.Getenv("SURFACE_TEST_STDIO") != "" {
		serveStdio()
		return
	}
	goleak.VerifyTestMain(m)
}

// serveStdio is the test binary as a child that floods its output.
func serveStdio() {
	s, srv := newServer()
	flood := surface.NewStream[none, string](s, "flood", "")
	flood.Serve(srv, func(ctx context.Context, _ none, send func(string) error) (err error) {
		for err == nil {
			err = send(surface.CallerFrom(ctx).Link)
		}
		return err
	})
	if err := stdio.Serve(context.Background(), srv, surface.Expose(flood)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newServer(opts ...surface.ServerOption) (*surface.Surface, *surface.Server) {
	s := surface.New("test", "1.0")
	quiet := []surface.ServerOption{surface.WithLogger(slog.New(slog.DiscardHandler))}
	return s, surface.NewServer(s, append(quiet, opts...)...)
}

func action(srv *surface.Server, name string, run func(context.Context) error) *surface.Procedure[none, none] {
	p := surface.NewProcedure[none, none](srv.Surface(), name, "")
	p.Serve(srv, func(ctx context.Context, _ none) (none, error) { return none{}, run(ctx) })
	return p
}

func echo[T any](srv *surface.Server, name string) *surface.Procedure[T, T] {
	p := surface.NewProcedure[T, T](srv.Surface(), name, "")
	p.Serve(srv, func(_ context.Context, v T) (T, error) { return v, nil })
	return p
}

func call(ctx context.Context, c *surface.Client, p *surface.Procedure[none, none]) error {
	_, err := p.Call(ctx, c, none{})
	return err
}

func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

func receive[T any](t *testing.T, ch <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-ch:
	case <-time.After(surfacetest.Patience):
		t.Fatal("timed out")
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantCode(t testing.TB, err error, kind surface.ErrorKind, code string) {
	t.Helper()
	if e, ok := errors.AsType[*surface.Error](err); !ok || e.Kind != kind || e.Code != code {
		t.Errorf("got %#v; want %s %s", err, kind, code)
	}
}

func wantText(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q lacks %q", fmt.Sprint(got), part)
		}
	}
}

// A peer speaks the wire by hand.
type peer struct {
	t      *testing.T
	conn   net.Conn
	lines  *bufio.Reader
	served <-chan error
}

func newPeer(t *testing.T, srv *surface.Server, e *surface.Exposure) *peer {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	check(t, near.SetDeadline(time.Now().Add(surfacetest.Patience)))
	return &peer{
		t,
		near,
		bufio.NewReader(near),
		async(func() error { return srv.ServeConn(t.Context(), far, e, surface.Caller{}) }),
	}
}

func (p *peer) send(line string) {
	p.t.Helper()
	_, err := io.WriteString(p.conn, line+"\n")
	check(p.t, err)
}

func (p *peer) request(id int, tag, payload string) {
	p.t.Helper()
	p.send(fmt.Sprintf(`{"_tag":"Request","id":%d,"tag":"surface/%s","payload":%s,"headers":[]}`, id, tag, payload))
}

func (p *peer) read() string {
	p.t.Helper()
	line, err := p.lines.ReadString('\n')
	check(p.t, err)
	return strings.TrimSuffix(line, "\n")
}

func (p *peer) expect(line string) {
	p.t.Helper()
	equal(p.t, p.read(), line)
}

// A cable is a link that a test can cut, and keep cut.
type cable struct {
	srv *surface.Server
	e   *surface.Exposure

	mu   sync.Mutex
	conn net.Conn
	down bool
}

func (c *cable) client(t *testing.T) *surface.Client {
	client := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.down {
			return nil, os.ErrNotExist
		}
		near, far := net.Pipe()
		c.conn = far
		async(func() error { return c.srv.ServeConn(t.Context(), far, c.e, surface.Caller{}) })
		return near, nil
	})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (c *cable) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
	if down && c.conn != nil {
		_ = c.conn.Close()
	}
}

// logLines is a log's output, a record at a time.
type logLines chan string

func (l logLines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

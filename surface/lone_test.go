package surface_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odu-ci/odu/surface"
)

// A tightSocket is full after any write that its peer has not read.
type tightSocket struct{ net.Conn }

func (tightSocket) OnSocket() bool { return true }

func TestAnAnswerDoesNotShowThatLaterFramesWereRead(t *testing.T) {
	near, far := net.Pipe()
	c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) { return tightSocket{near}, nil })
	defer c.Close()
	server := &peer{t: t, conn: far, lines: bufio.NewReader(far)}
	answerCalls(t, c, server, aRun)
	ctx, cancel := context.WithCancel(t.Context())
	watching := async(func() error { _, _, err := c.Read(ctx, "feed", nil); return err })
	server.read()
	answered := async(func() error { _, err := c.Call(t.Context(), "x", nil); return err })
	server.read()
	cancel()
	wantText(t, server.read(), "Interrupt")
	equal(t, receive(t, watching), context.Canceled)
	server.succeed(aRun + 1)
	check(t, receive(t, answered))
	wantGivenUp(t, c, "")
}

func TestAnAnswerDoesNotShowThatLaterPingsWereRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) { return tightSocket{near}, nil }, surface.Heartbeat(time.Hour, time.Hour))
		defer c.Close()
		server := &peer{t: t, conn: far, lines: bufio.NewReader(far)}
		answerCalls(t, c, server, 17) // the last before a lone one, whose wait would stop the bubble's clock
		wantText(t, server.read(), "Ping")
		synctest.Wait()
		wantGivenUp(t, c, "")
	})
}

// aRun is enough calls for the next to be lone.
const aRun = 20

// answerCalls has c make n calls one at a time, with the ids from 0.
func answerCalls(t *testing.T, c *surface.Client, server *peer, n int) {
	for id := range n {
		answered := async(func() error { _, err := c.Call(t.Context(), "x", nil); return err })
		server.read()
		server.succeed(id)
		check(t, receive(t, answered))
	}
}

func (p *peer) succeed(id int) {
	p.send(fmt.Sprintf(`{"_tag":"Exit","requestId":%d,"exit":{"_tag":"Success"}}`, id))
}

func wantGivenUp(t *testing.T, c *surface.Client, text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := receive(t, async(func() error { _, err := c.Call(ctx, "x", []byte(`"`+text+`"`)); return err }))
	equal(t, err, context.DeadlineExceeded)
}

func TestAServerThatFreezesHoldsNoCaller(t *testing.T) {
	large := strings.Repeat("x", 400<<10)
	for _, texts := range [][]string{{"", large, ""}, {large, "", ""}} {
		path := socketPath(t)
		l, err := surface.ListenUnix(path)
		check(t, err)
		c := surface.NewClient(surface.DialUnix(path))
		check(t, c.Connect(t.Context()))
		conn, err := l.Accept()
		check(t, err)
		answerCalls(t, c, &peer{t: t, conn: conn, lines: bufio.NewReader(conn)}, aRun)
		for _, text := range texts {
			wantGivenUp(t, c, text)
		}
		check(t, errors.Join(c.Close(), conn.Close(), l.Close()))
	}
}

func TestAQuickProcedureThatTurnsSlowHoldsUpNothing(t *testing.T) {
	s, srv := newServer()
	started, cancelled := make(chan none), make(chan none)
	p := surface.NewProcedure[bool, none](s, "p", "")
	p.Serve(srv, func(ctx context.Context, hang bool) (none, error) {
		if hang {
			started <- none{}
			<-ctx.Done()
			cancelled <- none{}
		}
		return none{}, nil
	})
	c := serveUnix(t, srv, surface.Expose(p))
	call := func(ctx context.Context, hang bool) <-chan error {
		return async(func() error { _, err := p.Call(ctx, c, hang); return err })
	}
	for range 20 {
		for range 2 * aRun {
			check(t, receive(t, call(t.Context(), false)))
		}
		ctx, cancel := context.WithCancel(t.Context())
		slow := call(ctx, true)
		receive(t, started)
		check(t, receive(t, call(t.Context(), false)))
		cancel()
		equal(t, receive(t, slow), context.Canceled)
		receive(t, cancelled)
	}
}

func TestLinksThatTakeTurnsGetTheirOwnAnswers(t *testing.T) {
	_, srv := newServer()
	p := echo[string](srv, "echo")
	var earlier *surface.Client
	for link := range 8 {
		c := serveUnix(t, srv, surface.Expose(p))
		for n := range 100 {
			if n == 10*link && earlier != nil {
				go earlier.Close() // whose goroutine may hold the slot
			}
			want := fmt.Sprint(link, n)
			check(t, receive(t, async(func() error {
				got, err := p.Call(t.Context(), c, want)
				equal(t, got, want)
				return err
			})))
		}
		earlier = c
	}
}

// A goroutine carries profiler labels, and perhaps a locked thread, that belong to its link.
func TestNoGoroutineServesTwoLinks(t *testing.T) {
	s, srv := newServer()
	goroutine := surface.NewProcedure[bool, string](s, "goroutine", "")
	goroutine.Serve(srv, func(_ context.Context, tell bool) (string, error) {
		if !tell { // which would take too long for a lone call
			return "", nil
		}
		stack := make([]byte, 64)
		return strings.Fields(string(stack[:runtime.Stack(stack, false)]))[1], nil
	})
	served := map[string]int{}
	for link := range 20 {
		c := serveUnix(t, srv, surface.Expose(goroutine))
		for _, tell := range []bool{true, false} {
			for n := range 2 * aRun {
				id, err := goroutine.Call(t.Context(), c, tell && n%aRun == aRun-1)
				check(t, err)
				if other, seen := served[id]; id != "" && seen && other != link {
					t.Fatalf("goroutine %s served links %d and %d", id, other, link)
				}
				served[id] = link
			}
		}
	}
}

func TestShutdownOutlastsALoneAnswerThatIsBeingWritten(t *testing.T) {
	for _, reads := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			_, srv := newServer()
			e := surface.Expose(echo[int](srv, "echo"))
			near, far := net.Pipe()
			defer near.Close()
			client := &peer{t, near, bufio.NewReader(near), async(func() error { return srv.ServeConn(t.Context(), tightSocket{far}, e, surface.Caller{}) })}
			for id := range 16 {
				client.request(id, "echo", "0")
				client.read()
			}
			synctest.Wait()
			client.request(16, "echo", "7")
			synctest.Wait()
			down := async(func() error { return srv.Shutdown(t.Context()) })
			synctest.Wait()
			if reads {
				wantText(t, client.read(), `"value":7`)
			}
			check(t, errors.Join(receive(t, down), receive(t, client.served)))
		})
	}
}

package surface_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

type busy struct {
	Why string `json:"why"`
}

func (b busy) Error() string    { return "busy: " + b.Why }
func (busy) RefusalTag() string { return "Busy" }

func TestFramesAreKolus(t *testing.T) {
	s, srv := newServer()
	surface.Refuses[busy](s)
	type hi struct {
		Text string `json:"text"`
	}
	rows := surface.NewCollection[int](s, "rows", "")
	upsert := surface.NewUpsert(rows, "")
	items := rows.Serve(srv)
	items.Put("a", 1)
	p := newPeer(t, srv, surface.Expose(echo[hi](srv, "b.echo"), rows, upsert,
		action(srv, "b.refuse", func(context.Context) error { return busy{"lunch"} }),
		action(srv, "b.crash", func(context.Context) error { panic("boom") })))

	p.send(
		`{"_tag":"Request","id":"x","tag":"surface/b/echo","payload":{"text":"hi"},"headers":[],` +
			`"traceId":"t","sampled":true}`,
	)
	p.expect(`{"_tag":"Exit","requestId":"x","exit":{"_tag":"Success","value":{"text":"hi"}}}`)
	p.request(2, "b/refuse", "null")
	p.expect(
		`{"_tag":"Exit","requestId":2,"exit":{"_tag":"Failure","cause":[{"_tag":"Fail",` +
			`"error":{"_tag":"Busy","why":"lunch"}}]}}`,
	)
	p.request(3, "b/crash", "{}")
	p.expect(
		`{"_tag":"Exit","requestId":3,"exit":{"_tag":"Failure","cause":[{"_tag":"Die",` +
			`"defect":{"name":"Error","message":"internal error; the server's log has the detail","code":"internal"}}]}}`,
	)

	p.request(4, "rows/deltas", "null")
	p.expect(`{"_tag":"Chunk","requestId":4,"values":[{"kind":"snapshot","entries":[["a",1]]}]}`)
	items.Delete("a")
	p.request(5, "rows/upsert", `{"key":"b","value":2}`)
	p.expect(`{"_tag":"Exit","requestId":5,"exit":{"_tag":"Success","value":null}}`)
	p.send(`{"_tag":"Ack","requestId":4}`) // both changes waited for it
	p.expect(`{"_tag":"Chunk","requestId":4,"values":[{"kind":"delta","upserts":[["b",2]],"removes":["a"]}]}`)
	p.send(`{"_tag":"Interrupt","requestId":4}`)
	p.expect(`{"_tag":"Exit","requestId":4,"exit":{"_tag":"Failure","cause":[{"_tag":"Interrupt","fiberId":0}]}}`)

	p.request(6, "rows/get", `{"key":"later"}`)
	p.send(`{"_tag":"Ping"}`)
	p.expect(`{"_tag":"Pong"}`)
	items.Put("later", 3)
	p.expect(`{"_tag":"Chunk","requestId":6,"values":[3]}`)
}

func TestABrokenPeerLosesOnlyItsLink(t *testing.T) {
	_, srv := newServer()
	hang := action(srv, "hang", func(ctx context.Context) error { <-ctx.Done(); return nil })
	const request = `{"_tag":"Request","id":1,"tag":"surface/hang"}` + "\n"
	for want, input := range map[string]string{
		"malformed":   "GET / HTTP/1.1\r\n",
		"in use":      request + request,
		"larger than": strings.Repeat("x", surface.MaxFrame+2),
	} {
		p := newPeer(t, srv, surface.Expose(hang))
		go io.WriteString(p.conn, input)
		_, _ = io.Copy(io.Discard, p.conn)
		err := receive(t, p.served)
		wantText(t, err, want)
		equal(t, errors.Is(err, surface.ErrFrameTooLarge), want == "larger than")
	}
	_, err := surface.Live.Call(t.Context(), surfacetest.NewClient(t, srv, nil), surface.Empty{})
	check(t, err)
}

// endless sends 1 KiB items for as long as it can, and counts them.
func endless(srv *surface.Server, sent *atomic.Int64) *surface.Stream[none, string] {
	feed := surface.NewStream[none, string](srv.Surface(), "feed", "")
	feed.Serve(srv, func(_ context.Context, _ none, send func(string) error) error {
		for item := strings.Repeat("x", 1<<10); ; sent.Add(1) {
			if err := send(item); err != nil {
				return err
			}
		}
	})
	return feed
}

func TestLessonOneAckReleasesTheWholeBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, srv := newServer()
		var sent atomic.Int64
		p := newPeer(t, srv, surface.Expose(endless(srv, &sent)))
		p.request(1, "feed/get", "null")
		p.read()
		synctest.Wait()
		p.send(`{"_tag":"Ack","requestId":1}`)
		if items := strings.Count(p.read(), `x"`); items < 200 {
			t.Errorf("one round trip carried %d items", items)
		}
	})
}

func TestLessonTheWindowIsWideButBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, srv := newServer()
		var sent atomic.Int64
		feed := endless(srv, &sent)
		c := surfacetest.NewClient(t, srv, surface.Expose(feed), surface.Window(2<<20))
		surfacetest.Follow(t, feed.Watch(t.Context(), c, none{})).Next()
		synctest.Wait()
		if kib := sent.Load(); kib < 1900 || kib > 3000 {
			t.Errorf("%d KiB were sent to a stalled reader with a window of 2 MiB", kib)
		}
		_, err := surface.Live.Call(t.Context(), c, surface.Empty{})
		check(t, err)
	})
}

func TestAPeerThatNeverReadsCostsBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, srv := newServer()
		var sent, pings atomic.Int64
		p := newPeer(t, srv, surface.Expose(endless(srv, &sent)))
		p.send(`{"_tag":"Request","id":1,"tag":"surface/feed/get","headers":[["surface-window","999999999999"]]}`)
		go func() {
			for err := error(nil); err == nil; pings.Add(1) {
				_, err = io.WriteString(p.conn, `{"_tag":"Ping"}`+"\n")
			}
		}()
		synctest.Wait()
		if sent.Load() > 2000 || pings.Load() > 2000 {
			t.Errorf("the server took %d KiB and %d pings", sent.Load(), pings.Load())
		}
	})
}

// messages records how the frames of a link are cut into writes.
type messages struct {
	net.Conn
	t      *testing.T
	binary *atomic.Int64
}

func (m messages) Write(p []byte) (int, error) {
	if p[0] != '{' || p[len(p)-1] != '\n' || len(p) > 2<<20 || strings.Contains(string(p), "\xff") {
		m.t.Errorf("a write of %d bytes is not a few whole text frames", len(p))
	}
	return m.Conn.Write(p)
}

func (m messages) WriteBinary(p []byte) (int, error) {
	m.binary.Add(int64(len(p)))
	return m.Conn.Write(p)
}

func TestWritesAreWholeFramesAndBytesAreNotEncoded(t *testing.T) {
	s, srv := newServer()
	big := echo[string](srv, "echo")
	raw := surface.NewStream[none, []byte](s, "raw", "")
	raw.Serve(srv, func(_ context.Context, _ none, send func([]byte) error) error {
		return send([]byte(strings.Repeat("\xff", 30000)))
	})
	var binary atomic.Int64
	c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		async(func() error {
			return srv.ServeConn(t.Context(), messages{far, t, &binary}, surface.Expose(big, raw), surface.Caller{})
		})
		return messages{near, t, nil}, nil
	})
	defer c.Close()
	var calls []<-chan error
	for range 12 {
		calls = append(
			calls,
			async(func() error { _, err := big.Call(t.Context(), c, strings.Repeat("x", 400<<10)); return err }),
		)
	}
	for _, done := range calls {
		check(t, receive(t, done))
	}
	equal(t, len(surfacetest.Follow(t, raw.Watch(t.Context(), c, none{})).Next()), 30000)
	if n := binary.Load(); n < 30000 || n > 31000 {
		t.Errorf("30,000 bytes took %d", n)
	}
}

func TestLimitsRefuseAtOnceAndFreeAgain(t *testing.T) {
	s, srv := newServer(surface.WithLimits(1, 1))
	started, release := make(chan none, 2), make(chan none)
	wait := action(srv, "wait", func(context.Context) error { started <- none{}; <-release; return nil })
	cell := surface.NewCell[int](s, "cell", "")
	cell.Serve(srv, 1)
	anything := echo[any](srv, "any")
	huge := surface.NewProcedure[none, string](s, "huge", "")
	huge.Serve(srv, func(context.Context, none) (string, error) { return strings.Repeat("x", surface.MaxFrame), nil })
	c := surfacetest.NewClient(t, srv, surface.Expose(wait, cell, anything, huge))

	first := async(func() error { return call(t.Context(), c, wait) })
	receive(t, started)
	wantCode(t, call(t.Context(), c, wait), surface.Refused, surface.CodeLimit)
	surfacetest.Follow(t, cell.Watch(t.Context(), c)).Next()
	_, err := cell.Get(t.Context(), c)
	wantCode(t, err, surface.Refused, surface.CodeLimit)
	close(release)
	check(t, errors.Join(receive(t, first), call(t.Context(), c, wait)))

	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	_, err = c.Call(t.Context(), anything.Tag(""), nested(surface.MaxDepth))
	check(t, err)
	_, err = c.Call(t.Context(), anything.Tag(""), nested(surface.MaxDepth+1))
	wantText(t, err, "deeper than 64")
	_, err = huge.Call(t.Context(), c, none{})
	wantCode(t, err, surface.Fault, surface.CodeInternal)
}

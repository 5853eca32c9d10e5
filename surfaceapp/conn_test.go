package surfaceapp

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"

	"github.com/odu-ci/odu/surface"
)

func TestACutMessageYieldsNoMaskedBytes(t *testing.T) {
	read := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(read)
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			conn := newMessageConn(ws)
			defer conn.Close()
			got, _ := io.ReadAll(conn)
			read <- got
		}
	}))
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	io.WriteString(
		conn,
		"GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
	)
	if _, err := conn.Read(make([]byte, 1024)); err != nil {
		t.Fatal(err)
	}
	const whole, cut = "\x81\x82    OK", "\x81\x85    NO" // a mask of spaces changes the case
	io.WriteString(conn, whole+cut)
	_ = conn.(*net.TCPConn).CloseWrite()
	if got := <-read; string(got) != "ok" {
		t.Errorf("read %q", got)
	}
}

func TestAHandlerServedInMemoryWorksUnderSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := surface.NewServer(surface.New("test", "1.0"))
		near, far := net.Pipe()
		l := make(pipeListener, 1)
		l <- far
		server := &http.Server{Handler: Handler(srv, Options{Policy: Anyone})}
		go func() { _ = server.Serve(l) }()
		defer server.Close()
		c := surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
			transport := &http.Transport{
				DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil },
			}
			return newDialer("pipe", "http://localhost", transport, nil)(ctx)
		})
		defer c.Close()
		for range 40 {
			if _, err := surface.ClockNow.Call(t.Context(), c, struct{}{}); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
	})
}

type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }

func (pipeListener) Addr() net.Addr { return nil }

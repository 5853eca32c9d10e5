package surfaceapp

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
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
	io.WriteString(conn, "GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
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

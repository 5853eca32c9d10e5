package surfaceapp_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

func TestABrowserSendsItsTokenAsASubprotocolAndLearnsOfRefusalsByCloseCodes(t *testing.T) {
	const token = "a/b+c=é"
	revoked := make(chan struct{})
	policy := func(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
		if surfaceapp.BearerToken(r) != token {
			return surface.Caller{}, &surfaceapp.Denial{Status: 401, Message: strings.Repeat("é", 100)}
		}
		return surface.Caller{Revoked: revoked}, nil
	}
	url := "ws://" + serveGuarded(t, "tcp", "127.0.0.1:0", surfaceapp.Options{Policy: policy}) + surfaceapp.RPCPath
	dial := func(token string) *websocket.Conn {
		offered := []string{"surface", "surface.bearer." + base64.RawURLEncoding.EncodeToString([]byte(token))}
		options := &websocket.DialOptions{Subprotocols: offered}
		ws, _, err := websocket.Dial(t.Context(), url, options) //nolint:bodyclose // the library owns the body
		if err != nil || ws.Subprotocol() != "surface" {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = ws.CloseNow() })
		return ws
	}
	wantMessage := func(ws *websocket.Conn, part string) {
		t.Helper()
		if _, message, err := ws.Read(t.Context()); !strings.Contains(string(message), part) {
			t.Errorf("got %s, %v; want %s", message, err, part)
		}
	}
	wantClose := func(ws *websocket.Conn, code websocket.StatusCode) {
		t.Helper()
		if _, _, err := ws.Read(t.Context()); websocket.CloseStatus(err) != code {
			t.Errorf("got %v; want close code %d", err, code)
		}
	}

	wantClose(dial("wrong"), 4401)
	ws := dial(token)
	if err := ws.Write(t.Context(), websocket.MessageText, []byte(`{"_tag":"Ping"}`+"\n")); err != nil {
		t.Fatal(err)
	}
	wantMessage(ws, "Pong")
	close(revoked)
	wantMessage(ws, `"code":"unauthenticated"`)
	wantClose(ws, 4402)
	wantClose(dial(token), 4401)
}

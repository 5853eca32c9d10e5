package surfacemcp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surfacemcp"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	callHang   = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"hang"}}`
	cancelHang = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
	callDouble = `{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"double"}}`
)

type reply struct {
	status        int
	session, body string
}

// send takes headers as names and values in turn. Its status is 0 if no answer came.
func send(ctx context.Context, web *httptest.Server, method, body string, headers ...string) reply {
	r, _ := http.NewRequestWithContext(ctx, method, web.URL, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	w, err := web.Client().Do(r)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer w.Body.Close()
	text, _ := io.ReadAll(w.Body)
	return reply{w.StatusCode, w.Header.Get("Mcp-Session-Id"), string(text)}
}

func TestEveryWayOfLeavingFreesTheCall(t *testing.T) {
	a := newApp(3)
	web := listen(t, mustNew(t, options()), a.client)
	for name, leave := range map[string]func(session string, disconnect func()){
		"disconnect": func(_ string, disconnect func()) { disconnect() },
		"delete":     func(session string, _ func()) { send(t.Context(), web, "DELETE", "", "Mcp-Session-Id", session) },
		"cancel": func(session string, _ func()) {
			send(t.Context(), web, "POST", cancelHang, "Mcp-Session-Id", session)
		},
	} {
		for _, session := range []string{send(t.Context(), web, "POST", initialize).session, "of-an-earlier-server-" + name} {
			ctx, disconnect := context.WithCancel(t.Context())
			ended := make(chan reply, 1)
			go func() { ended <- send(ctx, web, "POST", callHang, "Mcp-Session-Id", session) }()
			handler := receive(t, a.open, "the call")
			leave(session, disconnect)
			receive(t, handler.Done(), name+" to reach the handler")
			receive(t, ended, "the request to end after "+name)
			disconnect()
		}
	}
}

func TestACallInAnUnknownSessionIsAnswered(t *testing.T) {
	web := listen(t, mustNew(t, options()), newApp(3).client)
	for range 2 {
		got := send(t.Context(), web, "POST", callDouble, "Mcp-Session-Id", "old", "Mcp-Protocol-Version", withSessions)
		if got.status != http.StatusOK || !strings.Contains(got.body, `"structuredContent":{"value":6}`) {
			t.Errorf("got %+v", got)
		}
		send(t.Context(), web, "DELETE", "", "Mcp-Session-Id", "old")
	}
	// A client that only listens must learn that its subscriptions are gone.
	if got := send(t.Context(), web, "GET", "", "Mcp-Session-Id", "other"); got.status != http.StatusNotFound {
		t.Errorf("got %+v", got)
	}
}

func TestBadRequestsAreRefusedBeforeAnyCall(t *testing.T) {
	a := newApp(3)
	web := listen(t, mustNew(t, options()), a.client)
	for _, c := range []struct {
		want                int
		body, header, value string
	}{
		{http.StatusForbidden, callHang, "Origin", "http://other.example"},
		{http.StatusForbidden, callHang, "Host", "other.example"},
		{http.StatusUnsupportedMediaType, callHang, "Content-Type", "text/plain"},
		{http.StatusBadRequest, callHang, "Mcp-Session-Id", strings.Repeat("x", 129)},
		{http.StatusBadRequest, "{", "Accept", "*/*"},
		{http.StatusRequestEntityTooLarge, callHang + strings.Repeat(" ", surfacemcp.MaxBody), "Accept", "*/*"},
	} {
		got := send(t.Context(), web, "POST", c.body, "Mcp-Session-Id", "s", c.header, c.value)
		if got.status != c.want || len(a.open) > 0 {
			t.Errorf("%s: %.20s: got %+v, want %d", c.header, c.value, got, c.want)
		}
	}
}

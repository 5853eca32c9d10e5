package surfaceapp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

var (
	guarded = surface.New("guarded", "1.0")
	whoami  = surface.NewProcedure[struct{}, string](guarded, "caller.describe", "")
	erase   = surface.NewProcedure[struct{}, struct{}](guarded, "data.erase", "")
)

func guardedHandler(policy surfaceapp.Policy) http.Handler {
	srv := surface.NewServer(guarded)
	whoami.Serve(srv, func(ctx context.Context, _ struct{}) (string, error) {
		caller := surface.CallerFrom(ctx)
		return fmt.Sprintf("user=%s private=%v", caller.User, caller.Private), nil
	})
	erase.Serve(srv, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	return surfaceapp.Handler(srv, surfaceapp.Options{
		Expose: surface.Expose(whoami), PrivateExpose: surface.Expose(whoami, erase), Policy: policy,
		Routes: map[string]http.Handler{"/": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "page") })},
	})
}

// serveGuarded returns the address that it listens on.
func serveGuarded(t *testing.T, network, address string, policy surfaceapp.Policy) string {
	t.Helper()
	l, err := net.Listen(network, address)
	if err != nil && strings.HasPrefix(address, "[") {
		t.Skipf("this machine has no IPv6: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	served := make(chan error, 1)
	go func() { served <- surfaceapp.Serve(t.Context(), guardedHandler(policy), l) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return l.Addr().String()
}

func localPolicy(t *testing.T, l surfaceapp.Local) surfaceapp.Policy {
	t.Helper()
	policy, err := l.Policy()
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// statusOf asks over conn, and for the WebSocket's path asks for an upgrade.
func statusOf(t *testing.T, conn net.Conn, path, host string, origins ...string) int {
	t.Helper()
	defer conn.Close()
	request := "GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n"
	for _, origin := range origins {
		request += "Origin: " + origin + "\r\n"
	}
	if path == surfaceapp.RPCPath {
		request += "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
	}
	io.WriteString(conn, request+"\r\n")
	var status int
	if _, err := fmt.Fscanf(conn, "HTTP/1.1 %d", &status); err != nil {
		t.Fatal(err)
	}
	return status
}

func connect(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestHostAndOriginAreCheckedOnEveryRoute(t *testing.T) {
	own := serveGuarded(t, "tcp", "127.0.0.1:0", localPolicy(t, surfaceapp.Local{AllowedOrigins: []string{"HTTPS://CI.example.net:443/"}}))
	_, port, _ := net.SplitHostPort(own)
	const admitted = 0
	for _, c := range []struct {
		host    string
		origins []string
		want    int
	}{
		{own, nil, admitted},
		{own, []string{"http://" + own}, admitted},
		{"LocalHost:" + port, []string{"http://localhost:" + port}, admitted},
		{"[::1]:" + port, nil, admitted},
		{"localhost:9", []string{"http://localhost:9"}, admitted}, // a forwarded port
		{"ci.example.net", []string{"https://ci.example.net"}, admitted},
		{own, []string{"https://ci.example.net"}, admitted},

		{"other.example:" + port, nil, 421},
		{"other.example:" + port, []string{"http://other.example:" + port}, 421},
		{"localhost.other.example", nil, 421},
		{"127.0.0.1.other.example", nil, 421},
		{"0.0.0.0:" + port, nil, 421},
		{"ci.example.net:8443", nil, 421},

		{own, []string{"http://other.example"}, 403},
		{own, []string{"http://127.0.0.1:9"}, 403},
		{own, []string{"https://" + own}, 403},
		{own, []string{"null"}, 403},
		{own, []string{""}, 403},
		{own, []string{"http://" + own, "http://other.example"}, 403},
		{"ci.example.net", []string{"http://ci.example.net"}, 403},
	} {
		for path, ok := range map[string]int{"/": 200, surfaceapp.RPCPath: 101} {
			if got := statusOf(t, connect(t, own), path, c.host, c.origins...); (c.want == admitted && got != ok) || (c.want != admitted && got != c.want) {
				t.Errorf("%s with Host %s and Origin %q: %d", path, c.host, c.origins, got)
			}
		}
	}
}

func TestOwnUserIsAdmittedOverIPv6(t *testing.T) {
	address := serveGuarded(t, "tcp", "[::1]:0", nil)
	if got := statusOf(t, connect(t, address), "/", address); got != 200 {
		t.Error(got)
	}
}

func TestAPeerThatCannotBeToldIsRefused(t *testing.T) {
	answer := httptest.NewRecorder()
	guardedHandler(nil).ServeHTTP(answer, httptest.NewRequest("GET", "http://localhost/", nil))
	if answer.Code != 403 || !strings.Contains(answer.Body.String(), "cannot tell which user") {
		t.Error(answer.Code, answer.Body)
	}
}

func TestThePolicyWorksInAnotherServerAndPagesCannotBeFramed(t *testing.T) {
	server := httptest.NewServer(guardedHandler(nil))
	defer server.Close()
	answer, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	csp := answer.Header.Get("Content-Security-Policy")
	if answer.StatusCode != 200 || !strings.Contains(csp, "default-src 'self'") || !strings.Contains(csp, "frame-ancestors 'none'") {
		t.Error(answer.Status, csp)
	}
}

func TestPrivateMembersAreServedOnlyOnTheSocket(t *testing.T) {
	dir, err := os.MkdirTemp("", "s") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for private, dial := range map[bool]surface.Dialer{
		true:  surfaceapp.DialSocket(serveGuarded(t, "unix", filepath.Join(dir, "s"), nil)),
		false: surfaceapp.Dial("http://" + serveGuarded(t, "tcp", "127.0.0.1:0", nil)),
	} {
		client := surface.NewClient(dial)
		if got, err := whoami.Call(t.Context(), client, struct{}{}); got != fmt.Sprint("user= private=", private) {
			t.Error(got, err)
		}
		if _, err := erase.Call(t.Context(), client, struct{}{}); (err == nil) != private {
			t.Errorf("private=%v: %v", private, err)
		}
		_ = client.Close()
	}
}

func TestAnAppsOwnPolicyNamesTheUserOrExplainsItself(t *testing.T) {
	origin := "http://" + serveGuarded(t, "tcp", "127.0.0.1:0", func(r *http.Request) (string, *surfaceapp.Denial) {
		if r.Header.Get("Authorization") != "Bearer right" {
			return "", &surfaceapp.Denial{Status: 401, Message: "sign in first"}
		}
		return "admin", nil
	})
	for token, want := range map[string]string{"right": "user=admin", "wrong": `401 Unauthorized: "sign in first"`} {
		client := surface.NewClient(surfaceapp.Dial(origin, surfaceapp.WithHeader("Authorization", "Bearer "+token)))
		if got := fmt.Sprint(whoami.Call(t.Context(), client, struct{}{})); !strings.Contains(got, want) {
			t.Errorf("%s: %s", token, got)
		}
		_ = client.Close()
	}
}

func TestOnlyLoopbackIsBoundAndOnlyOriginsAreAllowed(t *testing.T) {
	for _, origin := range []string{"http://0.0.0.0:0", "http://[::]:0", "http://example.net:0", "https://127.0.0.1:0", "127.0.0.1:0", "http://:0"} {
		if l, err := surfaceapp.Listen(origin); err == nil {
			t.Errorf("bound %s", origin)
			_ = l.Close()
		}
	}
	for _, origin := range []string{"*", "https://*.example.net", "ci.example.net", "https://ci.example.net/odu", "https://me@ci.example.net", ""} {
		if _, err := (surfaceapp.Local{AllowedOrigins: []string{origin}}).Policy(); err == nil {
			t.Errorf("allowed %q", origin)
		}
	}
}

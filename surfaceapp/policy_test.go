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

func guardedHandler(opts surfaceapp.Options) http.Handler {
	srv := surface.NewServer(guarded)
	whoami.Serve(srv, func(ctx context.Context, _ struct{}) (string, error) {
		caller := surface.CallerFrom(ctx)
		return fmt.Sprintf("user=%s private=%v", caller.User, caller.Private), nil
	})
	erase.Serve(srv, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "page") })
	opts.Expose, opts.PrivateExpose = surface.Expose(whoami), surface.Expose(whoami, erase)
	opts.Routes, opts.PublicRoutes = map[string]http.Handler{"/": page}, map[string]http.Handler{"/public": page}
	return surfaceapp.Handler(srv, opts)
}

// serveGuarded returns the address that it listens on.
func serveGuarded(t *testing.T, network, address string, opts surfaceapp.Options) string {
	t.Helper()
	l, err := net.Listen(network, address)
	if err != nil && strings.HasPrefix(address, "[") {
		t.Skipf("this machine has no IPv6: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	served := make(chan error, 1)
	go func() { served <- surfaceapp.Serve(t.Context(), guardedHandler(opts), l) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return l.Addr().String()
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
		request += "Connection: Upgrade\r\nUpgrade: websocket\r\n" +
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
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

func TestHostAndOriginAreCheckedOnEveryRouteWhateverThePolicy(t *testing.T) {
	for _, policy := range []surfaceapp.Policy{nil, surfaceapp.Anyone} {
		opts := surfaceapp.Options{Policy: policy, AllowedOrigins: []string{"HTTPS://CI.example.net:443/"}}
		checkHostsAndOrigins(t, serveGuarded(t, "tcp", "127.0.0.1:0", opts))
	}
	open := serveGuarded(t, "tcp", "127.0.0.1:0", surfaceapp.Options{SkipHostAndOriginChecks: true})
	if got := statusOf(t, connect(t, open), "/", "other.example", "http://other.example"); got != 200 {
		t.Errorf("with the checks off: %d", got)
	}
}

func checkHostsAndOrigins(t *testing.T, own string) {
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
		for path, ok := range map[string]int{"/": 200, "/public": 200, surfaceapp.RPCPath: 101} {
			got := statusOf(t, connect(t, own), path, c.host, c.origins...)
			if (c.want == admitted && got != ok) || (c.want != admitted && got != c.want) {
				t.Errorf("%s with Host %s and Origin %q: %d", path, c.host, c.origins, got)
			}
		}
	}
}

func TestOwnUserIsAdmittedOverIPv6(t *testing.T) {
	address := serveGuarded(t, "tcp", "[::1]:0", surfaceapp.Options{})
	if got := statusOf(t, connect(t, address), "/", address); got != 200 {
		t.Error(got)
	}
}

func TestAPeerThatCannotBeToldIsRefused(t *testing.T) {
	answer := httptest.NewRecorder()
	guardedHandler(surfaceapp.Options{}).ServeHTTP(answer, httptest.NewRequest("GET", "http://localhost/", nil))
	if answer.Code != 403 || !strings.Contains(answer.Body.String(), "cannot tell which user") {
		t.Error(answer.Code, answer.Body)
	}
}

func TestThePolicyWorksInAnotherServerAndPagesCannotBeFramed(t *testing.T) {
	server := httptest.NewServer(guardedHandler(surfaceapp.Options{}))
	defer server.Close()
	answer, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	csp := answer.Header.Get("Content-Security-Policy")
	if answer.StatusCode != 200 || !strings.Contains(csp, "default-src 'self'") ||
		!strings.Contains(csp, "frame-ancestors 'none'") {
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
		true:  surfaceapp.DialSocket(serveGuarded(t, "unix", filepath.Join(dir, "s"), surfaceapp.Options{})),
		false: surfaceapp.Dial("http://" + serveGuarded(t, "tcp", "127.0.0.1:0", surfaceapp.Options{})),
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

func TestA401SaysWhichCredentialToSend(t *testing.T) {
	for challenge, want := range map[string]string{"": "Bearer", `Basic realm="jobs"`: `Basic realm="jobs"`} {
		policy := func(*http.Request) (surface.Caller, *surfaceapp.Denial) {
			return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Challenge: challenge}
		}
		handler := surfaceapp.Handler(surface.NewServer(surface.New("test", "1.0")), surfaceapp.Options{Policy: policy})
		for _, path := range []string{"/", surfaceapp.RPCPath} {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), "GET", "http://localhost"+path, nil))
			if got := answer.Header().Get("WWW-Authenticate"); got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		}
	}
}

func TestAnAppsOwnPolicyNamesTheUserOrExplainsItself(t *testing.T) {
	policy := func(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
		if surfaceapp.BearerToken(r) != "right" {
			return surface.Caller{}, &surfaceapp.Denial{Status: 401, Message: "sign in first"}
		}
		return surface.Caller{User: "admin", Private: true}, nil // only the connection can make it private
	}
	address := serveGuarded(t, "tcp", "127.0.0.1:0", surfaceapp.Options{Policy: policy})
	for path, want := range map[string]int{"/": 401, "/public/../x": 401, "/public": 200, surfaceapp.RPCPath: 401} {
		if got := statusOf(t, connect(t, address), path, address); got != want {
			t.Errorf("%s without a token: %d", path, got)
		}
	}
	origin := "http://" + address
	for token, want := range map[string]string{
		"right": "user=admin private=false", "wrong": `401 Unauthorized: "sign in first"`,
	} {
		client := surface.NewClient(surfaceapp.Dial(origin, surfaceapp.WithHeader("Authorization", "Bearer "+token)))
		if got := fmt.Sprint(whoami.Call(t.Context(), client, struct{}{})); !strings.Contains(got, want) {
			t.Errorf("%s: %s", token, got)
		}
		_ = client.Close()
	}
}

func TestOnlyLoopbackIsBoundAndOnlyOriginsAreAllowed(t *testing.T) {
	for _, origin := range []string{
		"http://0.0.0.0:0", "http://[::]:0", "http://example.net:0", "https://127.0.0.1:0", "127.0.0.1:0", "http://:0",
	} {
		if l, err := surfaceapp.Listen(origin); err == nil {
			t.Errorf("bound %s", origin)
			_ = l.Close()
		}
	}
	for _, origin := range []string{
		"*", "https://*.example.net", "ci.example.net", "https://ci.example.net/odu", "https://me@ci.example.net", "",
	} {
		if _, err := surfaceapp.ParseOrigin(origin); err == nil {
			t.Errorf("allowed %q", origin)
		}
	}
}

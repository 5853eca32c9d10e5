package surfaceapp_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/odu-ci/odu/surfaceapp"
)

var shellScript = strings.Repeat("console.log('hello');\n", 200)

func askShell(method, target, encoding string) *httptest.ResponseRecorder {
	shell := surfaceapp.Shell(fstest.MapFS{
		"index.html":        {Data: []byte("<html><head></head><body>app</body></html>")},
		"robots.txt":        {Data: []byte("none")},
		"assets/app-1a2.js": {Data: []byte(shellScript)},
	}, `b"1`)
	r := httptest.NewRequest(method, target, nil)
	r.Header.Set("Accept-Encoding", encoding)
	w := httptest.NewRecorder()
	shell.ServeHTTP(w, r)
	return w
}

func TestShellRoutesAndCaching(t *testing.T) {
	const page = `<meta name="surface-build" content="b&#34;1"></head><body>app`
	for _, c := range []struct {
		method, target    string
		status            int
		cache, kind, body string
	}{
		{"GET", "/", 200, "no-store", "text/html", page},
		{"GET", "/runs/r1?node=a", 200, "no-store", "text/html", page},
		{"GET", "/robots.txt", 200, "no-store", "text/plain", "none"},
		{"GET", "/assets/app-1a2.js", 200, "public, max-age=31536000, immutable", "javascript", shellScript},
		{"GET", "/assets/app-old.js", 404, "no-store", "text/plain", "not found"},
		{"POST", "/", 405, "no-store", "text/plain", "not allowed"},
	} {
		w := askShell(c.method, c.target, "")
		h := w.Header()
		if w.Code != c.status || h.Get("Cache-Control") != c.cache ||
			!strings.Contains(h.Get("Content-Type"), c.kind) || !strings.Contains(w.Body.String(), c.body) {
			t.Errorf("%s %s = %d %v %.80q", c.method, c.target, w.Code, h, w.Body)
		}
		policy := h.Get("Content-Security-Policy")
		if !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s %s has the policy %q", c.method, c.target, policy)
		}
	}
}

func TestShellCompressesOnlyForThoseWhoAsk(t *testing.T) {
	for encoding, want := range map[string]bool{
		"": false, "br": false, "gzip;q=0": false, "br, gzip": true, "gzip; q=0.5": true,
	} {
		w := askShell(http.MethodGet, "/assets/app-1a2.js", encoding)
		if got := w.Header().Get("Content-Encoding") == "gzip"; got != want {
			t.Fatalf("Accept-Encoding %q: compressed = %v", encoding, got)
		}
		var body io.Reader = w.Body
		if want {
			var err error
			body, err = gzip.NewReader(body)
			if err != nil {
				t.Fatal(err)
			}
		}
		if data, err := io.ReadAll(body); err != nil || string(data) != shellScript {
			t.Errorf("Accept-Encoding %q: the body differs (%v)", encoding, err)
		}
	}
}

package web_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/odu-ci/odu/web"
)

func TestFirstLoadIsEmbeddedAndSmall(t *testing.T) {
	handler := web.Handler("build")
	get := func(path, encoding string) []byte {
		r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		r.Header.Set("Accept-Encoding", encoding)
		if handler.ServeHTTP(w, r); w.Code != http.StatusOK {
			t.Fatalf("GET %s: %d", path, w.Code)
		}
		return w.Body.Bytes()
	}
	page := get("/runs/any", "")
	assets := regexp.MustCompile(`/assets/[^"]+`).FindAll(page, -1)
	size := len(page)
	for _, asset := range assets {
		size += len(get(string(asset), "gzip"))
	}
	if len(assets) < 2 || size > 150_000 {
		t.Errorf("the first load is %d bytes in %q; want a script and a style sheet under 150 KB", size, assets)
	}
}

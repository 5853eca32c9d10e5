package httpapi_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
)

// A site is the face behind a path prefix, as a surfacetest.Face.
type site struct{ url string }

func serve(t *testing.T, srv *surface.Server, opts surfaceapp.Options) site {
	opts.Routes = map[string]http.Handler{httpapi.Path: httpapi.Handler(srv)}
	web := httptest.NewServer(http.StripPrefix("/app", surfaceapp.Handler(srv, opts)))
	t.Cleanup(web.Close)
	return site{web.URL + "/app" + httpapi.Path}
}

// send takes headers as names and values in turn.
func (s site) send(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return http.DefaultClient.Do(r)
}

// ask returns the body of a success, or else an error with the status and the body.
func (s site) ask(ctx context.Context, method, path, body string, headers ...string) ([]byte, error) {
	answer, err := s.send(ctx, method, path, body, headers...)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%d %s", answer.StatusCode, text)
	}
	return text, err
}

func (s site) Call(ctx context.Context, verb string, input []byte) ([]byte, error) {
	return s.ask(ctx, "POST", verb, string(input))
}

func (s site) Read(ctx context.Context, member, key string) ([]byte, bool, error) {
	if key != "" {
		member += "/" + url.PathEscape(key)
	}
	value, err := s.ask(ctx, "GET", member, "")
	if err != nil && strings.Contains(err.Error(), httpapi.CodeNotFound) {
		return nil, false, nil
	}
	return value, err == nil, err
}

// lines yields the lines of an event stream, without blank ones and comments.
func (s site) lines(ctx context.Context, path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		answer, err := s.send(ctx, "GET", path, "", "Accept", "text/event-stream")
		if err != nil {
			yield("", err)
			return
		}
		defer answer.Body.Close()
		for scanner := bufio.NewScanner(answer.Body); scanner.Scan(); {
			line := scanner.Text()
			if line != "" && line != ":" && !yield(line, nil) {
				return
			}
		}
	}
}

func (s site) Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for line, err := range s.lines(ctx, cell) {
			if !yield([]byte(strings.TrimPrefix(line, "data: ")), err) {
				return
			}
		}
	}
}

func TestFace(t *testing.T) {
	surfacetest.TestFace(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) surfacetest.Face {
		return serve(t, srv, surfaceapp.Options{Expose: e})
	})
}

type gone struct{}

func (gone) Error() string      { return "gone" }
func (gone) RefusalTag() string { return "Gone" }
func (gone) HTTPStatus() int    { return http.StatusGone }

var (
	shop    = surface.Refuses[gone](surface.New("shop", "2.0"))
	stock   = surface.NewCollection[int](shop, "stock", "")
	count   = surface.NewStream[int, int](shop, "count", "")
	sold    = surface.NewEvent[struct{}, string](shop, "sold", "")
	refuse  = surface.NewProcedure[string, string](shop, "order.refuse", "")
	hidden  = surface.NewProcedure[struct{}, struct{}](shop, "hidden", "")
	annex   = surface.New("annex", "1.0")
	open    = surface.NewCell[bool](annex, "open", "")
	setOpen = surface.NewSet(open, "")

	public = surface.Expose(stock, count, sold, refuse, open, setOpen)
)

func newShop() (*surface.Server, *surface.CollectionState[int], *surface.Emitter[struct{}, string]) {
	srv := surface.NewServer(shop)
	items := stock.Serve(srv)
	items.Replace(map[string]int{"tea": 3, "a/b é": 4})
	count.Serve(srv, func(_ context.Context, n int, send func(int) error) error {
		if n < 0 {
			return gone{}
		}
		return send(n)
	})
	refuse.Serve(srv, func(ctx context.Context, code string) (string, error) {
		switch code {
		case "":
			return surface.Header(ctx, "x-signature"), nil
		case "gone":
			return "", gone{}
		}
		return "", surface.Refuse(code, "no")
	})
	hidden.Serve(srv, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	sibling := surface.NewServer(annex)
	open.Serve(sibling, true)
	srv.Mount("annex", sibling)
	return srv, items, sold.Serve(srv)
}

func TestRequestsGetFittingStatuses(t *testing.T) {
	srv, _, _ := newShop()
	s := serve(t, srv, surfaceapp.Options{Expose: public})
	const events = "text/event-stream"
	for _, c := range []struct {
		request, body string
		headers       []string
		want          string
	}{
		{"GET stock", "", nil, `{"a/b é":4,"tea":3}`},
		{"GET stock/a%2Fb%20%C3%A9", "", nil, `4`},
		{"GET stock/cake", "", nil, `404 {"_tag":"Refused","code":"not_found"`},
		{"GET count?input=5", "", nil, `5`},
		{"GET count", "", nil, `400`},
		{"GET count?input=-1", "", nil, `410 {"_tag":"Gone"`},
		{"GET count?input=5", "", []string{"Accept", events}, "data: 5\n\nevent: end\n"},
		{"GET sold", "", nil, `406`},
		{"GET annex.open", "", nil, `true`},
		{"POST annex_open_set", "\ufefffalse\r\n", nil, `null`},
		{"POST open_set", "false", nil, `404`},

		{"POST order_refuse", `""`, []string{"X-Signature", "abc"}, `"abc"`},
		{"POST order_refuse", `"gone"`, nil, `410`},
		{"POST order_refuse", `"sold_out"`, nil, `422`},
		{"POST order_refuse", `"conflict"`, nil, `409`},
		{"POST order_refuse", `"forbidden"`, nil, `403`},
		{"POST order_refuse", `"" ""`, nil, `400`},
		{"POST order_refuse", `""` + strings.Repeat(" ", surface.MaxFrame), []string{"Expect", "100-continue"}, `413`},
		{"GET order_refuse", "", nil, `405`},
		{"DELETE stock/tea", "", nil, `405`},
		{"POST hidden", "", nil, `404 {"_tag":"Refused","code":"unknown_member"`},
		{"GET hidden", "", nil, `404 {"_tag":"Refused","code":"unknown_member"`},
		{"POST order_refuse", `""`, []string{"Surface-Version", "1.0"}, `409`},
		{"GET stock", "", []string{"Surface-Version", "1.0"}, `409`},

		{"POST order_refuse", `""`, []string{"Content-Type", "text/plain"}, `415`},
		{"POST order_refuse", ``, []string{"Content-Type", ""}, `415`},
		{"POST order_refuse", `""`, []string{"Origin", "http://other.example"}, `403`},
		{"GET stock", "", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"}, `403`},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		got, err := s.ask(t.Context(), method, path, c.body, c.headers...)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.HasPrefix(string(got), c.want) {
			t.Errorf("%s %q: got %s; want %s", c.request, c.headers, got, c.want)
		}
	}
}

func TestOutsideAPolicyNothingIsExposed(t *testing.T) {
	srv, _, _ := newShop()
	answer := httptest.NewRecorder()
	httpapi.Handler(srv).ServeHTTP(answer, httptest.NewRequest("GET", "/rpc/stock", nil))
	if answer.Code != http.StatusNotFound {
		t.Error(answer.Code, answer.Body)
	}
}

func TestEventsFollowAMemberUntilItsCallerIsRevoked(t *testing.T) {
	srv, items, _ := newShop()
	revoked := make(chan struct{})
	policy := func(*http.Request) (surface.Caller, *surfaceapp.Denial) { return surface.Caller{Revoked: revoked}, nil }
	s := serve(t, srv, surfaceapp.Options{Expose: public, Policy: policy})
	want := func(lines *surfacetest.Follower[string], starts ...string) {
		t.Helper()
		for _, start := range starts {
			if got := lines.Next(); !strings.HasPrefix(got, start) {
				t.Errorf("got %s; want %s", got, start)
			}
		}
	}
	all := surfacetest.Follow(t, s.lines(t.Context(), "stock"))
	one := surfacetest.Follow(t, s.lines(t.Context(), "stock/tea"))
	want(all, `data: {"kind":"snapshot","entries":[["a/b é",4],["tea",3]]}`)
	want(one, "data: 3")
	items.Delete("tea")
	want(all, `data: {"kind":"delta","upserts":[],"removes":["tea"]}`)
	want(one, "event: absent")

	close(revoked)
	want(all, "event: failure", `data: {"_tag":"Refused","code":"unauthenticated"`)
	answer, err := s.send(t.Context(), "GET", "stock", "")
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusUnauthorized || answer.Header.Get("WWW-Authenticate") != "Bearer" {
		t.Error(answer.Status, answer.Header)
	}
}

func TestAnEventStreamOpensBeforeAnythingHappens(t *testing.T) {
	srv, _, sales := newShop()
	s := serve(t, srv, surfaceapp.Options{Expose: public})
	answer, err := s.send(t.Context(), "GET", "sold", "", "Accept", "text/event-stream")
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	for sales.Emit(struct{}{}, "tea") == 0 {
		runtime.Gosched()
	}
	const want = ":\n\ndata: \"tea\"\n\n"
	got := make([]byte, len(want))
	if _, err := io.ReadFull(answer.Body, got); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

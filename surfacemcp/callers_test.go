package surfacemcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

func TestASessionBelongsToTheUserWhoOpenedIt(t *testing.T) {
	a := newApp(3)
	userOf := func(r *http.Request) string { return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") }
	handlerFor := func(caller func(*http.Request) surface.Caller) http.Handler {
		connect := func(r *http.Request) *surface.Client { return a.srv.Client(public, caller(r)) }
		return mustNew(t, options()).Handler(t.Context(), connect)
	}
	anonymous := func(*http.Request) surface.Caller { return surface.Caller{} }
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
	}
	behindPolicy := handlerFor(anonymous)

	for name, handler := range map[string]http.Handler{
		"the SDK's middleware": auth.RequireBearerToken(verify, nil)(handlerFor(anonymous)),
		"a user":               handlerFor(func(r *http.Request) surface.Caller { return surface.Caller{User: userOf(r)} }),
		"only a principal": handlerFor(func(r *http.Request) surface.Caller {
			return surface.Caller{Principal: &[]string{userOf(r)}}
		}),
		"a policy in front": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := surface.WithCaller(r.Context(), surface.Caller{User: userOf(r)})
			defer cancel()
			behindPolicy.ServeHTTP(w, r.WithContext(ctx))
		}),
	} {
		web := httptest.NewServer(handler)
		t.Cleanup(web.Close)
		opened := send(t.Context(), web, "POST", initialize, "Authorization", "Bearer owner").session
		for _, session := range []string{opened, "of-an-earlier-server"} {
			as := func(user, method, body string) reply {
				return send(t.Context(), web, method, body, "Mcp-Session-Id", session, "Authorization", "Bearer "+user)
			}
			ended := make(chan reply, 1)
			go func() { ended <- as("owner", "POST", callHang) }()
			call := receive(t, a.open, "the call")

			for method, body := range map[string]string{"DELETE": "", "GET": "", "POST": cancelHang} {
				if got := as("other", method, body); got.status != http.StatusForbidden || call.Err() != nil {
					t.Errorf("%s: another's %s got %+v, and the call has %v", name, method, got, call.Err())
				}
			}
			if got := as("owner", "DELETE", ""); got.status != http.StatusNoContent {
				t.Errorf("%s: the owner's DELETE got %+v", name, got)
			}
			receive(t, ended, "the call to end")
		}
	}
}

func TestACallerHasOnlyTheToolsAndResourcesOfItsExposure(t *testing.T) {
	run := func(context.Context, *surface.Client, struct{}) (int, error) { return 1, nil }
	opts := options() // its verb "double" and its resource "echo" declare no needs
	open := opts.Resources[0]
	open.URI, open.Needs = "app://open", surface.Expose(load)
	opts.Resources = append(opts.Resources, open)
	opts.Verbs = append(opts.Verbs,
		surface.NewVerb("reads", "", run).Needing(load, uptime),
		surface.NewVerb("drains", "", run).Needing(load, drain))
	a := newApp(3)
	reader := func() *surface.Client { return a.srv.Client(surface.Expose(load, uptime), surface.Caller{}) }
	u := connect(t, overHTTP(t, mustNew(t, opts), reader), withSessions)

	var listed []string
	for tool := range u.Tools(t.Context(), nil) {
		listed = append(listed, tool.Name)
	}
	for resource := range u.Resources(t.Context(), nil) {
		listed = append(listed, resource.URI)
	}
	for template := range u.ResourceTemplates(t.Context(), nil) {
		listed = append(listed, template.URITemplate)
	}
	if got := fmt.Sprint(listed); got != "[reads app://open surface://cells/control.load surface://cells/load]" {
		t.Errorf("the caller is offered %s", got)
	}
	if _, err := u.Call(t.Context(), "reads", []byte("{}")); err != nil {
		t.Error(err)
	}

	call := func(tool string) string {
		_, err := u.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
		return strings.ReplaceAll(fmt.Sprint(err), tool, "TOOL")
	}
	for _, tool := range []string{"double", "drains", "digits"} {
		if hidden, absent := call(tool), call("other"); hidden != absent {
			t.Errorf("%s gives %s, and an absent tool %s", tool, hidden, absent)
		}
	}
	read := func(uri string) string {
		_, err := u.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		return strings.ReplaceAll(fmt.Sprint(err, u.subscribe(t.Context(), uri)), uri, "URI")
	}
	for _, uri := range []string{"app://echo/word", "surface://events/exits", "surface://streams/count/no-number"} {
		if hidden, absent := read(uri), read("app://other"); hidden != absent {
			t.Errorf("%s gives %s, and an absent resource %s", uri, hidden, absent)
		}
	}
}

type requestKey struct{}

func TestAHandlerHasTheContextAndHeadersOfItsOwnRequest(t *testing.T) {
	a := newApp(3)
	handler := mustNew(t, options()).Handler(t.Context(), func(*http.Request) *surface.Client { return a.client() })
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r.Header.Get("Request-Id"))))
	}))
	t.Cleanup(web.Close)
	session := send(t.Context(), web, "POST", initialize, "Request-Id", "first").session

	const params = `"params":{"uri":"surface://streams/count/1"}}`
	for id, body := range map[string]string{
		"call":      callHang,
		"read":      `{"jsonrpc":"2.0","id":2,"method":"resources/read",` + params,
		"subscribe": `{"jsonrpc":"2.0","id":3,"method":"resources/subscribe",` + params,
	} {
		go send(t.Context(), web, "POST", body, "Mcp-Session-Id", session, "Request-Id", id)
		ctx := receive(t, a.open, id)
		if ctx.Value(requestKey{}) != id || surface.Header(ctx, "request-id") != id {
			t.Errorf("%s: the value is %v, and the header %q", id, ctx.Value(requestKey{}), surface.Header(ctx, "request-id"))
		}
	}
}

package surfacemcp_test

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfacemcp"
)

type awkward struct {
	Tags  []string `json:"tags,omitzero"`
	Limit *int     `json:"limit" doc:"How many."`
	Any   any      `json:"any,omitzero"`
}

type countInput struct {
	From int `json:"from"`
}

var (
	top    = surface.New("top", "1.0")
	load   = surface.NewCell[int](top, "load", "The load.")
	procs  = surface.NewCollection[string](top, "procs", "Processes.")
	count  = surface.NewStream[countInput, int](top, "count", "Counts.")
	exits  = surface.NewEvent[struct{}, int](top, "exits", "Exits.")
	echo   = surface.NewProcedure[awkward, awkward](top, "echo", "Echo.", surface.ReadOnly())
	digits = surface.NewProcedure[int, []int](top, "digits", "Digits.")
	hang   = surface.NewProcedure[struct{}, struct{}](top, "hang", "Hang.")

	control = surface.New("control", "1.0")
	uptime  = surface.NewCell[int](control, "load", "A sibling's member of the same name.")
	drain   = surface.NewProcedure[struct{}, struct{}](control, "hang", "A sibling's verb of the same name.")

	public = surface.Expose(load, procs, count, exits, echo, digits, hang, uptime, drain)
)

func options() surfacemcp.Options {
	return surfacemcp.Options{
		Name:     "top",
		Expose:   public,
		Siblings: map[string]*surface.Surface{"control": control},
		Verbs: []*surface.Verb{
			surface.NewVerb("double", "Twice the load.", func(ctx context.Context, c *surface.Client, _ struct{}) (int, error) {
				n, err := load.Get(ctx, c)
				return 2 * n, err
			}),
		},
		Resources: []surfacemcp.Resource{{
			URI: "app://echo/{word}", Name: "echo", MIMEType: "text/plain",
			Watch: func(_ context.Context, _ *surface.Client, uri string) iter.Seq2[surfacemcp.Value, error] {
				if strings.HasSuffix(uri, "panic") {
					panic("hunter2")
				}
				return func(yield func(surfacemcp.Value, error) bool) {
					yield(surfacemcp.Value{Value: []byte(uri), Present: true}, nil)
				}
			},
		}},
	}
}

type app struct {
	srv *surface.Server
	// open gets the context of each call of hang and each subscription to count.
	open  chan context.Context
	exits *surface.Emitter[struct{}, int]
}

func newApp(loadNow int) *app {
	a := &app{srv: surface.NewServer(top), open: make(chan context.Context, 100)}
	load.Serve(a.srv, loadNow)
	procs.Serve(a.srv).Put("ci::t[1](a,b)@x/%", "sh")
	count.Serve(a.srv, func(ctx context.Context, in countInput, send func(int) error) error {
		a.open <- ctx
		err := send(in.From)
		<-ctx.Done()
		return err
	})
	a.exits = exits.Serve(a.srv)
	echo.Serve(a.srv, func(_ context.Context, in awkward) (awkward, error) { return in, nil })
	digits.Serve(a.srv, func(_ context.Context, n int) (out []int, _ error) {
		for ; n > 0; n /= 10 {
			out = append(out, n%10)
		}
		return out, nil
	})
	hang.Serve(a.srv, func(ctx context.Context, _ struct{}) (struct{}, error) {
		a.open <- ctx
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	})
	sibling := surface.NewServer(control)
	uptime.Serve(sibling, 42)
	drain.Serve(sibling, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	a.srv.Mount("control", sibling)
	return a
}

func (a *app) client() *surface.Client { return a.srv.Client(public, surface.Caller{}) }

func (a *app) user(t *testing.T, over transport, version string) *user {
	return connect(t, over(t, mustNew(t, options()), a.client), version)
}

func receive[T any](t *testing.T, ch <-chan T, what string) (v T) {
	t.Helper()
	select {
	case v = <-ch:
	case <-time.After(surfacetest.Patience):
		t.Fatalf("timed out waiting for %s", what)
	}
	return v
}

func TestToolsTakeAndGiveObjects(t *testing.T) {
	u := newApp(3).user(t, overStdio, withSessions)
	for _, c := range []struct{ tool, input, want string }{
		{"echo", `{"tags":null}`, `{"limit":null}`},
		{"echo", `{"limit":2,"any":[1]}`, `{"limit":2,"any":[1]}`},
		{"digits", `{"value":12}`, `{"value":[2,1]}`},
		{"digits", `{"value":0}`, `{"value":[]}`},
		{"double", `null`, `{"value":6}`},
		{"control_hang", `{}`, `{}`},
	} {
		if got, err := u.Call(t.Context(), c.tool, []byte(c.input)); string(got) != c.want {
			t.Errorf("%s %s: got %s, %v; want %s", c.tool, c.input, got, err, c.want)
		}
	}
	for input, want := range map[string]string{
		`[1]`:                  "JSON object",
		`{}`:                   "value",
		`{"value":1,"more":2}`: "value",
		`{"value":"x"}`:        "bad_input",
	} {
		if _, err := u.Call(t.Context(), "digits", []byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("digits %s: got %v, want %q", input, err, want)
		}
	}
}

func TestSchemasSuitEveryProvider(t *testing.T) {
	list, err := newApp(3).user(t, overStdio, withSessions).ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"echo": `{"additionalProperties":false,"properties":{"any":{"description":"Any JSON value."},` +
			`"limit":{"description":"How many.","type":"integer"},` +
			`"tags":{"items":{"type":"string"},"type":"array"}},"type":"object"}`,
		"digits": `{"properties":{"value":{"type":"integer"}},"required":["value"],"type":"object"}`,
		"hang":   `{"additionalProperties":false,"properties":{},"type":"object"}`,
	}
	for _, tool := range list.Tools {
		input, _ := json.Marshal(tool.InputSchema)
		if schema, ok := want[tool.Name]; ok && string(input) != schema {
			t.Errorf("%s takes %s, want %s", tool.Name, input, schema)
		}
		delete(want, tool.Name)
		if tool.OutputSchema.(map[string]any)["type"] != "object" || tool.Annotations.ReadOnlyHint != (tool.Name == "echo") {
			t.Errorf("%s gives %v, with %+v", tool.Name, tool.OutputSchema, tool.Annotations)
		}
	}
	if len(want) > 0 {
		t.Errorf("not listed: %v", want)
	}
}

func TestResourcesAreReadByURI(t *testing.T) {
	u := newApp(3).user(t, overHTTP, withSessions)
	for uri, want := range map[string]string{
		"surface://cells/control.load":                                `42`,
		"surface://collections/procs":                                 `["ci::t[1](a,b)@x/%"]`,
		"surface://collections/procs/ci::t[1](a,b)@x/%25":             `"sh"`,
		"surface://collections/procs/ci%3A%3At%5B1%5D(a,b)%40x%2F%25": `"sh"`,
		"surface://streams/count/7":                                   `7`,
		"surface://streams/count/%7B%22from%22:8%7D":                  `8`,
		"surface://events/exits":                                      `null`,
		"app://echo/hi":                                               `app://echo/hi`,
	} {
		if got, _, err := u.read(t.Context(), uri); string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", uri, got, err, want)
		}
	}
	for uri, want := range map[string]string{
		"surface://cells/laod":      "not found",
		"surface://streams/count/x": "from",
		"app://echo/panic":          "internal error",
	} {
		_, _, unread := u.read(t.Context(), uri)
		for _, err := range []error{unread, u.subscribe(t.Context(), uri)} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", uri, err, want)
			}
		}
	}
}

func TestASubscriptionEndsWithItsUnsubscribeOrItsSession(t *testing.T) {
	eachTransport(t, func(t *testing.T, over transport, version string) {
		a := newApp(3)
		u := a.user(t, over, version)
		const uri = "surface://streams/count/1"
		unsubscribe := func() error { return u.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: uri}) }
		for _, end := range []func() error{unsubscribe, u.Close} {
			if err := u.subscribe(t.Context(), uri); err != nil {
				t.Fatal(err)
			}
			upstream := receive(t, a.open, "the subscription")
			if err := end(); err != nil {
				t.Fatal(err)
			}
			receive(t, upstream.Done(), "the subscription to end")
		}
	})
}

func TestAnEventNotifiesItsSubscribers(t *testing.T) {
	a := newApp(3)
	u := a.user(t, overStdio, withSessions)
	if err := u.subscribe(t.Context(), "surface://events/exits"); err != nil {
		t.Fatal(err)
	}
	// An event has no snapshot that would tell when the subscription has reached the server.
	for giveUp := time.Now().Add(surfacetest.Patience); a.exits.Emit(struct{}{}, 1) == 0 && time.Now().Before(giveUp); {
		time.Sleep(time.Millisecond)
	}
	if got := receive(t, u.updated, "an update"); got != "surface://events/exits" {
		t.Errorf("%s was updated", got)
	}
}

func TestARestartFailsOnlyTheOpenCall(t *testing.T) {
	var current atomic.Pointer[app]
	first := newApp(1)
	current.Store(first)
	redialing := func() *surface.Client {
		return surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
			near, far := net.Pipe()
			go func() { _ = current.Load().srv.ServeConn(context.WithoutCancel(ctx), far, public, surface.Caller{}) }()
			return near, nil
		})
	}
	u := connect(t, overStdio(t, mustNew(t, options()), redialing), withSessions)
	if err := u.subscribe(t.Context(), "surface://cells/load"); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		_, err := u.Call(t.Context(), "hang", []byte("{}"))
		ended <- err
	}()
	receive(t, first.open, "the call")
	second := newApp(2)
	current.Store(second)
	now, cancel := context.WithCancel(t.Context())
	cancel()
	_ = first.srv.Shutdown(now) // it reports the open call

	err := receive(t, ended, "the call to end")
	if err == nil || !strings.Contains(err.Error(), "MCP connection still works") {
		t.Errorf("the open call ended with %v", err)
	}
	receive(t, u.updated, "news of the new snapshot")
	if got, err := u.Call(t.Context(), "double", []byte("{}")); string(got) != `{"value":4}` || len(second.open) > 0 {
		t.Errorf("got %s, %v, after %d replayed calls", got, err, len(second.open))
	}
}

func TestWrongOptionsFailAtStart(t *testing.T) {
	for want, spoil := range map[string]func(*surfacemcp.Options){
		`"control_hang"`: func(o *surfacemcp.Options) {
			run := func(context.Context, *surface.Client, int) (int, error) { return 0, nil }
			o.Verbs = append(o.Verbs, surface.NewVerb("control_hang", "", run))
		},
		"surface://cells/load": func(o *surfacemcp.Options) { o.Resources[0].URI = "surface://cells/load" },
		"app://{":              func(o *surfacemcp.Options) { o.Resources[0].URI = "app://{" },
		"no Watch":             func(o *surfacemcp.Options) { o.Resources[0].Watch = nil },
	} {
		opts := options()
		spoil(&opts)
		if _, err := surfacemcp.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

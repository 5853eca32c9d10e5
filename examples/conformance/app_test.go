package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacemcp"
)

// An app is one server of the diary behind every face.
type app struct {
	t        *testing.T
	srv      *surface.Server
	origin   string
	client   *surface.Client
	history  *surface.CellState[[]record]
	progress *surface.Emitter[struct{}, string]
	locked   atomic.Bool  // the interceptor refuses writes
	sent     atomic.Int64 // pages
	hanging  chan struct{}
}

func newApp(t *testing.T, e *surface.Exposure) *app {
	t.Parallel()
	a := &app{t: t, hanging: make(chan struct{}, 100)}
	a.srv = surface.NewServer(diary, surface.WithLogger(slog.New(slog.DiscardHandler)), surface.WithInterceptors(
		func(ctx context.Context, call surface.Call, next func(context.Context) error) error {
			if call.Member.Mutates && a.locked.Load() {
				return surface.Refuse("locked", "the diary is locked")
			}
			return next(ctx)
		}))
	a.history, a.progress = history.Serve(a.srv, nil), progress.Serve(a.srv)
	add.Serve(a.srv, func(_ context.Context, in entry) (record, error) {
		a.progress.Emit(struct{}{}, "working on "+in.Text)
		r := record{Text: in.Text}
		for _, file := range in.Files {
			r.Files = append(r.Files, file.Manifest())
		}
		a.history.Update(func(all []record) []record { return append(slices.Clip(all), r) })
		return r, nil
	})
	pages.Serve(a.srv, func(_ context.Context, _ struct{}, send func(int) error) (err error) {
		for err == nil {
			err = send(int(a.sent.Add(1)) + 1e15)
		}
		return err
	})
	hang.Serve(a.srv, func(ctx context.Context, none struct{}) (struct{}, error) {
		a.hanging <- none
		<-ctx.Done()
		return none, ctx.Err()
	})
	breakIt.Serve(a.srv, func(_ context.Context, none struct{}) (struct{}, error) { return none, stuck{} })

	face, err := surfacemcp.New(surfacemcp.Options{Name: "app", Expose: e, SkipOriginCheck: true})
	exampletest.Check(t, err)
	route := face.Handler(
		t.Context(),
		func(r *http.Request) *surface.Client { return a.srv.Client(e, surfaceapp.CallerOf(r)) },
	)
	a.origin = serveTCP(
		t,
		surfaceapp.Handler(a.srv, surfaceapp.Options{Expose: e, Routes: map[string]http.Handler{"/mcp": route}}),
	)
	a.client = surface.NewClient(surfaceapp.Dial(a.origin))
	t.Cleanup(func() { _ = a.client.Close() })
	return a
}

func (a *app) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(a.t.Context(), self(a.t), append([]string{"app"}, args...)...)
	cmd.Env = append(os.Environ(), "APP_ORIGIN="+a.origin)
	return cmd
}

// A face calls a verb, or reads a cell.
type face struct {
	name string
	call func(verb, input string) ([]byte, error)
	read func(cell string) ([]byte, error)
}

func (a *app) faces() []face {
	return []face{
		a.suiteFace("Go", surfacetest.ClientFace(a.client)),
		a.suiteFace("browser", browser{bundleBrowser(a.t), socketURL(a.origin)}),
		a.commandLine(),
		a.mcpFace("MCP on stdio", &mcp.CommandTransport{Command: a.command("mcp")}),
		a.mcpFace("MCP on HTTP", &mcp.StreamableClientTransport{Endpoint: a.origin + "/mcp", MaxRetries: -1}),
	}
}

func (a *app) suiteFace(name string, f surfacetest.Face) face {
	return face{name,
		func(verb, input string) ([]byte, error) { return f.Call(a.t.Context(), verb, []byte(input)) },
		func(cell string) ([]byte, error) {
			value, _, err := f.Read(a.t.Context(), cell, "")
			return value, err
		}}
}

func (a *app) commandLine() face {
	return face{"command line",
		func(verb, input string) ([]byte, error) { return answer(a.command(verb, "--input", input)) },
		func(cell string) ([]byte, error) { return answer(a.command("get", cell)) }}
}

func (a *app) mcpFace(name string, transport mcp.Transport) face {
	session := exampletest.Connect(a.t, transport, nil)
	return face{name,
		func(verb, input string) ([]byte, error) {
			text, err := exampletest.CallTool(a.t.Context(), session, verb, json.RawMessage(input))
			return []byte(text), err
		},
		func(cell string) ([]byte, error) {
			result, err := session.ReadResource(a.t.Context(), &mcp.ReadResourceParams{URI: "surface://cells/" + cell})
			if err != nil {
				return nil, err
			}
			return []byte(result.Contents[0].Text), nil
		}}
}

func (f face) wants(t *testing.T, want string, got []byte, err error) {
	t.Helper()
	if err != nil || string(got) != want {
		t.Errorf("%s: got %s, %v; want %s", f.name, got, err, want)
	}
}

// fails wants a call to end in an error that shows every part.
func (f face) fails(t *testing.T, verb, input string, parts ...string) {
	t.Helper()
	out, err := f.call(verb, input)
	if err == nil {
		t.Errorf("%s: %s answered %s", f.name, verb, out)
	}
	exampletest.Contains(t, fmt.Sprint(f.name, ": ", err), parts...)
}

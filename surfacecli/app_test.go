package surfacecli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surfacecli"
)

type process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

type killInput struct {
	PID    int    `json:"pid" jsonschema:"minimum=1" doc:"The process."`
	Signal string `json:"signal,omitzero" jsonschema:"enum=TERM,enum=KILL,default=TERM" doc:"What to send."`
}

type everything struct {
	ExpectedSHA string            `json:"expectedSha,omitzero"`
	Ratio       float64           `json:"ratio,omitzero"`
	Offset      int64             `json:"offset,omitzero"`
	Post        *bool             `json:"post,omitzero"`
	NoPost      bool              `json:"noPost,omitzero"`
	DryRun      *bool             `json:"dryRun,omitzero"`
	Tags        []string          `json:"tags,omitzero"`
	Env         map[string]string `json:"env,omitzero"`
	Limit       *int              `json:"limit"`
	Scope       *process          `json:"scope,omitzero"`
	Any         any               `json:"any,omitzero"`
	Input       string            `json:"input,omitzero"`
}

type upload struct {
	Files []attachment.File `json:"files"`
}

type countInput struct {
	To int `json:"to"`
}

var (
	top       = surface.New("top", "1.0")
	load      = surface.NewCell[float64](top, "load", "The load.")
	processes = surface.NewCollection[process](top, "processes", "Processes by pid.")
	silent    = surface.NewCollection[process](top, "silent", "Never answers.", surface.NoKeys())
	count     = surface.NewStream[countInput, int](top, "count", "Counts.")
	exits     = surface.NewEvent[struct{}, int](top, "exits", "Exits.")
	kill      = surface.NewProcedure[killInput, killInput](top, "proc.kill", "Signal a process. It may end.")
	echo      = surface.NewProcedure[everything, everything](top, "echo", "Echo.", surface.ReadOnly())
	square    = surface.NewProcedure[int, int](top, "square", "Square.")
	crash     = surface.NewProcedure[struct{}, struct{}](top, "crash", "Fail.")
	attach    = surface.NewProcedure[upload, []attachment.Manifest](top, "attach", "Attach.")

	control = surface.New("control", "1.0")
	uptime  = surface.NewCell[int](control, "load", "A sibling's member of the same name.")
	drain   = surface.NewProcedure[struct{}, struct{}](control, "crash", "A sibling's verb of the same name.")

	public = surface.Expose(load, processes, silent, count, exits, kill, echo, square, crash, attach).
		With(uptime, drain, surface.Attachments)

	busiest = surface.NewVerb("top", "The busiest process.", firstProcess, surface.ReadOnly())
)

func firstProcess(ctx context.Context, c *surface.Client, _ struct{}) (process, error) {
	p, _, err := processes.Get(ctx, c, "1")
	return p, err
}

// inMemory is the resolver of a server in this process.
func inMemory(srv *surface.Server, e *surface.Exposure) surfacecli.Resolver {
	endpoint := surfacecli.Endpoint{Name: "the test server"}
	endpoint.Open = func(context.Context) (*surface.Client, error) { return srv.Client(e, surface.Caller{}), nil }
	return func(context.Context, *cobra.Command) (surfacecli.Endpoint, error) { return endpoint, nil }
}

// The test binary is also the program, for the tests that need a real process.
func TestMain(m *testing.M) {
	if socket := os.Getenv("SURFACECLI_TEST_SOCKET"); socket != "" {
		opts := options(surfacecli.Fixed(socket, surface.DialUnix(socket)))
		os.Exit(surfacecli.Main(context.Background(), surfacecli.Command(opts), os.Args[1:]))
	}
	os.Exit(m.Run())
}

func options(endpoint surfacecli.Resolver) surfacecli.Options {
	return surfacecli.Options{
		Name: "example", Expose: public, Verbs: []*surface.Verb{busiest}, Endpoint: endpoint,
		Siblings: map[string]*surface.Surface{"control": control},
		Annotate: map[string]surfacecli.Annotation{
			"proc_kill": {Positional: []string{"pid"}},
			"echo":      {Positional: []string{"tags"}},
			"top": {Render: surfacecli.Text(func(w io.Writer, p process) error {
				_, err := fmt.Fprintln(w, p.Command, "is busiest")
				return err
			})},
		},
	}
}

type app struct {
	srv   *surface.Server
	items *surface.CollectionState[process]
	opts  surfacecli.Options
	dials int
}

func newApp() *app {
	a := &app{srv: surface.NewServer(top, surface.WithLogger(slog.New(slog.DiscardHandler)))}
	load.Serve(a.srv, 0.5)
	a.items = processes.Serve(a.srv)
	a.items.Put("1", process{1, "init"})
	silent.ServeItems(a.srv, func(ctx context.Context, _ string, _ func(process, bool) error) error {
		<-ctx.Done()
		return nil
	})
	count.Serve(a.srv, func(_ context.Context, in countInput, send func(int) error) (err error) {
		for i := 1; i <= in.To && err == nil; i++ {
			err = send(i)
		}
		return err
	})
	exits.Serve(a.srv)
	kill.Serve(a.srv, func(_ context.Context, in killInput) (killInput, error) {
		if in.PID == 1 {
			return in, surface.Refuse("protected", "not init")
		}
		return in, nil
	})
	echo.Serve(a.srv, func(_ context.Context, in everything) (everything, error) { return in, nil })
	square.Serve(a.srv, func(_ context.Context, n int) (int, error) { return n * n, nil })
	crash.Serve(a.srv, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, errors.New("hunter2") })
	attach.Serve(a.srv, func(_ context.Context, in upload) (out []attachment.Manifest, _ error) {
		for _, f := range in.Files {
			out = append(out, f.Manifest())
		}
		return out, nil
	})
	sibling := surface.NewServer(control)
	uptime.Serve(sibling, 42)
	drain.Serve(sibling, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
	a.srv.Mount("control", sibling)

	a.opts = options(func(ctx context.Context, cmd *cobra.Command) (surfacecli.Endpoint, error) {
		a.dials++
		return inMemory(a.srv, public)(ctx, cmd)
	})
	return a
}

func (a *app) run(ctx context.Context, stdin string, args ...string) (code int, stdout, stderr string) {
	return run(ctx, surfacecli.Command(a.opts), stdin, args...)
}

func run(ctx context.Context, root *cobra.Command, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	code = surfacecli.Run(ctx, root, args)
	return code, out.String(), errs.String()
}

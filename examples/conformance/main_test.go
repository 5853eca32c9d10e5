package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/attachment"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

// The test binary is also an app's program, when its first argument is "app" or "team".
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "app" {
		// Unlike os.Exit, this skips the second that the race detector waits.
		syscall.Exit(surfacecli.Main(context.Background(), program(os.Getenv("APP_ORIGIN")), os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == "team" {
		syscall.Exit(surfacecli.Main(context.Background(), teamProgram(), os.Args[2:]))
	}
	os.Exit(m.Run())
}

type entry struct {
	Text  string            `json:"text"`
	Files []attachment.File `json:"files,omitzero"`
}

type record struct {
	Text  string                `json:"text"`
	Files []attachment.Manifest `json:"files"`
}

var (
	diary    = surface.New("diary", "1.0")
	history  = surface.NewCell[[]record](diary, "history", "")
	progress = surface.NewEvent[struct{}, string](diary, "progress", "")
	pages    = surface.NewStream[struct{}, int](diary, "pages", "")
	add      = surface.NewProcedure[entry, record](diary, "diary.add", "")
	hang     = surface.NewProcedure[struct{}, struct{}](diary, "diary.hang", "")
	breakIt  = surface.NewProcedure[struct{}, struct{}](diary, "diary.break", "")

	textOnly = surface.Expose(history, progress, pages, add, hang, breakIt)
	full     = textOnly.With(surface.Attachments)
)

// stuck is an error none of whose methods returns.
type stuck struct{}

func (stuck) Error() string { select {} }
func (stuck) Is(error) bool { select {} }
func (stuck) As(any) bool   { select {} }
func (stuck) Unwrap() error { select {} }

// chatter prints as careless code does.
func chatter() error {
	fmt.Println("stray print")
	slog.Info("stray log")
	child := exec.Command("echo", "stray child")
	child.Stdout = os.Stdout
	return child.Run()
}

func program(origin string) *cobra.Command {
	verbs := []*surface.Verb{
		surface.NewVerb(
			"chatter",
			"",
			func(context.Context, *surface.Client, struct{}) (string, error) { return "done", chatter() },
		),
		surface.NewVerb("break_here", "", func(context.Context, *surface.Client, struct{}) (string, error) {
			return "", errors.Join(io.EOF, stuck{})
		}),
	}
	root := surfacecli.Command(surfacecli.Options{
		Name: "app", Expose: full, Verbs: verbs, Endpoint: surfacecli.Fixed(origin, surfaceapp.Dial(origin)),
	})
	root.AddCommand(
		&cobra.Command{Use: "mcp", RunE: func(cmd *cobra.Command, _ []string) error {
			face, err := surfacemcp.New(surfacemcp.Options{Name: "app", Expose: full, Verbs: verbs})
			if err != nil {
				return err
			}
			return face.ServeStdio(cmd.Context(), surface.NewClient(surfaceapp.Dial(origin)))
		}},
		&cobra.Command{Use: "stdio", RunE: func(cmd *cobra.Command, _ []string) error {
			srv := surface.NewServer(diary)
			hang.Serve(srv, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, chatter() })
			return stdio.Serve(cmd.Context(), srv, surface.Expose(hang))
		}},
		&cobra.Command{Use: "relay", Args: cobra.ExactArgs(1), RunE: relay},
	)
	return root
}

// relay is an ssh agent that stands for the server on a socket.
func relay(cmd *cobra.Command, args []string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: args[0]})
	if err != nil {
		return err
	}
	fmt.Fprint(cmd.OutOrStdout(), stdio.Greeting)
	go func() {
		_, _ = io.Copy(conn, cmd.InOrStdin()) // the other direction reports a failure
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(cmd.OutOrStdout(), conn)
	return err
}

func self(t *testing.T) string {
	path, err := os.Executable()
	exampletest.Check(t, err)
	return path
}

func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s") // t.TempDir is too long for a socket
	exampletest.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func listenUnix(t *testing.T) (l net.Listener, path string) {
	path = filepath.Join(shortDir(t), "s")
	l, err := surface.ListenUnix(path)
	exampletest.Check(t, err)
	return l, path
}

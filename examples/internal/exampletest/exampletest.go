// Package exampletest runs the example programs for their tests.
package exampletest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface/surfacetest"
)

// Check fails the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// Tool returns the path of the first of names that can be run. Without one it
// skips the test, or under CI fails it.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed; scripts/test installs what it can", names[0])
	return ""
}

// NodeTool is [Tool] for a program of the repository's npm packages.
func NodeTool(t testing.TB, name string) string {
	t.Helper()
	Tool(t, "node")
	return Tool(t, filepath.Join(Root(t), "node_modules", ".bin", name))
}

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	Check(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.work above the test")
	return ""
}

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer l.Close()
	return l.Addr().String()
}

// A Program is an executable with what it adds to the environment.
type Program struct {
	t    testing.TB
	Path string
	Env  []string
}

// Build compiles the package in the working directory.
func Build(t testing.TB, name string, env ...string) Program {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Program{t: t, Path: "go"}.Run("build", "-ldflags=-s -w", "-o", path, ".")
	return Program{t, path, env}
}

// At describes an executable that exists already.
func At(t testing.TB, path string, env ...string) Program { return Program{t, path, env} }

func (p Program) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Path, args...)
	cmd.Env = append(os.Environ(), p.Env...)
	return cmd
}

// Try runs the program to its end.
func (p Program) Try(args ...string) (stdout, stderr string, exit int) {
	p.t.Helper()
	var out, errs bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Check(p.t, err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// Run returns the output of a run that must succeed, without the last newline.
func (p Program) Run(args ...string) string {
	p.t.Helper()
	stdout, stderr, exit := p.Try(args...)
	if exit != 0 {
		p.t.Fatalf("%s %q: exit %d\n%s%s", p.Path, args, exit, stdout, stderr)
	}
	return strings.TrimSuffix(stdout, "\n")
}

// Start runs the program in the background until stop, or the end of the test,
// interrupts it. Stop returns its output and errors.
func (p Program) Start(args ...string) (stop func() string) {
	p.t.Helper()
	var out bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	Check(p.t, cmd.Start())
	stop = sync.OnceValue(func() string {
		_ = cmd.Process.Signal(syscall.SIGINT)
		_ = cmd.Wait() // an interrupt is no failure
		return out.String()
	})
	p.t.Cleanup(func() {
		if out := stop(); p.t.Failed() {
			p.t.Logf("%s %q:\n%s", p.Path, args, out)
		}
	})
	return stop
}

// Await repeats a run until it succeeds and prints part.
func (p Program) Await(part string, args ...string) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprintf("%q to print %q", args, part), func() bool {
		stdout, _, exit := p.Try(args...)
		return exit == 0 && strings.Contains(stdout, part)
	})
}

// Eventually waits for ok, which has no way to say when it changes.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(surfacetest.Patience); !ok(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Sleeper starts a process for a test to signal. Ended waits for it, and says how it ended.
func Sleeper(t testing.TB) (pid string, ended func() string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "300")
	Check(t, cmd.Start())
	ended = sync.OnceValue(func() string { return fmt.Sprint(cmd.Wait()) })
	go ended() // or it would stay in the process table
	return strconv.Itoa(cmd.Process.Pid), ended
}

// MCP starts the program as an MCP server on stdio.
func (p Program) MCP(args ...string) *mcp.ClientSession {
	p.t.Helper()
	return Connect(p.t, &mcp.CommandTransport{Command: p.command(args...)}, nil)
}

// Connect opens an MCP session, which is closed when the test ends.
func Connect(t testing.TB, transport mcp.Transport, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(
		&mcp.Implementation{Name: "test", Version: "1"},
		opts,
	).Connect(
		context.Background(),
		transport,
		nil,
	)
	Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// CallTool returns the text of a tool's result, as the error if it is one.
func CallTool(ctx context.Context, session *mcp.ClientSession, name string, arguments any) (string, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if c, ok := content.(*mcp.TextContent); ok {
			text.WriteString(c.Text)
		}
	}
	if result.IsError {
		return "", errors.New(text.String())
	}
	return text.String(), nil
}

// Package agents_test drives Odu as coding agents do: over MCP, and by the skill.
package agents_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

type object = map[string]any

// A face calls a verb, and gives the JSON of its answer or of its refusal.
type face struct {
	t    testing.TB
	send func(verb, input string) (text string, refused bool)
}

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func decode[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return v
}

func call[Out any](f face, verb string, input any) Out {
	f.t.Helper()
	text, refused := f.send(verb, encode(input))
	if refused {
		f.t.Fatalf("%s %s: %s", verb, encode(input), text)
	}
	return decode[Out](f.t, text)
}

// refuses gives the refusal's message.
func (f face) refuses(code any, verb string, input any) string {
	f.t.Helper()
	text, refused := f.send(verb, encode(input))
	got := decode[object](f.t, text)
	if !refused || got["_tag"] != "ServiceRefused" || got["code"] != fmt.Sprint(code) {
		f.t.Fatalf("%s %.200s: want the refusal %s, got %s", verb, encode(input), code, text)
	}
	return got["message"].(string)
}

// has checks some fields of an answer, given as JSON.
func has(t testing.TB, got object, fields string) {
	t.Helper()
	for name, want := range decode[object](t, fields) {
		if value, ok := got[name]; !ok || !cmp.Equal(value, want) {
			t.Errorf("want %s: %s in %s", name, encode(want), encode(got))
		}
	}
}

func commandLine(w *odutest.World) face {
	return face{w.T, func(verb, input string) (string, bool) {
		switch r := w.Odu(w.Dir, "surface", verb, "--input", input); {
		case r.Code == 0 && r.Stderr == "":
			return r.Stdout, false
		case r.Code == 1 && r.Stdout == "":
			return r.Stderr, true
		default:
			w.T.Fatalf("odu surface %s: %v", verb, r)
			return "", false
		}
	}}
}

func webSocket(w *odutest.World) face {
	c := surface.NewClient(surfaceapp.Dial(w.Origin))
	w.T.Cleanup(func() { _ = c.Close() })
	return face{w.T, func(verb, input string) (string, bool) {
		answer, err := c.Call(w.Context(), "surface/"+strings.Replace(verb, "_", "/", 1), []byte(input))
		if err != nil {
			return string(surface.Classify(err).JSON()), true
		}
		return string(answer), false
	}}
}

// A session is the Go SDK's client.
type session struct {
	*mcp.ClientSession
	face
	updated chan string
}

const withSessions, sessionless = "2025-11-25", "2026-07-28"

func connect(w *odutest.World, transport mcp.Transport, version string) *session {
	s := &session{updated: make(chan string, 1000)}
	var err error
	s.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context,
			req *mcp.ResourceUpdatedNotificationRequest) {
			s.updated <- req.Params.URI
		},
	}).Connect(w.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	odutest.Check(w.T, err)
	w.T.Cleanup(func() { _ = s.Close() })
	s.face = face{w.T, func(verb, input string) (string, bool) {
		result, err := s.CallTool(w.Context(), &mcp.CallToolParams{Name: verb, Arguments: json.RawMessage(input)})
		odutest.Check(w.T, err)
		return standsAlone(w.T, result)
	}}
	return s
}

// standsAlone checks that a client which shows only the text, or only the structured content, misses nothing.
func standsAlone(t testing.TB, result *mcp.CallToolResult) (text string, refused bool) {
	text = result.Content[0].(*mcp.TextContent).Text
	var want any
	if !result.IsError {
		want = decode[object](t, text)
	}
	if diff := cmp.Diff(want, decode[any](t, encode(result.StructuredContent))); diff != "" {
		t.Errorf("the structured content differs from the text:\n%s", diff)
	}
	return text, result.IsError
}

func overHTTP(w *odutest.World, version string) *session {
	return connect(w, &mcp.StreamableClientTransport{Endpoint: w.Origin + "/mcp", MaxRetries: -1}, version)
}

func bridge(w *odutest.World, dir string) *session {
	return connect(w, &mcp.CommandTransport{Command: w.Command(dir, "odu", "mcp")}, withSessions)
}

var node22 = sync.OnceValue(func() string {
	for _, node := range []string{filepath.Join(odutest.Root(), ".tools", "nodejs22", "bin", "node"), "node"} {
		if exec.Command(node, "-e", "process.exit(process.features.typescript ? 0 : 1)").Run() == nil {
			return node
		}
	}
	return ""
})

// node prepares a script, by its path in the repository.
func node(w *odutest.World, script string, args ...string) *exec.Cmd {
	if _, err := os.Stat(filepath.Join(odutest.Root(), "node_modules", "@modelcontextprotocol")); err != nil ||
		node22() == "" {
		odutest.Skip(w.T, "Node.js 22.18 or the npm packages are missing; scripts/test installs them")
	}
	return w.Command(w.Dir, node22(), append([]string{filepath.Join(odutest.Root(), script)}, args...)...)
}

// typeScript is the official TypeScript client, of a URL or of a command.
func typeScript(w *odutest.World, target ...string) face {
	cmd := node(w, "odu/e2e/mcpclient/relay.ts", target...)
	stdin, err := cmd.StdinPipe()
	odutest.Check(w.T, err)
	stdout, err := cmd.StdoutPipe()
	odutest.Check(w.T, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	odutest.Check(w.T, cmd.Start())
	w.T.Cleanup(func() {
		_ = stdin.Close()
		if err := cmd.Wait(); err != nil {
			w.T.Errorf("the TypeScript client: %v\n%s", err, &stderr)
		}
	})
	lines := bufio.NewReader(stdout)
	return face{w.T, func(verb, input string) (string, bool) {
		fmt.Fprintf(stdin, "{\"name\":%q,\"arguments\":%s}\n", verb, input)
		line, err := lines.ReadString('\n')
		odutest.Check(w.T, err)
		return standsAlone(w.T, decode[*mcp.CallToolResult](w.T, line))
	}}
}

// serving is a world whose service has started.
func serving(t *testing.T) *odutest.World {
	w := odutest.New(t)
	w.Exits(0, w.Dir, "web")
	return w
}

func awaitNoRuns(w *odutest.World) {
	odutest.Eventually(w.T, "every coordinator has left", func() bool { return len(w.Processes("__coordinator")) == 0 })
}

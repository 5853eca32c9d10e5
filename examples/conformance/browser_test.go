package conformance

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"iter"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

func socketURL(origin string) string {
	return strings.Replace(origin, "http", "ws", 1) + surfaceapp.RPCPath
}

// browser is the TypeScript client, run by Node.
type browser struct{ script, url string }

func bundleBrowser(t *testing.T) (script string) {
	script = filepath.Join(t.TempDir(), "browser.cjs")
	exampletest.At(
		t,
		exampletest.NodeTool(t, "esbuild"),
	).Run(
		"clients/browser.ts",
		"--bundle",
		"--platform=node",
		"--outfile="+script,
	)
	return script
}

func (b browser) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "node", append([]string{b.script, b.url}, args...)...)
}

// answer returns a command's output, or its errors as the error.
func answer(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	return bytes.TrimSpace(out), nil
}

func (b browser) Call(ctx context.Context, verb string, input []byte) ([]byte, error) {
	return answer(b.command(ctx, "call", verb, string(input)))
}

func (b browser) Read(ctx context.Context, member, key string) ([]byte, bool, error) {
	input := "null"
	if key != "" {
		input = fmt.Sprintf(`{"key":%q}`, key)
	}
	value, err := answer(b.command(ctx, "read", member, input))
	return value, len(value) > 0, err
}

func (b browser) Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error] {
	return lines(b.command(ctx, "watch", cell))
}

// lines runs a command for as long as its output is read.
func lines(cmd *exec.Cmd) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		out, _ := cmd.StdoutPipe() // Start fails too
		if err := cmd.Start(); err != nil {
			yield(nil, err)
			return
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		for s := bufio.NewScanner(out); s.Scan() && yield(bytes.Clone(s.Bytes()), nil); {
		}
	}
}

func TestBrowserClientFace(t *testing.T) {
	t.Parallel()
	script := bundleBrowser(t)
	surfacetest.TestFace(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) surfacetest.Face {
		return browser{script, socketURL(serveTCP(t, surfaceapp.Handler(srv, surfaceapp.Options{Expose: e})))}
	})
}

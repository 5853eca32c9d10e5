package surfacecli_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfacecli"
)

// A script uses the commands through their output and exit codes.
type script struct{ opts surfacecli.Options }

func (s script) run(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	root := surfacecli.Command(s.opts)
	root.SetOut(stdout)
	root.SetErr(&stderr)
	code := surfacecli.Run(ctx, root, args)
	if code != 0 {
		return fmt.Errorf("exit %d: %s", code, &stderr)
	}
	return nil
}

func (s script) Call(ctx context.Context, verb string, input []byte) ([]byte, error) {
	var out bytes.Buffer
	err := s.run(ctx, &out, verb, "--input", string(input))
	return out.Bytes(), err
}

func (s script) Read(ctx context.Context, member, key string) ([]byte, bool, error) {
	args := []string{"get", member}
	if key != "" {
		args = append(args, key)
	}
	var out bytes.Buffer
	if err := s.run(ctx, &out, args...); err != nil || strings.Contains(out.String(), `"present":false`) {
		return nil, false, err
	}
	return out.Bytes(), true, nil
}

func (s script) Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r, w := io.Pipe()
		defer r.Close()
		go func() { w.CloseWithError(s.run(ctx, w, "get", cell, "--follow")) }()
		for lines := bufio.NewReader(r); ; {
			if line, err := lines.ReadBytes('\n'); !yield(line, err) || err != nil {
				return
			}
		}
	}
}

func TestFace(t *testing.T) {
	surfacetest.TestFace(t, func(_ *testing.T, srv *surface.Server, e *surface.Exposure) surfacetest.Face {
		return script{surfacecli.Options{Name: "app", Expose: e, Endpoint: inMemory(srv, e)}}
	})
}

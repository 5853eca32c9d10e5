package surfacemcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfacemcp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const withSessions, sessionless = "2025-11-25", "2026-07-28"

// A user is the SDK's client, as a surfacetest.Face.
type user struct {
	*mcp.ClientSession
	updated      chan string
	acknowledged chan struct{}
}

// subscribe also waits for the answer where the SDK's client does not.
func (u *user) subscribe(ctx context.Context, uri string) error {
	err := u.Subscribe(ctx, &mcp.SubscribeParams{URI: uri})
	if err != nil || u.InitializeResult().ProtocolVersion != sessionless {
		return err
	}
	select {
	case <-u.acknowledged:
		return nil
	case <-time.After(surfacetest.Patience):
		return errors.New("the subscription was not acknowledged")
	}
}

type transport func(*testing.T, *surfacemcp.Server, func() *surface.Client) mcp.Transport

func overStdio(t *testing.T, face *surfacemcp.Server, connect func() *surface.Client) mcp.Transport {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		client := connect()
		defer client.Close()
		defer stdout.Close()
		_ = face.Serve(t.Context(), client, stdin, stdout) // it ends with the test
	}()
	t.Cleanup(func() { _ = stdin.Close(); <-done })
	return &mcp.IOTransport{Reader: fromServer, Writer: toServer}
}

func listen(t *testing.T, face *surfacemcp.Server, connect func() *surface.Client) *httptest.Server {
	web := httptest.NewServer(face.Handler(t.Context(), func(*http.Request) *surface.Client { return connect() }))
	t.Cleanup(web.Close)
	return web
}

func overHTTP(t *testing.T, face *surfacemcp.Server, connect func() *surface.Client) mcp.Transport {
	web := listen(t, face, connect)
	return &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: web.Client(), MaxRetries: -1}
}

func connect(t *testing.T, link mcp.Transport, version string) *user {
	u := &user{updated: make(chan string, 100), acknowledged: make(chan struct{}, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) {
			u.updated <- req.Params.URI
		},
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				u.acknowledged <- struct{}{}
			}
			return next(ctx, method, req)
		}
	})
	var err error
	u.ClientSession, err = client.Connect(t.Context(), link, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = u.Close() })
	if got := u.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("negotiated %s, want %s", got, version)
	}
	return u
}

func eachTransport(t *testing.T, test func(t *testing.T, over transport, version string)) {
	for name, over := range map[string]transport{"stdio": overStdio, "http": overHTTP} {
		for _, version := range []string{withSessions, sessionless} {
			t.Run(name+"-"+version, func(t *testing.T) {
				t.Parallel()
				test(t, over, version)
			})
		}
	}
}

func mustNew(t *testing.T, opts surfacemcp.Options) *surfacemcp.Server {
	face, err := surfacemcp.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return face
}

func (u *user) Call(ctx context.Context, verb string, input []byte) ([]byte, error) {
	result, err := u.CallTool(ctx, &mcp.CallToolParams{Name: verb, Arguments: json.RawMessage(input)})
	if err != nil {
		return nil, err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	var decoded any
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		return nil, fmt.Errorf("the text is not JSON: %w", err)
	}
	switch {
	case result.IsError && result.StructuredContent == nil:
		return nil, errors.New(text)
	case fmt.Sprint(decoded) != fmt.Sprint(result.StructuredContent):
		return nil, fmt.Errorf("the structured content %v differs from the text", result.StructuredContent)
	}
	return []byte(text), nil
}

func (u *user) read(ctx context.Context, uri string) (value []byte, present bool, err error) {
	result, err := u.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok && strings.Contains(string(failure.Data), `"present":false`) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	return []byte(result.Contents[0].Text), true, nil
}

func (u *user) Read(ctx context.Context, member, key string) ([]byte, bool, error) {
	if key == "" {
		return u.read(ctx, "surface://cells/"+member)
	}
	return u.read(ctx, "surface://collections/"+member+"/"+url.PathEscape(key))
}

func (u *user) Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := u.subscribe(ctx, "surface://cells/"+cell); err != nil {
			yield(nil, err)
			return
		}
		for {
			if value, _, err := u.Read(ctx, cell, ""); !yield(value, err) || err != nil {
				return
			}
			select {
			case <-u.updated:
			case <-ctx.Done():
				return
			}
		}
	}
}

func TestFace(t *testing.T) {
	eachTransport(t, func(t *testing.T, over transport, version string) {
		surfacetest.TestFace(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) surfacetest.Face {
			face := mustNew(t, surfacemcp.Options{Name: "test", Expose: e})
			return connect(t, over(t, face, func() *surface.Client { return srv.Client(e, surface.Caller{}) }), version)
		})
	})
}

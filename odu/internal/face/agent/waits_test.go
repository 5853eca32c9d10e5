package agent_test

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/agent"
	"github.com/odu-ci/odu/surface"
)

// The clock is synctest's, so the waits take no real time.
func TestALongWaitIsAnsweredBeforeClientsGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := surface.NewServer(api.Odu)
		api.RunWait.Serve(srv, func(_ context.Context, in api.WaitInput) (api.Attention, error) {
			time.Sleep(time.Duration(*in.DeadlineMs) * time.Millisecond)
			return api.Attention{Reason: api.ReasonStillRunning, Cursor: "here"}, nil
		})
		api.LogRead.Serve(srv, func(_ context.Context, in api.LogInput) (api.LogPage, error) {
			time.Sleep(time.Duration(in.WaitMs) * time.Millisecond)
			return api.LogPage{Open: true}, nil
		})
		api.RunList.Serve(srv, func(context.Context, api.ListInput) (api.Listing, error) {
			return api.Listing{Rows: []api.Row{{RunID: "r"}}}, nil
		})
		api.Nodes.Serve(srv, func(ctx context.Context, _ api.NodesInput, send func(api.NodesFrame) error) error {
			err := send(api.NodesFrame{Kind: api.Snapshot})
			<-ctx.Done()
			return err
		})
		// The bridge reaches a service over a link. A client in memory would be offered only the tools that it may use.
		client := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
			near, far := net.Pipe()
			expose := surface.Expose(api.RunWait, api.LogRead, api.RunList, api.Nodes)
			go func() { _ = srv.ServeConn(t.Context(), far, expose, surface.Caller{}) }()
			return near, nil
		})
		defer client.Close()

		stdin, toBridge := io.Pipe()
		fromBridge, stdout := io.Pipe()
		go func() { _ = agent.Bridge{Client: client, Dir: "/"}.Serve(t.Context(), stdin, stdout) }()
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
			&mcp.IOTransport{Reader: fromBridge, Writer: toBridge}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()

		for _, c := range []struct {
			tool  string
			input map[string]any
			field string
			want  any
		}{
			{"run_wait", map[string]any{"runId": "r", "deadlineMs": 120_000}, "cursor", "here"},
			{"log_read", map[string]any{"key": "k", "waitMs": 120_000}, "open", true},
			{"wait_for_settle", nil, "timed_out", true},
		} {
			start := time.Now()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.input})
			if err != nil || result.IsError {
				t.Fatalf("%s: %+v, %v", c.tool, result, err)
			}
			took, got := time.Since(start), result.StructuredContent.(map[string]any)
			if took != 45*time.Second || got[c.field] != c.want {
				t.Errorf("%s gave %v after %s", c.tool, got, took)
			}
		}
	})
}

package client_test

import (
	"context"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surface"
)

// link serves srv to a client, and gives a way to cut the link as a dying service does.
func link(t *testing.T, srv *surface.Server, members ...surface.Grant) (c *surface.Client, cut func()) {
	var current atomic.Pointer[net.Conn]
	c = surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		current.Store(&far)
		go func() {
			_ = srv.ServeConn(t.Context(), far, surface.Expose(members...), surface.Caller{})
		}()
		return near, nil
	})
	t.Cleanup(func() { _ = c.Close() })
	return c, func() { _ = (*current.Load()).Close() }
}

func TestWaitGoesOnWithItsCursorAndTheRestOfItsDeadline(t *testing.T) {
	const deadline = 600_000
	calls := make(chan api.WaitInput, 10)
	srv := surface.NewServer(api.Odu)
	c, cut := link(t, srv, api.RunWait)
	api.RunWait.Serve(srv, func(ctx context.Context, in api.WaitInput) (api.Attention, error) {
		calls <- in
		switch len(calls) {
		case 1: // a service that is about to stop
			return api.Attention{Reason: api.ReasonStillRunning, Cursor: "other"}, nil
		case 2:
			cut()
			<-ctx.Done()
			return api.Attention{}, ctx.Err()
		}
		return api.Attention{Reason: api.ReasonSettled}, nil
	})
	out, err := client.Wait(t.Context(), c, api.WaitInput{RunID: "r", After: "mine", DeadlineMs: new(int64(deadline))})
	if err != nil || out.Reason != api.ReasonSettled || len(calls) != 3 {
		t.Fatalf("Wait = %v, %v after %d calls", out.Reason, err, len(calls))
	}
	for before := int64(deadline + 1); len(calls) > 0; {
		in := <-calls
		if in.After != "mine" || *in.DeadlineMs >= before {
			t.Errorf("a call had cursor %q and %d ms, after one with %d", in.After, *in.DeadlineMs, before)
		}
		before = *in.DeadlineMs
	}
}

func TestAServiceThatWasNeverThereIsDialledOnce(t *testing.T) {
	var dials atomic.Int32
	c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) {
		dials.Add(1)
		return nil, net.ErrClosed
	})
	defer c.Close()
	if _, err := client.Wait(t.Context(), c, api.WaitInput{RunID: "r"}); !surface.IsTransport(err) ||
		dials.Load() != 1 {
		t.Errorf("Wait = %v after %d dials", err, dials.Load())
	}
}

func TestSettleOutlastsALostLinkAndAnEarlierRunsFailure(t *testing.T) {
	node := func(id string, s api.Status) api.Node { return api.Node{ID: id, Attempt: api.Attempt{Status: s}} }
	var opened atomic.Int32
	srv := surface.NewServer(api.Odu)
	c, cut := link(t, srv, api.Nodes, api.RunRead)
	api.RunRead.Serve(srv, func(context.Context, api.ReadInput) (api.Attention, error) { return api.Attention{}, nil })
	api.Nodes.Serve(srv, func(ctx context.Context, _ api.NodesInput, send func(api.NodesFrame) error) error {
		frame := api.NodesFrame{
			Kind: api.Snapshot, Inherited: []api.Node{node("a@p", api.Failed), node("b@p", api.Failed)},
			Nodes: []api.Node{node("a@p", api.Running)},
			Run:   api.Row{State: api.StateRunning, Combined: &api.Combined{}},
		}
		if err := send(frame); err != nil {
			return err
		}
		if opened.Add(1) == 1 {
			cut()
			<-ctx.Done()
			return ctx.Err()
		}
		return send(api.NodesFrame{Kind: api.Delta, Done: true, Nodes: []api.Node{node("a@p", api.OK)}, Run: api.Row{
			State: api.StateSettled, Settled: true, Passed: true, Combined: &api.Combined{Outcome: api.OutcomeFailed},
		}})
	})
	v, err := client.Settle(t.Context(), c, api.Row{RunID: "r"},
		client.SettleOptions{Timeout: client.DefaultSettleTimeout, FailFast: true})
	if err != nil || !v.Run.Settled || v.Result().Passed || !slices.Equal(v.With(api.Failed), []string{"b@p"}) {
		t.Errorf("Settle = %+v, %v", v, err)
	}
}

func TestAStreamThatEndsEarlyIsNoVerdict(t *testing.T) {
	srv := surface.NewServer(api.Odu)
	c, _ := link(t, srv, api.Nodes)
	api.Nodes.Serve(srv, func(context.Context, api.NodesInput, func(api.NodesFrame) error) error { return nil })
	v, err := client.Settle(t.Context(), c, api.Row{RunID: "r"},
		client.SettleOptions{Timeout: client.DefaultSettleTimeout})
	if err == nil || surface.IsTransport(err) {
		t.Errorf("Settle = %+v", v)
	}
}

func TestCopyLogGoesOnFromTheFirstByteThatItHasNotWritten(t *testing.T) {
	const log = "0123456789"
	written := make(chan struct{}, len(log))
	srv := surface.NewServer(api.Odu)
	c, cut := link(t, srv, api.LogBytes)
	api.LogBytes.Serve(srv, func(ctx context.Context, in api.LogRange, send func([]byte) error) error {
		if err := send([]byte(log[in.Offset:][:min(in.Limit, 3)])); err != nil || in.Limit <= 3 {
			return err
		}
		<-written
		cut()
		<-ctx.Done()
		return ctx.Err()
	})
	var got []byte
	next, err := client.CopyLog(t.Context(), c, writer(func(part []byte) {
		got = append(got, part...)
		written <- struct{}{}
	}), api.LogRange{Key: "k", Offset: 1, Limit: 8})
	if err != nil || next != 9 || string(got) != "12345678" {
		t.Errorf("CopyLog = %d, %v after writing %q", next, err, got)
	}
}

type writer func([]byte)

func (w writer) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

func TestRecordsGivesEachOnceAfterALostLink(t *testing.T) {
	var opened atomic.Int32
	srv := surface.NewServer(api.Odu)
	c, cut := link(t, srv, api.Records)
	api.Records.Serve(srv, func(ctx context.Context, _ api.RecordsInput, send func(api.Record) error) error {
		// More than a window, so the reader has had some by the time of the cut.
		for seq := range 20_000 {
			if err := send(api.Record{Seq: seq}); err != nil {
				return err
			}
		}
		if opened.Add(1) == 1 {
			cut()
			<-ctx.Done()
		}
		return ctx.Err()
	})
	records, err := client.Records(t.Context(), c, "/", 0)
	if err != nil || len(records) != 20_000 || opened.Load() != 2 {
		t.Errorf("%d records and %v, from %d streams", len(records), err, opened.Load())
	}
}

package odutest

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon"
)

// Platform is this machine's.
var Platform = hosts.LocalPlatform()

// ID is the id of a recipe's node on this machine's platform. A whole id is left as it is.
func ID(name string) string {
	if strings.Contains(name, "@") {
		return name
	}
	return api.NodeID(name, Platform)
}

// Request is a new request id.
func Request() api.Request { return client.NewRequest("") }

// Context ends with the test, or after Patience.
func (w *World) Context() context.Context {
	ctx, cancel := context.WithTimeout(w.T.Context(), Patience)
	w.T.Cleanup(cancel)
	return ctx
}

// Client is the world's shared [World.Dial].
func (w *World) Client() *surface.Client {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.client == nil {
		w.client = w.Dial()
	}
	return w.client
}

// Dial makes a client that is like a command's: it uses the private socket,
// sends the world's environment, and starts the service whenever there is none.
func (w *World) Dial() *surface.Client {
	env, folders := w.Env, state.Folders{Root: w.State}
	c := surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
		home, err := surfacedaemon.OpenHome(folders.Service())
		if err != nil {
			return nil, err
		}
		dial := surfaceapp.DialSocket(home.Socket)
		if conn, err := dial(ctx); err == nil {
			return conn, nil
		}
		if out, err := env.Command(ctx, "odu", "web").CombinedOutput(); err != nil {
			return nil, errors.Join(err, errors.New(string(out)))
		}
		return dial(ctx)
	}, surface.ClientHeader(api.EnvHeader, env.Encode()))
	w.T.Cleanup(func() { c.Close() })
	return c
}

// Call calls a verb, again if the link is lost, and stops the test on any error.
func Call[In, Out any](w *World, verb *surface.Procedure[In, Out], in In) Out {
	w.T.Helper()
	out, err := client.Call(w.Context(), w.Client(), verb, in)
	if err != nil {
		w.T.Fatalf("%s %+v: %v", verb.Verb(), in, err)
	}
	return out
}

// Refused calls a verb, and stops the test unless it is refused with code.
func Refused[In, Out any](w *World, code api.Code, verb *surface.Procedure[In, Out], in In) *api.Refusal {
	w.T.Helper()
	out, err := client.Call(w.Context(), w.Client(), verb, in)
	refusal, ok := errors.AsType[*api.Refusal](err)
	if !ok || refusal.Code != code {
		w.T.Fatalf("%s %+v: want the refusal %s, got %+v, %#v", verb.Verb(), in, code, out, err)
	}
	return refusal
}

// Wait waits for a failure after the cursor, which may be "", or for the run's end.
func (w *World) Wait(runID, after string) api.Attention {
	w.T.Helper()
	return w.wait(api.WaitInput{RunID: runID, After: after})
}

// Settle waits for the run's end.
func (w *World) Settle(runID string) api.Attention {
	w.T.Helper()
	return w.wait(api.WaitInput{RunID: runID, Settle: true})
}

func (w *World) wait(in api.WaitInput) api.Attention {
	w.T.Helper()
	in.DeadlineMs = new(Patience.Milliseconds() / 2)
	out, err := client.Wait(w.Context(), w.Client(), in)
	Check(w.T, err)
	if out.Reason == api.ReasonStillRunning {
		w.T.Fatalf("gave up waiting for run %s: %v", in.RunID, w.Statuses(in.RunID))
	}
	return out
}

// Frame is the run's row, nodes and lanes as they stand.
func (w *World) Frame(runID string) api.NodesFrame {
	w.T.Helper()
	for frame, err := range api.Nodes.Watch(w.Context(), w.Client(), api.NodesInput{RunID: runID}) {
		Check(w.T, err)
		return frame
	}
	w.T.Fatal("the nodes stream had no snapshot")
	return api.NodesFrame{}
}

// Node is a node of the run, by its [ID]. It is the zero Node if the run has none such yet.
func (w *World) Node(runID, name string) api.Node {
	w.T.Helper()
	for _, n := range w.Frame(runID).Nodes {
		if n.ID == ID(name) {
			return n
		}
	}
	return api.Node{}
}

// Await waits until a node has a status.
func (w *World) Await(runID, name string, status api.Status) (n api.Node) {
	w.T.Helper()
	Eventually(w.T, name+" is "+string(status), func() bool {
		n = w.Node(runID, name)
		return n.Status == status
	})
	return n
}

// Statuses has each node's status, by its id without this machine's platform. Setups that passed are left out.
func (w *World) Statuses(runID string) map[string]api.Status {
	w.T.Helper()
	statuses := map[string]api.Status{}
	for _, n := range w.Frame(runID).Nodes {
		if n.Kind != api.SetupNode || n.Status != api.OK {
			statuses[strings.TrimSuffix(n.ID, "@"+Platform)] = n.Status
		}
	}
	return statuses
}

// Log is all of a log so far, as raw bytes.
func (w *World) Log(key string) string {
	w.T.Helper()
	var all strings.Builder
	for page := (api.LogPage{}); !page.EOF; all.Write(page.Data) {
		page = Call(w, api.LogRead, api.LogInput{Key: key, Offset: page.NextOffset, Limit: 1 << 20, Base64: true})
	}
	return all.String()
}

// Retry calls run_retry.
func (w *World) Retry(runID string, selectors ...string) api.Retried {
	w.T.Helper()
	return Call(w, api.RunRetry, api.RetryInput{RunID: runID, Request: Request(), Selectors: selectors})
}

// Cancel cancels a whole run.
func (w *World) Cancel(runID string) api.Cancellation {
	w.T.Helper()
	in := api.CancelInput{RunID: runID, Request: Request(), Scope: api.CancelScope{Kind: api.CancelRun}}
	return Call(w, api.RunCancel, in)
}

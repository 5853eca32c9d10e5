package service_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/service"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// launcher starts no process: each run has one node, and ends at once with the status that the test set.
type launcher struct {
	service.Launcher
	catalog *history.Catalog

	status               api.Status
	prepareErr, spawnErr error
	spawned              int
}

func (l *launcher) Prepare(
	_ context.Context, _ environ.Env, in api.StartInput,
) (*run.Manifest, func(context.Context) error, error) {
	m := &run.Manifest{
		RepoRoot: in.Checkout, SHA: in.ExpectedSHA, Mode: api.Strict, FullScope: true,
		Lanes: []run.LanePlan{{Platform: "p"}},
	}
	return m, func(context.Context) error { return nil }, l.prepareErr
}

func (l *launcher) Spawn(_ context.Context, _ environ.Env, m *run.Manifest, _ *history.PipelineLock) error {
	if l.spawnErr != nil {
		return l.spawnErr
	}
	l.spawned++
	graph := &pipeline.Graph{Name: "ci", Tasks: []pipeline.Task{{ID: "ci"}}, Calls: []pipeline.Call{{ID: "ci"}}}
	return l.catalog.Store(m, func(j *history.Journal) error {
		j.Add(run.Event{Finished: &run.Finished{Node: run.SetupID("p"), Status: api.OK}})
		j.Add(run.Event{Graph: &run.Graph{
			Platform: "p", Pipeline: graph, Nodes: []run.NodeSpec{{ID: "ci@p", Kind: api.RecipeNode}},
		}})
		j.Add(run.Event{Started: &run.Started{Node: "ci@p"}})
		j.Add(run.Event{Finished: &run.Finished{Node: "ci@p", Status: l.status}})
		j.Add(run.Event{Settled: true})
		return nil
	})
}

func (*launcher) Expect(string) func()                                     { return func() {} }
func (*launcher) Pin(context.Context, environ.Env, *run.Manifest) error    { return nil }
func (*launcher) Changed(context.Context, environ.Env, *run.Manifest) bool { return false }

type noCopies struct{ service.Copies }

func (noCopies) HighestSeq(string, string) int { return 0 }

// world is a service on a state folder of the test's own.
type world struct {
	*launcher
	t      *testing.T
	state  string
	client *surface.Client
}

func newWorld(t *testing.T) *world {
	w := &world{launcher: &launcher{status: api.OK}, t: t, state: t.TempDir()}
	w.restart()
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) restart() {
	catalog, err := history.Open(w.state)
	w.check(err)
	requests, err := receipts.Open(filepath.Join(w.state, "requests"))
	w.check(err)
	w.catalog = catalog
	srv := surface.NewServer(api.Odu)
	service.Serve(w.t.Context(), srv,
		service.Config{Catalog: catalog, Receipts: requests, Launcher: w.launcher, Copies: noCopies{}})
	client := srv.Client(surface.Expose(api.RunStart, api.RunRetry, api.RunRead), surface.Caller{})
	w.t.Cleanup(func() { client.Close() })
	w.client = client
}

func (w *world) start(requestID string) (api.Started, error) {
	in := api.StartInput{Checkout: "/checkout", ExpectedSHA: "1234567", Request: api.Request{RequestID: requestID}}
	return api.RunStart.Call(w.t.Context(), w.client, in)
}

func (w *world) retry(runID, requestID string) (api.Retried, error) {
	in := api.RetryInput{RunID: runID, Request: api.Request{RequestID: requestID}}
	return api.RunRetry.Call(w.t.Context(), w.client, in)
}

func (w *world) read(runID string) api.Attention {
	w.t.Helper()
	answer, err := api.RunRead.Call(w.t.Context(), w.client, api.ReadInput{RunID: runID})
	w.check(err)
	return answer
}

func (w *world) refused(err error, code api.Code, words string) {
	w.t.Helper()
	refusal, ok := errors.AsType[*api.Refusal](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		w.t.Errorf("want the refusal %s with %q, got %#v", code, words, err)
	}
}

func TestARepeatedStartGivesTheSameRunAfterARestart(t *testing.T) {
	w := newWorld(t)
	first, err := w.start("one")
	w.check(err)
	w.restart()
	again, err := w.start("one")
	w.check(err)
	next, err := w.start("two")
	w.check(err)
	if again.RunID != first.RunID || !again.Replayed || next.Seq != 2 || w.spawned != 2 {
		t.Errorf("%d were spawned: %+v, then %+v, then %+v", w.spawned, first, again, next)
	}
}

func TestAStartThatWasRefusedForItsCoordinatorNeverRuns(t *testing.T) {
	w := newWorld(t)
	w.spawnErr = errors.New("no such program")
	_, err := w.start("one")
	w.refused(err, api.LaunchFailed, "no such program")
	w.spawnErr = nil
	_, err = w.start("one")
	w.refused(err, api.LaunchFailed, "no such program")
	if w.spawned != 0 {
		t.Error("it was spawned after all")
	}
}

func TestAFaultOfTheMachineIsNamedAndLeavesTheRequestOpen(t *testing.T) {
	w := newWorld(t)
	for words, cause := range map[string]error{
		"ulimit -Hn":        &fs.PathError{Op: "open", Path: w.state, Err: syscall.EMFILE},
		"out of memory":     &fs.PathError{Op: "fork/exec", Path: "git", Err: syscall.EAGAIN},
		"the state folder ": &fs.PathError{Op: "write", Path: w.state + "/runs", Err: syscall.ENOSPC},
		"open /checkout/a":  &fs.PathError{Op: "open", Path: "/checkout/a", Err: syscall.EACCES},
	} {
		w.prepareErr = cause
		_, err := w.start("one")
		w.refused(err, api.LaunchFailed, words)
		if strings.Contains(err.Error(), "state folder") != (words == "the state folder ") {
			t.Errorf("%v is blamed on the state folder: %v", cause, err)
		}
	}
	w.prepareErr = nil
	_, err := w.start("one")
	w.check(err)
}

func TestARetryOfAFinishedRunIsALinkedRunThatChangesNoVerdict(t *testing.T) {
	w := newWorld(t)
	w.status = api.Failed
	first, err := w.start("one")
	w.check(err)
	w.status = api.OK
	retried, err := w.retry(first.RunID, "two")
	w.check(err)
	again, err := w.retry(first.RunID, "two")
	w.check(err)
	if retried.Mode != api.RetryRelaunched || again.EffectiveRun != retried.EffectiveRun || w.spawned != 2 {
		t.Errorf("%d were spawned: %+v, then %+v", w.spawned, retried, again)
	}
	parent, child := w.read(first.RunID), w.read(retried.EffectiveRun)
	if parent.Passed || child.FullScope || !child.Combined.Passed || !child.Combined.FullScope ||
		len(child.Flaky) != 1 {
		t.Errorf("the parent is %+v, and the retry %+v", parent, child)
	}
	_, err = w.retry(retried.EffectiveRun, "three")
	w.refused(err, api.BadInput, "nothing to retry")
}

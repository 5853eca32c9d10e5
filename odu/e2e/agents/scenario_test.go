package agents_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestOneScenarioGivesTheSameResultsOnEveryFace(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	transcripts := map[string][]string{}
	t.Cleanup(func() {
		for name, got := range transcripts {
			if want := transcripts["websocket"]; want != nil && !cmp.Equal(want, got) {
				t.Errorf("%s differs from websocket:\n%s", name, cmp.Diff(want, got))
			}
		}
	})
	for name, open := range map[string]func(*odutest.World) face{
		"cli":              commandLine,
		"websocket":        webSocket,
		"http":             func(w *odutest.World) face { return overHTTP(w, sessionless).face },
		"stdio":            func(w *odutest.World) face { return bridge(w, w.Dir).face },
		"typescript-http":  func(w *odutest.World) face { return typeScript(w, w.Origin+"/mcp") },
		"typescript-stdio": func(w *odutest.World) face { return typeScript(w, "odu", "mcp") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := serving(t)
			w.Script("gh", "exit 1")
			f := open(w)
			var transcript []string
			recorded := face{t, func(verb, input string) (string, bool) {
				text, refused := f.send(verb, input)
				transcript = append(transcript, fmt.Sprint(verb, " ", refused, " ", normalised(w, text)))
				return text, refused
			}}
			refusals(w, recorded, scenario(w, recorded))
			mu.Lock()
			defer mu.Unlock()
			transcripts[name] = transcript
		})
	}
}

// varying matches what differs between any two runs: ids with their cursors, commits, times and ports.
var varying = regexp.MustCompile(
	`\b[0-9a-z]{9}-[0-9a-z]{8}(\.\d+)?\b|\b[0-9a-f]{40}\b|\b[0-9a-f]{7}\b|\b\d{13}\b|127\.0\.0\.1:\d+|"seq":\d+`)

func normalised(w *odutest.World, text string) string {
	return varying.ReplaceAllString(strings.ReplaceAll(encode(decode[object](w.T, text)), w.Dir, ""), "_")
}

func request(id string) api.Request { return api.Request{RequestID: id} }

type history struct {
	repo   *odutest.Repo
	failed string
}

func scenario(w *odutest.World, f face) history {
	t := w.T
	first, slow := w.Gate("first"), w.Gate("slow")
	repo := w.Justfile(`
		[metadata("ci")]
		ci: broken slow
		broken:
		    @gate first; printf 'one\nsrc/a.c:7:3: error: no such <thing>\nthree\n'; exit 3
		slow:
		    @gate slow
	`)
	call[api.Pipeline](f, "pipeline_read", api.PipelineInput{Checkout: repo.Dir})
	input := repo.Input(api.StartInput{Request: request("start")})
	started := call[api.Started](f, "run_start", input)
	run := started.RunID
	if again := call[api.Started](f, "run_start", input); !again.Replayed || again.RunID != run {
		t.Errorf("the same request gave %+v", again)
	}
	busy := call[api.Started](f, "run_start", repo.Input(api.StartInput{Request: request("busy")}))
	if busy.Accepted || busy.Existing.RunID != run {
		t.Errorf("a busy checkout gave %+v", busy)
	}

	w.Await(run, "slow", api.Running)
	first.Open()
	early := call[api.Attention](f, "run_wait", api.WaitInput{RunID: run, After: started.Cursor})
	if early.Reason != api.ReasonFailure || early.Counts.Running != 1 || len(early.Failures) != 1 {
		t.Fatalf("want one failure beside a running node, got %+v", early)
	}
	failure := early.Failures[0]
	if *failure.ExitCode != 3 || !strings.Contains(failure.Excerpt, "no such <thing>") ||
		failure.Tests[0].File != "src/a.c" || failure.Tests[0].Line != 7 {
		t.Errorf("the failure is %+v", failure)
	}
	quiet := call[api.Attention](f, "run_wait",
		api.WaitInput{RunID: run, After: early.Cursor, DeadlineMs: new(int64(1))})
	if quiet.Reason != api.ReasonStillRunning {
		t.Errorf("a failure that was seen gave %+v", quiet)
	}
	page := call[api.LogPage](f, "log_read", api.LogInput{Key: failure.LogKey, Limit: 4})
	if *page.Text != "one\n" || !page.Complete {
		t.Errorf("the log starts with %+v", page)
	}
	found := call[api.Matches](f, "log_search", api.SearchInput{Key: failure.LogKey, Pattern: "^thr"})
	if len(found.Matches) != 1 || found.Matches[0].Line != 3 {
		t.Errorf("the search found %+v", found)
	}

	live := call[api.Retried](f, "run_retry", api.RetryInput{RunID: run, Request: request("retry")})
	second := call[api.Attention](f, "run_wait", api.WaitInput{RunID: run, After: live.Cursor})
	if live.Mode != api.RetryLive || second.Failures[0].Attempt != 2 {
		t.Errorf("the retry %+v gave %+v", live, second)
	}
	f.refuses(api.StaleAttempt, "run_retry", api.RetryInput{RunID: run, Request: request("stale"), Selector: "broken",
		ExpectAttempt: &api.NodeAttempt{Node: failure.Node, Attempt: 1}})
	call[api.Cancellation](f, "run_cancel", api.CancelInput{RunID: run, Request: request("cancel"),
		Scope: api.CancelScope{Kind: api.CancelRun}})
	end := call[api.Attention](f, "run_wait", api.WaitInput{RunID: run, Settle: true})
	if !end.Settled || end.Passed || end.Counts.Cancelled != 1 {
		t.Errorf("the cancelled run ended as %+v", end)
	}

	slow.Open()
	linked := call[api.Retried](f, "run_retry",
		api.RetryInput{RunID: run, Request: request("relaunch"), Selector: "slow"})
	if end := call[api.Attention](f, "run_wait", api.WaitInput{RunID: linked.EffectiveRun}); !end.Passed ||
		end.FullScope || end.Combined.Passed {
		t.Errorf("the relaunch ended as %+v", end)
	}
	call[api.Listing](f, "run_list", api.ListInput{Checkout: repo.Dir})
	return history{repo, run}
}

// refusals provokes every code but stale_attempt, which needs the scenario's live run.
func refusals(w *odutest.World, f face, h history) {
	start := func(code api.Code, in api.StartInput) {
		w.T.Helper()
		if in.RequestID == "" {
			in.Request = request(string(code))
		}
		f.refuses(code, "run_start", h.repo.Input(in))
	}
	start(api.BadInput, api.StartInput{Checkout: "relative"})
	start(api.CheckoutRefused, api.StartInput{ExpectedSHA: "0000000"})
	start(api.PipelineRefused, api.StartInput{Root: "nothing"})
	start(api.NoVenue, api.StartInput{Platforms: []string{"riscv64-linux"}})
	start(api.RequestConflict, api.StartInput{Request: request("start"), NoDeps: true})
	w.Write(filepath.Join(w.State, "service", "requests", string(api.RequestUnresolved)), "")
	start(api.RequestUnresolved, api.StartInput{})
	f.refuses(api.UnknownRun, "run_read", api.ReadInput{RunID: "000000000-00000000"})
	f.refuses(api.BadCursor, "run_wait", api.WaitInput{RunID: h.failed, After: "elsewhere"})

	inPlace := h.repo.Run(api.StartInput{NoSnapshot: true, Selectors: []string{"broken"}})
	f.refuses(api.NotReplayable, "run_retry", api.RetryInput{RunID: inPlace.RunID, Request: request("in-place")})

	awaitNoRuns(w)
	odutest.Call(w, api.CatalogPrune, api.PruneInput{Days: new(0)})
	f.refuses(api.Expired, "run_read", api.ReadInput{RunID: h.failed})

	h.repo.Git("remote", "add", "origin", w.Env.Get("ODU_GITHUB_API")+"/owner/name.git")
	owing := h.repo.Run(api.StartInput{Selectors: []string{"slow"}})
	f.refuses(api.NoCredential, "run_report", api.ReportInput{RunID: owing.RunID, Request: request("report")})

	executable := w.Processes("__service")[0].Args[0]
	// A missing copy is made again, so put one of the right size there that cannot be run.
	info, err := os.Stat(executable)
	odutest.Check(w.T, errors.Join(err, os.Remove(executable), os.WriteFile(executable, nil, 0o700)))
	odutest.Check(w.T, os.Truncate(executable, info.Size()))
	start(api.LaunchFailed, api.StartInput{NoPost: true})
}

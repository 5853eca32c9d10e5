package crash_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

var record = flag.Bool("record", false, "store a state folder of the current format in testdata, unless one is there")

// stored is what the release that wrote a fixture answered from it.
type stored struct {
	Answers []answer
	// Retry names a run whose failure passes when it is retried, on Platform.
	Retry, Platform string
}

type answer struct {
	Args []string
	JSON any
}

// ask works without the service, which would prune runs as old as a fixture's.
func ask(w *odutest.World, args ...string) answer {
	w.T.Helper()
	a := answer{Args: args}
	out := w.Odu(w.Dir, append([]string{"--no-service", "surface"}, append(args, "--json")...)...)
	if err := json.Unmarshal([]byte(out.Stdout+out.Stderr), &a.JSON); err != nil {
		w.T.Fatalf("%q: %v", args, out)
	}
	return a
}

// holds fails unless got has all that want has. Later releases may add fields, and reword messages.
func holds(t *testing.T, at string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if name != "url" && name != "message" {
				holds(t, at+"."+name, fields[name], value)
			}
		}
	case []any:
		items, _ := got.([]any)
		odutest.Same(t, "length of "+at, len(items), len(want))
		for i := range want {
			holds(t, fmt.Sprint(at, "[", i, "]"), items[i], want[i])
		}
	default:
		odutest.Same(t, at, got, want)
	}
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for format := 1; format <= api.StorageVersion; format++ {
		fixture, _ := filepath.Abs(fmt.Sprint("testdata/format-", format))
		if _, err := os.Stat(fixture + ".json"); *record && err != nil {
			t.Run("record", func(t *testing.T) { recordFixture(t, fixture) })
		}
		w := odutest.New(t)
		odutest.Same(t, "tar", w.Run(w.Command(w.Dir, "tar", "-xzof", fixture+".tar.gz")), odutest.Result{})
		var want stored
		text, err := os.ReadFile(fixture + ".json")
		odutest.Check(t, errors.Join(err, json.Unmarshal(text, &want)))
		for _, a := range want.Answers {
			holds(t, strings.Join(a.Args, " "), ask(w, a.Args...).JSON, a.JSON)
		}
		if want.Platform == odutest.Platform {
			w.Gate("hold").Open()
			w.Write(filepath.Join(w.Home, "mended"), "")
			w.Exits(0, w.Dir, "--no-service", "rerun", "--run", want.Retry)
			w.Exits(0, w.Dir, "--no-service", "wait", "--settle", "--run",
				ask(w, "run_list").JSON.(map[string]any)["rows"].([]any)[0].(map[string]any)["runId"].(string))
		}
	}
}

func recordFixture(t *testing.T, fixture string) {
	w := odutest.New(t)
	hold := w.Gate("hold")
	repo := w.Justfile(`
		[metadata("ci")]
		ci: after slow
		flaky:
		    @printf 'main.go:3:1: broken \377\n'; test -e $HOME/mended
		after: flaky
		    @echo after
		slow:
		    @gate hold`)
	expired := repo.Run(api.StartInput{Selectors: []string{"flaky"}}).RunID
	odutest.Call(w, api.CatalogPrune, api.PruneInput{Days: new(0)})
	lost := repo.Start(api.StartInput{}).RunID
	w.Wait(lost, "")
	w.Signal(syscall.SIGKILL, "__coordinator", lost)
	w.Settle(lost)
	repo.Write("edit", "")
	start := repo.Input(api.StartInput{NoStrict: true})
	failed := odutest.Call(w, api.RunStart, start).RunID
	w.Wait(failed, "")
	retry := api.RetryInput{RunID: failed, Request: odutest.Request()}
	w.Wait(failed, odutest.Call(w, api.RunRetry, retry).Cursor)
	cancel := api.CancelInput{RunID: failed, Request: odutest.Request(),
		Scope: api.CancelScope{Kind: api.CancelNode, Node: "slow"}}
	odutest.Call(w, api.RunCancel, cancel)
	w.Settle(failed)
	hold.Open()
	w.Write(filepath.Join(w.Home, "mended"), "")
	passed := w.Settle(w.Retry(failed).EffectiveRun).RunID
	script := []string{"script_run", "--request-id", "script", "--session", "kept", "--code",
		"(await odu.run_list({})).total"}
	w.Exits(0, w.Dir, append([]string{"surface"}, script...)...)
	odutest.Check(t, os.RemoveAll(repo.Dir))

	input := func(in any) string { text, _ := json.Marshal(in); return string(text) }
	questions := [][]string{{"run_list"}, {"run_list", "--state", "expired"}, {"run_read", "--run-id", expired}, script,
		{"script_list", "--session", "kept"}, {"run_start", "--input", input(start)},
		{"run_retry", "--input", input(retry)}, {"run_cancel", "--input", input(cancel)}}
	for _, run := range []string{lost, failed, passed} {
		questions = append(questions, []string{"run_read", "--run-id", run},
			[]string{"get", "nodes", input(api.NodesInput{RunID: run})})
		for _, attempt := range w.Node(run, "flaky").Attempts {
			questions = append(questions, []string{"log_read", "--base64", "--key", attempt.LogKey})
		}
	}
	w.Quiet()
	w.Exits(0, w.Dir, "web", "--stop")
	out := stored{Retry: lost, Platform: odutest.Platform}
	for _, args := range questions {
		out.Answers = append(out.Answers, ask(w, args...))
	}
	w.Write(fixture+".json", input(out)+"\n")
	odutest.Same(t, "tar", w.Run(w.Command(w.Dir, "tar", "-czf", fixture+".tar.gz",
		"--exclude=state/bin", "--exclude=state/workspaces", "--exclude=*.log", "state")), odutest.Result{})
}

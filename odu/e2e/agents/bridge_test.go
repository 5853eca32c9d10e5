package agents_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestRerunningOneOfTwoFailuresNeverReadsAsPassed(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	slow := w.Gate("slow")
	repo := w.Justfile(fmt.Sprintf(`
		[metadata("ci")]
		ci: a b slow
		a:
		    test -e %[1]s/a
		b:
		    test -e %[1]s/b
		slow:
		    gate slow
	`, w.Dir))
	f := typeScript(w, "odu", "mcp", "-C", repo.Dir)
	settle := func() object { return call[object](f, "wait_for_settle", object{"fail_fast": false}) }
	onlyB := fmt.Sprintf(`{"settled":true,"passed":false,"failed":[%q],"full_scope":true}`, odutest.ID("b"))

	run := call[object](f, "run", object{})["run_id"].(string)
	has(t, call[object](f, "wait_for_settle", object{}),
		`{"settled":false,"passed":false,"fail_fast_tripped":true,"seq":1}`)
	w.Await(run, "a", api.Failed)
	w.Write(filepath.Join(w.Dir, "a"), "")
	has(t, call[object](f, "node_rerun", object{"id": odutest.ID("a")}), fmt.Sprintf(`{"ok":true,"run_id":%q}`, run))
	slow.Open()
	has(t, settle(), onlyB)

	// Now the run has ended, so this one is a new run in which everything passes.
	call[object](f, "node_rerun", object{"id": "a"})
	has(t, settle(), onlyB)
	has(t, call[object](f, "wait_for_settle", object{}), onlyB)
	has(t, call[object](f, "runs", object{"limit": 1})["runs"].([]any)[0].(object), `{"seq":2,"outcome":"failed"}`)

	w.Write(filepath.Join(w.Dir, "b"), "")
	repo.Write("edited", "")
	rerun := call[object](f, "node_rerun", object{"id": "b"})
	if rerun["checkout_changed"] != true || rerun["warning"] == nil {
		t.Errorf("a retry after an edit gave %v", rerun)
	}
	has(t, settle(), `{"passed":true,"failed":[],"full_scope":true,"checkout_changed":true}`)
}

func TestTheCheckoutsToolsCancelHoldAndReportADeadRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	held := w.Gate("held")
	repo := w.Justfile("[metadata(\"ci\")]\nci: a b\na:\n    gate held\nb:\n    gate held")
	f := typeScript(w, "odu", "mcp")
	in := func(fields object) object {
		fields["checkout"] = repo.Dir
		return fields
	}
	tool := func(name string, fields object, want string) object {
		t.Helper()
		got := call[object](f, name, in(fields))
		has(t, got, want)
		return got
	}

	f.refuses(api.CheckoutRefused, "run", object{}) // the bridge's own folder is no checkout
	f.refuses(api.UnknownRun, "wait_for_settle", in(object{}))
	tool("cancel", object{}, `{"ok":true,"cancelled":false}`)
	tool("runs", object{}, `{"runs":[],"dead_run":null}`)

	for _, status := range []string{"held", "already"} {
		hold := tool("lease", object{}, `{"ok":true}`)["results"].([]any)[0].(object)
		has(t, hold, fmt.Sprintf(`{"platform":%q,"status":%q,"host":"localhost","waitingBehind":null}`,
			odutest.Platform, status))
	}
	tool("release", object{}, fmt.Sprintf(`{"ok":true,"code":0,"platforms":[%q]}`, odutest.Platform))

	repo.Write("edited", "")
	if message := f.refuses(api.CheckoutRefused, "run", in(object{})); !strings.Contains(message, "no_strict") {
		t.Errorf("the way out is not in this tool's words: %s", message)
	}
	tool("run", object{"no_strict": true}, `{"ok":true,"started":true}`)
	tool("run", object{"no_strict": true}, `{"ok":false,"started":false}`)
	held.Reached(2)
	f.refuses(api.CheckoutRefused, "wait_for_settle", in(object{"expected_sha": "0000000"}))
	tool("wait_for_settle", object{"timeout_ms": 0, "expected_sha": repo.SHA()}, `{"settled":false,"timed_out":true}`)
	tool("node_cancel", object{"id": "a"}, `{"ok":true}`)
	tool("node_cancel", object{"id": "a"}, `{"ok":false}`)
	tool("lane_cancel", object{"platform": odutest.Platform}, `{"ok":true}`)
	tool("wait_for_settle", object{}, fmt.Sprintf(`{"settled":true,"passed":false,"cancelled_nodes":[%q,%q]}`,
		odutest.ID("a"), odutest.ID("b")))

	tool("run", object{"no_strict": true, "selectors": []string{"a"}}, `{"ok":true}`)
	tool("cancel", object{}, `{"ok":true,"cancelled":true,"confirmed":true}`)

	doomed := tool("run", object{"no_strict": true}, `{"ok":true,"seq":3}`)["run_id"].(string)
	w.Await(doomed, "b", api.Running)
	w.Signal(syscall.SIGKILL, "__coordinator", doomed)
	tool("wait_for_settle", object{}, `{"passed":false,"owner_lost":true,"timed_out":false}`)
	has(t, tool("runs", object{}, `{}`)["dead_run"].(object), `{"seq":3}`)
}

func TestTheCheckoutsResourcesMoveOnToEachNewRun(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`ci: (say "a b")` + "\nsay word:\n    @echo run $ODU_RUN_ID; exit 4")
	s, elsewhere := bridge(w, repo.Dir), bridge(w, w.Dir)
	const nodes = "surface://streams/nodes"
	log := "surface://collections/logs/say"
	read := func(s *session, uri string) string {
		result, err := s.ReadResource(w.Context(), &mcp.ReadResourceParams{URI: uri})
		if err != nil {
			return err.Error()
		}
		return result.Contents[0].Text
	}
	has(t, decode[object](t, read(s, nodes)), `{"run":false,"nodes":[]}`)
	if got := read(s, log); !strings.Contains(got, "no such item") {
		t.Errorf("before any run the log is %s", got)
	}

	first := repo.Run(api.StartInput{})
	log = "surface://collections/logs/" + url.PathEscape(first.Failures[0].Node)
	for _, uri := range []string{nodes, log} {
		odutest.Check(t, s.Subscribe(w.Context(), &mcp.SubscribeParams{URI: uri}))
	}
	run := repo.Start(api.StartInput{}).RunID
	// Each resource is read only when it is said to have changed.
	for want := map[string]string{nodes: `"exit_code":4`, log: "run " + run}; len(want) > 0; {
		select {
		case uri := <-s.updated:
			if got := read(s, uri); strings.Contains(got, run) && strings.Contains(got, want[uri]) {
				delete(want, uri)
			}
		case <-w.Context().Done():
			t.Fatalf("no update brought %v", want)
		}
	}
	for _, uri := range []string{
		nodes + "?checkout=" + repo.Dir, log + "?checkout=" + repo.Dir, nodes + "/" + run,
		"surface://collections/runs/" + run,
		"surface://collections/logTails/" + w.Settle(run).Failures[0].LogKey,
	} {
		if got := read(elsewhere, uri); !strings.HasPrefix(got, "{") || !strings.Contains(got, run) {
			t.Errorf("%s is %s", uri, got)
		}
	}
}

func TestRunsGetTheBridgesEnvironmentAndOutliveIt(t *testing.T) {
	t.Parallel()
	w := serving(t)
	held := w.Gate("held")
	repo := w.Justfile("ci:\n    gate held; mark $GREETING")
	w.Setenv("GREETING", "hello")
	s := bridge(w, repo.Dir)
	run := call[api.Started](s.face, "run_start", repo.Input(api.StartInput{})).RunID
	held.Reached(1)
	odutest.Check(t, s.Close()) // it reports any exit but 0
	held.Open()
	if end := w.Settle(run); !end.Passed || fmt.Sprint(w.Marks()) != "[hello]" {
		t.Errorf("the run marked %q, and ended as %+v", w.Marks(), end)
	}
}

func TestALostStartIsLeftToItsCallerAndRunsOnce(t *testing.T) {
	t.Parallel()
	w := serving(t)
	repo := w.Justfile("ci:\n    mark ran")
	f, input := bridge(w, repo.Dir).face, repo.Input(api.StartInput{})
	w.CrashAt("receipt.begun")
	text, refused := f.send("run_start", encode(input))
	if !refused || !strings.Contains(text, "may or may not have taken effect") {
		t.Fatalf("a lost reply gave %s", text)
	}
	has(t, call[object](f, "run_list", object{}), `{"total":0}`)
	w.Settle(call[api.Started](f, "run_start", input).RunID)

	// The caller of run has no request id to repeat, so the bridge repeats its own.
	crashed := w.CrashAt("service.spawned")
	has(t, call[object](f, "run", object{}), `{"ok":true,"seq":2}`)
	has(t, call[object](f, "wait_for_settle", object{}), `{"passed":true,"seq":2}`)
	if !crashed() || len(w.Marks()) != 2 {
		t.Errorf("crashed: %v; the recipe ran %d times", crashed(), len(w.Marks()))
	}
}

func TestTheBridgeWorksWithoutTheService(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	f := connect(w, &mcp.CommandTransport{Command: w.Command(w.Justfile("ci:\n    true").Dir, "odu", "mcp",
		"--no-service")}, withSessions).face
	call[object](f, "run", object{})
	has(t, call[object](f, "wait_for_settle", object{}), `{"passed":true}`)
	if found := w.Processes("__service"); len(found) > 0 {
		t.Errorf("it started %v", found)
	}
}

func TestWithNoServiceToReachTheErrorSaysSo(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	r := w.Exits(3, w.Dir, "surface", "run_list", "--origin", w.Origin)
	if r.Stdout != "" || !strings.Contains(r.Stderr, w.Origin) {
		t.Errorf("got %v", r)
	}
	w.Exits(2, w.Dir, "surface", "run_list", "--origin", w.Origin, "--no-service")
	has(t, decode[object](t, w.Exits(0, w.Dir, "surface", "run_list", "--no-service").Stdout), `{"total":0}`)

	s := connect(w, &mcp.CommandTransport{Command: w.Command(w.Dir, "odu", "mcp", "--origin", w.Origin)}, sessionless)
	text, refused := s.send("run_list", "{}")
	if !refused || !strings.Contains(text, `"unreachable"`) || len(w.Processes("__service")) > 0 {
		t.Errorf("got %s, beside %v", text, w.Processes())
	}
	w.Exits(0, w.Dir, "web")
	has(t, call[object](s.face, "run_list", object{}), `{"total":0}`)
}

func TestSecretsReachNoAnswerAndNoFile(t *testing.T) {
	t.Parallel()
	const fromEnv, fromFile = "s3cr3t-Of-The-Shell-71", "s3cr3t-Of-The-File-93"
	w := odutest.New(t)
	w.Setenv("DEPLOY_TOKEN", fromEnv)
	w.Write(filepath.Join(w.Dir, "settings.env"), "DB_PASSWORD="+fromFile+"\n")
	repo := w.Justfile(fmt.Sprintf(`
		set dotenv-path := "%s/settings.env"
		ci:
		    @printf %%.9s "$DEPLOY_TOKEN"; sleep 0.1; echo "$DEPLOY_TOKEN" | cut -c10-
		    @echo "db.go:3:1: cannot log in as $USER with $DB_PASSWORD"; exit 1
	`, w.Dir))
	f := bridge(w, repo.Dir).face
	call[object](f, "run", object{})
	failure := call[struct{ Failures []api.Failure }](f, "wait_for_settle", object{"fail_fast": false}).Failures[0]
	const want = "***\ndb.go:3:1: cannot log in as tester with ***\n"
	log := w.Log(failure.LogKey)
	if !strings.HasPrefix(log, want) || !strings.Contains(failure.Excerpt, "with ***") ||
		strings.Contains(encode(failure), "s3cr3t") {
		t.Errorf("the log is %q and the failure %+v", log, failure)
	}
	found := call[api.Matches](f, "log_search", api.SearchInput{Key: failure.LogKey, Pattern: "s3cr3t"})
	if len(found.Matches) > 0 {
		t.Errorf("a search found %+v", found)
	}
	awaitNoRuns(w)
	odutest.Check(t, filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("s3cr3t-Of")) {
				t.Errorf("%s holds a secret", path)
			}
		}
		return nil
	}))
}

func TestSearchPagesThroughAllOfARunsLogs(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile(`
		[metadata("ci")]
		ci: a b
		a:
		    @seq 1000
		b:
		    @printf '%s\r' $(seq 1000 9999); echo ok; printf '\033[31m700\033[0m\r\n'; exit 1
	`)
	end := repo.Run(api.StartInput{})
	if excerpt := end.Failures[0].Excerpt; !strings.HasPrefix(excerpt, "ok") || strings.ContainsAny(excerpt, "\r\033") {
		t.Errorf("a progress bar left the excerpt %q", excerpt)
	}
	f := bridge(w, repo.Dir).face
	var got []string
	for in := (api.SearchInput{RunID: end.RunID, Pattern: "^[1-7]00$", Limit: 3, Context: 1}); ; {
		page := call[api.Matches](f, "log_search", in)
		for _, m := range page.Matches {
			got = append(got, fmt.Sprintf("%.1s:%d:%s", m.Node, m.Line, m.Text))
			if len(page.Matches) > in.Limit || len(m.Before) != 1 {
				t.Errorf("a page is %+v", page)
			}
		}
		if page.Next == nil {
			break
		}
		in.After = *page.Next
	}
	want := "[a:100:100 a:200:200 a:300:300 a:400:400 a:500:500 a:600:600 a:700:700 b:2:700]"
	if fmt.Sprint(got) != want {
		t.Errorf("found %v, want %s", got, want)
	}
}

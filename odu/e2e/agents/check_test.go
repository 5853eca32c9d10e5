package agents_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

// coreAgent is a client of `odu mcp --tools core`.
type coreAgent struct {
	*mcp.ClientSession
	w        *odutest.World
	progress atomic.Int64
}

func newCoreAgent(repo *odutest.Repo) *coreAgent {
	a := &coreAgent{w: repo.W}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { a.progress.Add(1) },
	})
	transport := &mcp.CommandTransport{Command: a.w.Command(repo.Dir, "odu", "mcp", "--tools", "core")}
	var err error
	a.ClientSession, err = client.Connect(a.w.Context(), transport, nil)
	odutest.Check(a.w.T, err)
	a.w.T.Cleanup(func() { _ = a.Close() })
	return a
}

// says calls a tool, and checks that its text has the words and at most size bytes.
func (a *coreAgent) says(tool string, input object, size int, words ...string) string {
	a.w.T.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: input}
	params.SetProgressToken("mine")
	result, err := a.CallTool(a.w.Context(), params)
	odutest.Check(a.w.T, err)
	text := result.Content[0].(*mcp.TextContent).Text
	a.w.T.Logf("%s %v:\n%s", tool, input, text)
	odutest.Says(a.w.T, text, words...)
	if result.IsError || len(text) > size {
		a.w.T.Fatalf("the answer is an error, or has over %d bytes", size)
	}
	if strings.Contains(text, "green") != strings.HasPrefix(text, "PASSED:") {
		a.w.T.Fatal("only a full pass may say green")
	}
	return text
}

const twoScripts = `
	[metadata("ci")]
	ci: a b
	a:
	    @mark a; bash a.sh
	b:
	    @gate b; bash b.sh
`

func TestOneCallFindsTheCauseAndOneMoreIsGreen(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Gate("b").Open()
	repo := w.Repo(map[string]string{"justfile": odutest.Dedent(twoScripts), "a.sh": "true\n", "b.sh": "true\n"})
	agent := newCoreAgent(repo)
	tools, err := agent.ListTools(w.Context(), nil)
	odutest.Check(t, err)
	if size := len(encode(tools)); size > 8000 || len(tools.Tools) != 4 {
		t.Errorf("%d tools take %d bytes", len(tools.Tools), size)
	}

	repo.Write("a.sh", "seq 5000\nno-such-program\n")
	agent.says("check", nil, 1500, "## a: exit 127, at a.sh:2", "no-such-program: command not found", "Next: fix")
	agent.says("log_search", object{"node": "a", "pattern": "^4321$"}, 1000, `"line":4321`)
	repo.Write("a.sh", "seq 5000\n")
	agent.says("check", nil, 300, "the working tree is green", "2 ok")
	agent.says("check", object{"selectors": []string{"a"}}, 300, "PASSED IN PART", "Next: call check with no selectors")
	agent.says("log_search", object{"pattern": "^4321$"}, 1000, `"line":4321`)
	agent.says("log_read", object{"node": "b"}, 1000, `"eof":true`) // the last check left it out
	odutest.Eventually(t, "progress has come", func() bool { return agent.progress.Load() >= 3 })
}

func TestCheckGoesOnWithItsRunAndTellsEachFailureOnce(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	held := w.Gate("b")
	repo := w.Repo(map[string]string{
		"justfile": odutest.Dedent(twoScripts), "a.sh": "echo first-cause; false\n", "b.sh": "echo second-cause; false\n",
	})
	agent := newCoreAgent(repo)
	agent.says("check", nil, 1500, "FAILING", "first-cause", "Still running: b (")

	// The run ends between two calls, and its end is still told.
	held.Open()
	awaitNoRuns(w)
	text := agent.says("check", nil, 1500, "FAILED", "## a: exit 1 (as told before)", "second-cause")
	odutest.Same(t, "the first cause is told again", strings.Contains(text, "first-cause"), false)
	odutest.Same(t, "runs of a", len(w.Marks()), 1)

	agent.says("check", nil, 600, "as told before")
	odutest.Same(t, "runs of a", len(w.Marks()), 2)
	newCoreAgent(repo).says("check", object{"selectors": []string{"a"}}, 1500, "first-cause")
}

func TestAFailureIsToldAgainWhenOnlyADurationInItsMessageChanges(t *testing.T) {
	t.Parallel()
	repo := odutest.New(t).Justfile("ci:\n  @cat report; false")
	agent := newCoreAgent(repo)
	repo.Write("report", "--- FAIL: TestWait (0.10s)\n    got 30s, want 5s\nFAIL\tshop\t0.11s\n")
	agent.says("check", nil, 1500, "got 30s")
	repo.Write("report", "--- FAIL: TestWait (0.20s)\n    got 30s, want 5s\nFAIL\tshop\t0.21s\n")
	agent.says("check", nil, 1500, "as told before")
	repo.Write("report", "--- FAIL: TestWait (0.20s)\n    got 8s, want 5s\nFAIL\tshop\t0.21s\n")
	agent.says("check", nil, 1500, "got 8s")
}

func TestAPassOfFilesThatHaveSinceChangedIsNotGreen(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n  @edit")
	w.Script("edit", fmt.Sprintf("echo >> %q", repo.Dir+"/edited"))
	newCoreAgent(repo).says("check", nil, 400, "OUT OF DATE", "Next: call check again")
}

func TestToolsTakeTheCommandLinesNamesAndKeepTheirAnswersSmall(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	justfile := "[no-exit-message]\nloud n:\n  @seq -f 'line \"%g\" of {{n}}' 3000; false\nheld:\n  gate held\n[metadata('ci')]\nci:"
	for i := range 150 {
		justfile += fmt.Sprintf(" (loud 'with-a-rather-long-argument-%d')", i)
	}
	repo := w.Justfile(justfile)
	first := repo.Run(api.StartInput{})
	held := w.Gate("held")
	for range 20 {
		repo.Start(api.StartInput{Root: "held", Supersede: true})
	}
	held.Reached(1)
	f := bridge(w, repo.Dir).face

	label := api.Label(first.SHA, 1)
	for _, name := range []string{label, first.RunID[:len(first.RunID)-2]} {
		has(t, call[object](f, "run_read", object{"runId": name}), fmt.Sprintf(`{"runId":%q}`, first.RunID))
	}
	w.Await(call[api.Attention](f, "run_read", object{"runId": "latest"}).RunID, "held", api.Running)
	waited := call[api.Attention](f, "run_wait", object{"runId": "latest", "deadlineMs": 0})
	odutest.Same(t, "running", waited.Running[0].Node, odutest.ID("held"))
	has(t, call[object](f, "wait_for_settle", object{"timeout_ms": 0}), fmt.Sprintf(`{"running":[%q]}`, odutest.ID("held")))
	call[object](f, "cancel", object{})
	repo.Run(api.StartInput{})

	for tool, input := range map[string]object{
		"runs": {}, "run_list": {}, "wait_for_settle": {}, "script_guide": {}, "pipeline_read": {"checkout": repo.Dir},
		"log_read":   {"runId": label, "node": "loud(with-a-rather-long-argument-7)"},
		"log_search": {"runId": label, "pattern": "line"},
	} {
		if text, refused := f.send(tool, encode(input)); refused || len(text) > 16<<10 {
			t.Errorf("%s gave %d bytes: %.200s", tool, len(text), text)
		}
	}
	newCoreAgent(repo).says("check", nil, 16<<10, "loud(with-a-rather-long-argument-")
}

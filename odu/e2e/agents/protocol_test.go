package agents_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surfacemcp"
)

const heldJustfile = "ci:\n    gate held\n"

func TestTheConformanceScenariosForAnyServerPass(t *testing.T) {
	t.Parallel()
	w := serving(t)
	// One start of the suite runs them all. The others want a server with the suite's own fixtures.
	out := w.Run(node(w, "node_modules/@modelcontextprotocol/conformance/dist/index.js", "server", "--url",
		w.Origin+"/mcp"))
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "logging-set-level",
		"server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		if !strings.Contains(out.Stdout, "✓ "+scenario+":") {
			t.Errorf("%s did not pass", scenario)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}

func TestToolSchemasSuitEveryProvider(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	list, err := bridge(w, w.Dir).ListTools(w.Context(), nil)
	odutest.Check(t, err)
	var plain func(path string, schema object)
	plain = func(path string, schema object) {
		kind, scalar := schema["type"].(string)
		if !scalar || schema["oneOf"] != nil || schema["anyOf"] != nil || schema["$ref"] != nil {
			t.Errorf("%s has no single type: %v", path, schema)
		}
		if items, ok := schema["items"].(object); ok {
			plain(path+"[]", items)
		}
		properties, listed := schema["properties"].(object)
		if kind == "object" && !listed {
			t.Errorf("%s lists no properties", path)
		}
		for name, property := range properties {
			plain(path+"."+name, property.(object))
		}
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		plain(tool.Name, tool.InputSchema.(object))
		output, structured := tool.OutputSchema.(object)
		// Only check answers with a text for a model to read.
		if structured == (tool.Name == "check") {
			t.Errorf("%s has the output schema %v", tool.Name, tool.OutputSchema)
		}
		if tool.InputSchema.(object)["type"] != "object" || structured && output["type"] != "object" {
			t.Errorf("%s does not take and give objects", tool.Name)
		}
		if (tool.Name == "run_retry" || tool.Name == "node_rerun") &&
			!strings.Contains(tool.Description, "same content as before, not new edits") {
			t.Errorf("%s does not say what a retry tests: %s", tool.Name, tool.Description)
		}
	}
	for _, m := range api.Private.Members() {
		public := slices.Contains(api.Public.Members(), m)
		if m.Kind == "procedure" && slices.Contains(names, m.Verb()) != public {
			t.Errorf("%s is public: %v, but the tools are %v", m.Verb(), public, names)
		}
	}
}

func TestClientsOutlastARestartOfTheService(t *testing.T) {
	odutest.NeedTestBuild(t)
	t.Parallel()
	w := serving(t)
	held := w.Gate("held")
	repo := w.Justfile(heldJustfile)
	run := repo.Start(api.StartInput{}).RunID
	web, stdio := typeScript(w, w.Origin+"/mcp"), bridge(w, repo.Dir)
	call[api.Attention](web, "run_read", api.ReadInput{RunID: run})

	results := make(chan *mcp.CallToolResult, 2)
	for tool, input := range map[string]object{"run_wait": {"runId": run, "deadlineMs": 120_000},
		"wait_for_settle": {"timeout_ms": 120_000}} {
		go func() {
			result, _ := stdio.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: input})
			results <- result
		}()
	}
	for _, restart := range []func(){func() { w.Exits(0, w.Dir, "web", "--upgrade") },
		func() { w.Signal(syscall.SIGKILL, "__service") }} {
		awaitGoroutines(w, "both waits have reached the service", func(stacks string) bool {
			return strings.Contains(stacks, waiting) && strings.Contains(stacks, "(*Service).followNodes(")
		})
		restart()
	}
	held.Open()
	for range 2 {
		result := <-results
		if result == nil || result.IsError {
			t.Fatalf("a wait ended with %s", encode(result))
		}
		has(t, result.StructuredContent.(object), `{"settled":true,"passed":true}`)
	}
	if end := call[api.Attention](web, "run_read", api.ReadInput{RunID: run}); !end.Passed {
		t.Errorf("the old session read %+v", end)
	}
}

const waiting = "service.(*Service).wait("

// awaitGoroutines looks at the service's goroutines until they are as wanted.
func awaitGoroutines(w *odutest.World, what string, done func(stacks string) bool) (stacks string) {
	w.T.Helper()
	path := filepath.Join(w.State, "goroutines")
	odutest.Eventually(w.T, what, func() bool {
		_ = os.Remove(path)
		odutest.Call(w, api.RunList, api.ListInput{}) // a service that answers can take the signal
		w.Signal(syscall.SIGUSR2, "__service")
		odutest.Eventually(w.T, "the service lists its goroutines", func() bool {
			text, err := os.ReadFile(path)
			stacks = string(text)
			return err == nil
		})
		return done(stacks)
	})
	return stacks
}

// post sends a body to /mcp in a session, with headers as names and values in turn. The status is 0 if no answer came.
func post(ctx context.Context, w *odutest.World, body string, headers ...string) int {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, w.Origin+"/mcp", strings.NewReader(body))
	r.Close = true
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Session-Id": {"mine"}}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

const ping = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`

func TestAThousandAbandonedWaitsLeaveNoGoroutine(t *testing.T) {
	odutest.NeedTestBuild(t)
	t.Parallel()
	w := serving(t)
	held := w.Gate("held")
	run := w.Justfile(heldJustfile).Start(api.StartInput{}).RunID
	held.Reached(1)
	input := json.RawMessage(fmt.Sprintf(`{"runId":%q,"deadlineMs":120000}`, run))
	through := func(s *session) func(context.Context, int) {
		call[api.Attention](s.face, "run_read", api.ReadInput{RunID: run})
		return func(ctx context.Context, _ int) {
			_, _ = s.CallTool(ctx, &mcp.CallToolParams{Name: "run_wait", Arguments: input})
		}
	}
	post(t.Context(), w, ping)
	disconnecting := func(ctx context.Context, n int) {
		post(ctx, w, fmt.Sprintf(
			`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"run_wait","arguments":%s}}`, n, input))
	}
	ways := []func(context.Context, int){disconnecting, through(overHTTP(w, withSessions)),
		through(overHTTP(w, sessionless))}
	// The goroutine of a connection that a client keeps for its next request is no leak.
	count := func(stacks string) int {
		return strings.Count(stacks, "\n\ngoroutine ") - strings.Count(stacks,
			"net/http.(*conn).serve(") - strings.Count(stacks, "backgroundRead(")
	}
	before := count(awaitGoroutines(w, "the service is at rest", func(string) bool { return true }))
	stdio := bridge(w, w.Dir)
	for _, wait := range append(ways, through(stdio)) {
		const each, longestWait = 250, 45 * time.Second
		began := time.Now()
		ctx, abandon := context.WithCancel(t.Context())
		var waits sync.WaitGroup
		for n := range each {
			waits.Go(func() { wait(ctx, n) })
		}
		awaitGoroutines(w, "the waits have arrived",
			func(stacks string) bool { return strings.Count(stacks, waiting) == each })
		abandon()
		waits.Wait()
		awaitGoroutines(w, "the waits are freed",
			func(stacks string) bool { return !strings.Contains(stacks, waiting) })
		if time.Since(began) >= longestWait {
			t.Fatal("the waits may only have run out")
		}
	}
	odutest.Check(t, stdio.Close()) // a link keeps a few idle workers
	awaitGoroutines(w, "only the listening session's request and the goroutines from before are left",
		func(stacks string) bool {
			return strings.Count(stacks, "surfacemcp.(*handler).ServeHTTP(") <= 1 && count(stacks) <= before
		})
	held.Open()
	if end := w.Settle(run); !end.Passed {
		t.Errorf("the run ended as %+v", end)
	}
}

func TestTheAccessPolicyGuardsMCP(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	w.Setenv("ODU_WEB_ALLOWED_ORIGINS", "https://ci.example")
	w.Exits(0, w.Dir, "web")
	for want, headers := range map[int][]string{
		http.StatusForbidden:            {"Origin", "https://other.example"},
		http.StatusMisdirectedRequest:   {"Host", "other.example"},
		http.StatusUnsupportedMediaType: {"Content-Type", "text/plain"},
		http.StatusOK:                   {"Host", "ci.example", "Origin", "https://ci.example"},
	} {
		if got := post(t.Context(), w, ping, headers...); got != want {
			t.Errorf("%q: got %d, want %d", headers, got, want)
		}
	}
}

func TestABodyAPatternAndAPageHaveCaps(t *testing.T) {
	t.Parallel()
	w := serving(t)
	key := w.Justfile("ci:\n    @seq 300000; exit 1").Run(api.StartInput{}).Failures[0].LogKey
	for extra, want := range []int{http.StatusOK, http.StatusRequestEntityTooLarge} {
		if got := post(t.Context(), w, ping+strings.Repeat(" ", surfacemcp.MaxBody-len(ping)+extra)); got != want {
			t.Errorf("%d bytes past the cap: got %d, want %d", extra, got, want)
		}
	}
	f := overHTTP(w, withSessions).face
	page := call[api.LogPage](f, "log_read", api.LogInput{Key: key, Limit: api.MaxLogPage})
	if len(*page.Text) != api.MaxLogPage {
		t.Errorf("the largest page has %d bytes", len(*page.Text))
	}
	for _, c := range []struct {
		verb  string
		input any
		names string
	}{
		{"log_read", api.LogInput{Key: key, Limit: api.MaxLogPage + 1}, "limit"},
		{"log_search", api.SearchInput{Key: key, Pattern: "1", Limit: 1001}, "limit"},
		{"log_search", api.SearchInput{Key: key, Pattern: strings.Repeat("x", 1025)}, "pattern"},
		{"log_search", api.SearchInput{Key: key, Pattern: strings.Repeat("(.{999})", 100)}, "pattern"},
		{"log_search", api.SearchInput{Key: key, Pattern: "(unclosed"}, "regexp"},
		{"run_list", api.ListInput{Limit: 1001}, "limit"},
	} {
		message := f.refuses(api.BadInput, c.verb, c.input)
		if !strings.Contains(message, c.names) || len(message) > 400 {
			t.Errorf("%s: the refusal should be short and name the %s: %s", c.verb, c.names, message)
		}
	}
}

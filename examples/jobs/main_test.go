package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

// A service is the real program behind a proxy with a path prefix.
type service struct {
	exampletest.Program
	url  string
	stop func() string
}

func startService(t *testing.T) *service {
	backend := &url.URL{Scheme: "http", Host: exampletest.FreeAddr(t)}
	proxy := httptest.NewServer(http.StripPrefix("/jobs", httputil.NewSingleHostReverseProxy(backend)))
	t.Cleanup(proxy.Close)
	s := &service{url: proxy.URL + "/jobs"}
	s.Program = exampletest.Build(t, "jobs",
		"JOBS_LISTEN="+backend.String(), "JOBS_URL="+s.url, "JOBS_DB="+filepath.Join(t.TempDir(), "jobs.db"))
	s.start()
	return s
}

func (s *service) start() {
	probe := s.as(s.Run("token", "probe"))
	s.stop = s.Start("serve")
	probe.Await("probe", "whoami")
}

// as returns the command line of a token's holder.
func (s *service) as(token string) exampletest.Program {
	program := s.Program
	program.Env = append(slices.Clone(program.Env), "JOBS_TOKEN="+token)
	return program
}

func TestTheService(t *testing.T) {
	exampletest.Tool(t, "curl")
	s := startService(t)
	s.FollowReadme()
	docs, ops := s.Run("token", "docs"), s.Run("token", "ops", "--operator")

	t.Run("JobsAndTokensOutliveTheServer", func(t *testing.T) {
		s.stop()
		s.start()
		exampletest.Contains(t, s.as(ops).Run("get", "jobs", "1"), `"status":"done"`)
	})
	t.Run("AnAgentHasTheToolsOfItsRole", func(t *testing.T) {
		for token, want := range map[string]string{
			docs: "job_cancel job_submit whoami",
			ops:  "job_cancel job_finish job_submit user_revoke whoami",
		} {
			overHTTP := &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: exampletest.Bearer(token)}
			for _, session := range []*mcp.ClientSession{s.as(token).MCP("mcp"), exampletest.Connect(t, overHTTP, nil)} {
				if got := strings.Join(exampletest.ToolNames(t, session), " "); got != want {
					t.Errorf("got %s; want %s", got, want)
				}
				exampletest.Check(t, session.Close())
			}
		}
	})
	t.Run("ThePageShowsEachUserTheirJobsLive", func(t *testing.T) {
		chromium := exampletest.Tool(t, "chromium", "chromium-browser", "google-chrome")
		visit := exampletest.At(t, exampletest.NodeTool(t, "tsx"))
		visit.Run("page/visit.ts", chromium, s.url+"/", s.Run("token", "design"), ops)
	})
	t.Run("AClientGeneratedFromOpenAPICallsIt", func(t *testing.T) {
		token := s.Run("token", "stats")
		document := exampletest.At(t, "curl").Run("-sf", "-H", "Authorization: Bearer "+token, s.url+"/rpc/openapi.json")
		client := exampletest.GeneratedClient(t, []byte(document), "testdata/generated.ts")
		exampletest.Contains(t, exampletest.At(t, "node").Run(client, s.url, token), "done")
	})
	t.Run("AnExpiredTokenIsRefused", func(t *testing.T) {
		_, stderr, _ := s.as(s.Run("token", "late", "--for", "-1s")).Try("whoami")
		exampletest.Contains(t, stderr, "has expired")
	})
	t.Run("RevokingEndsAnOpenSocket", func(t *testing.T) {
		client := surface.NewClient(surfaceapp.Dial(s.url, surfaceapp.WithHeader("Authorization", "Bearer "+docs)))
		defer client.Close()
		deltas := surfacetest.Follow(t, jobs.Watch(t.Context(), client))
		deltas.Next()
		s.as(ops).Run("user_revoke", "--name", "docs")
		if _, err := deltas.Rest(); err == nil || surface.Classify(err).Code != surface.CodeUnauthenticated {
			t.Errorf("the watch ended with %v", err)
		}
	})
}

func TestTheGuideQuotesRealCode(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var source string
	for _, path := range []string{"api.go", "queue.go", "serve.go", "tokens.go"} {
		text, err := os.ReadFile(path)
		exampletest.Check(t, err)
		source += words(string(text))
	}
	for _, block := range exampletest.Blocks(t, filepath.Join(exampletest.Root(t), "docs", "surface-service.md")) {
		aboutTracing := strings.Contains(block.Text, "surfaceotel") // which this example leaves out
		if !aboutTracing && !strings.Contains(source, words(block.Text)) {
			t.Errorf("the example does not have:\n%s", block.Text)
		}
	}
}

package exampletest

import (
	"net/http"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Bearer returns an HTTP client that sends a token with every request.
func Bearer(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// ToolNames returns the tools that a session is offered, sorted.
func ToolNames(t testing.TB, session *mcp.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		Check(t, err)
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// Package githubtest is a loopback server for the parts of GitHub's REST API that
// Odu uses: commit statuses and rulesets, with their validation, paging and rate limits.
package githubtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// The one repository that the server has, and the one token that it accepts.
const (
	Origin = "git@github.com:acme/widgets.git"
	Token  = "ghp_loopbackOnly0123456789"
	prefix = "/repos/acme/widgets"
)

// Status is a commit status that the server accepted.
type Status struct {
	SHA         string `json:"-"`
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
}

// Server is safe for concurrent use.
type Server struct {
	URL string
	t   testing.TB

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced at every request
	fault     Fault
	quietTill time.Time
	requests  []string
	writes    []time.Time
	statuses  []Status
	rulesets  []Ruleset
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, changed: make(chan struct{})}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request){
		"GET " + prefix:                                 s.repository,
		"POST " + prefix + "/statuses/{sha}":            s.createStatus,
		"GET " + prefix + "/rules/branches/{branch...}": s.branchRules,
		"POST " + prefix + "/rulesets":                  s.createRuleset,
		"GET " + prefix + "/rulesets/{id}":              s.getRuleset,
		"PUT " + prefix + "/rulesets/{id}":              s.updateRuleset,
		"/":                                             notFound,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Env is what points Odu at the server.
func (s *Server) Env() []string { return []string{"ODU_GITHUB_API=" + s.URL, "GH_TOKEN=" + Token} }

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handle func(http.ResponseWriter, *http.Request)) {
	body, _ := io.ReadAll(r.Body) // only then does a client that hangs up end r's context
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	var fault Fault
	s.update(func() {
		if time.Now().Before(s.quietTill) {
			s.t.Errorf("%s %s came before the rate limit was over", r.Method, r.URL.Path)
		}
		s.requests = append(s.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, prefix))
		fault = s.fault
	})
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", "4999")
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	switch {
	case fault != nil && fault(s, w, r):
	case r.UserAgent() == "":
		fail(w, http.StatusForbidden, "Request forbidden by administrative rules")
	case r.Header.Get("Authorization") != "Bearer "+Token:
		fail(w, http.StatusUnauthorized, "Bad credentials")
	case r.Method != http.MethodGet && !s.mayWrite():
		s.t.Errorf("%s %s is past the limit of 80 writes a minute", r.Method, r.URL.Path)
		fail(w, http.StatusForbidden, "You have exceeded a secondary rate limit.")
	default:
		s.update(func() { handle(w, r) })
	}
}

// mayWrite counts a request against GitHub's secondary rate limit.
func (s *Server) mayWrite() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = slices.DeleteFunc(s.writes, func(at time.Time) bool { return time.Since(at) > time.Minute })
	s.writes = append(s.writes, time.Now())
	return len(s.writes) <= 80
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func notFound(w http.ResponseWriter, _ *http.Request) { fail(w, http.StatusNotFound, "Not Found") }

func fail(w http.ResponseWriter, code int, message string, details ...string) {
	body := map[string]any{
		"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(code),
	}
	for _, detail := range details {
		body["errors"] = []map[string]string{{"code": "custom", "message": detail}}
	}
	reply(w, code, body)
}

// page answers with one page of items, and links to the next.
func page[T any](w http.ResponseWriter, r *http.Request, items []T) {
	size, number := 30, 1
	query := r.URL.Query()
	if n, err := strconv.Atoi(query.Get("per_page")); err == nil {
		size = min(n, 100)
	}
	if n, err := strconv.Atoi(query.Get("page")); err == nil {
		number = max(n, 1)
	}
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
	}
	reply(w, http.StatusOK, append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...))
}

func (s *Server) repository(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]string{"full_name": "acme/widgets", "default_branch": "trunk"})
}

func (s *Server) createStatus(w http.ResponseWriter, r *http.Request) {
	status := Status{SHA: r.PathValue("sha"), Context: "default"}
	invalid := func(why string) { fail(w, http.StatusUnprocessableEntity, "Validation Failed", why) }
	switch err := json.NewDecoder(r.Body).Decode(&status); {
	case err != nil:
		fail(w, http.StatusBadRequest, "Problems parsing JSON")
	case len(status.SHA) != 40 && len(status.SHA) != 64:
		invalid("sha must be a full object id")
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		invalid("state is not included in the list")
	case utf8.RuneCountInString(status.Description) > 140:
		invalid("description is too long (maximum is 140 characters)")
	case utf8.RuneCountInString(status.Context) > 255:
		invalid("context is too long (maximum is 255 characters)")
	case strings.ContainsFunc(status.Description+status.Context, func(r rune) bool { return r > 0xFFFF }):
		invalid("description doesn't accept 4-byte Unicode")
	default:
		s.statuses = append(s.statuses, status)
		reply(w, http.StatusCreated, status)
	}
}

// Requests lists every request so far, as "PUT /rulesets/1".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Statuses lists every accepted status, oldest first.
func (s *Server) Statuses() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statuses)
}

// States is what the commit's page shows: each context's latest state. Contexts ignore case.
func (s *Server) States(sha string) map[string]string {
	states := map[string]string{}
	for _, status := range s.Statuses() {
		if status.SHA == sha {
			states[strings.ToLower(status.Context)] = status.State
		}
	}
	return states
}

// Await returns once done does, which is asked after every request, or fails the test after a minute.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	for timeout := time.After(time.Minute); ; {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			s.t.Fatalf("GitHub never saw %s; it has %+v", what, s.Statuses())
		}
	}
}

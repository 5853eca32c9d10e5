package surfacemcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/odu-ci/odu/surface"
)

// A session is what the HTTP requests with one Mcp-Session-Id share.
type session struct {
	owner owner
	peer  func() *peer
	end   context.CancelFunc
	// initialized is done once the SDK has seen an initialize, or has refused it.
	initialized sync.Once

	// These are guarded by handler.mu.
	requests int
	idle     *time.Timer
}

// An owner is who sent a request, by each of the ways in which a program can say so.
type owner struct {
	token  string // by the SDK's middleware
	policy any    // by the handler in front
	client any    // by the connect function
}

func (h *handler) ownerOf(r *http.Request) owner {
	client := h.connect(r) // it dials nothing before its first call
	defer client.Close()
	caller, _ := client.Caller()
	who := owner{policy: identityOf(surface.CallerFrom(r.Context())), client: identityOf(caller)}
	if token := auth.TokenInfoFromContext(r.Context()); token != nil {
		who.token = token.UserID
	}
	return who
}

func identityOf(caller surface.Caller) any {
	if caller.User != "" {
		return caller.User
	}
	return caller.Principal
}

var errForeignSession = errors.New("the session belongs to another user")

// enter keeps a session alive until leave. It returns nil if there is none and none is to be made.
func (h *handler) enter(id string, who owner, create bool) (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[id]
	switch {
	case s == nil && !create:
		return nil, nil
	case s == nil:
		s = h.newSession(id, who)
		h.sessions[id] = s
	case !reflect.DeepEqual(s.owner, who):
		return nil, errForeignSession
	}
	s.requests++
	s.idle.Stop()
	return s, nil
}

func (h *handler) newSession(id string, who owner) *session {
	life, end := context.WithCancel(h.life)
	s := &session{owner: who, idle: time.AfterFunc(sessionIdle, end)}
	s.peer = sync.OnceValue(func() *peer { return h.table.newPeer(life, id, h.identify) })
	s.end = sync.OnceFunc(func() {
		end()
		s.idle.Stop()
		for open := range s.peer().Sessions() {
			_ = open.Close() // nobody is left to tell
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sessions, id)
	})
	context.AfterFunc(life, s.end)
	return s
}

func (h *handler) leave(s *session) {
	established := false
	for range s.peer().Sessions() {
		established = true
	}
	if !established {
		s.end()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s.requests--
	if s.requests == 0 {
		s.idle.Reset(sessionIdle)
	}
}

// initializeRequest is the initialize that r's client sent to an earlier server. The
// protocol prescribes a 404 instead, from which many clients never recover.
func initializeRequest(r *http.Request) *http.Request {
	hello := r.Clone(r.Context())
	hello.Header.Del(sessionHeader)
	hello.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":"resumed","method":"initialize","params":`+
			`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"resumed","version":"0"}}}`,
		cmp.Or(r.Header.Get(versionHeader), "2025-03-26"))))
	return hello
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

package surfacemcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
)

// MaxBody is the size in bytes of the largest HTTP request body; a larger one
// gets 413. An exposure that takes attachments allows [surface.MaxFrame].
const MaxBody = 4 << 20

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// callerHeader ties a message to its HTTP request, of which the SDK passes on only the headers.
	callerHeader = "Surfacemcp-Caller"

	// sessionless is the first version of the protocol without sessions.
	sessionless = "2026-07-28"
	// sessionIdle is how long a session lasts with no request open.
	sessionIdle  = 10 * time.Minute
	maxSessionID = 128
)

// Handler serves Streamable HTTP, with sessions or without as each client
// prefers, until ctx ends. Each call and subscription gets its own client from
// connect, which the handler closes; so every request is judged by who sent it.
//
// A disconnect cancels the request's calls. A POST that names an unknown
// session, as after a restart, is answered in a new session of that name, which
// has no subscriptions.
//
// The handler authenticates nobody. Unless [Options.SkipOriginCheck] is set, it
// refuses requests from other sites' pages, and foreign Host names on loopback.
func (s *Server) Handler(ctx context.Context, connect func(*http.Request) *surface.Client) http.Handler {
	h := &handler{table: s, life: ctx, connect: connect, sessions: map[string]*session{}}
	opts := mcp.StreamableHTTPOptions{DisableLocalhostProtection: s.opts.SkipOriginCheck, MaxRequestBodyBytes: MaxBody}
	if s.opts.Expose.TakesAttachments() {
		opts.MaxRequestBodyBytes = surface.MaxFrame
	}
	stateless := opts
	stateless.Stateless = true
	shared := sync.OnceValue(func() *peer { return s.newPeer(ctx, "", h.identify) })
	h.stateless = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shared().Server }, &stateless)
	h.stateful = mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return r.Context().Value(peerKey{}).(*peer).Server }, &opts)
	if s.opts.SkipOriginCheck {
		return h
	}
	return http.NewCrossOriginProtection().Handler(h)
}

type handler struct {
	table               *Server
	life                context.Context
	connect             func(*http.Request) *surface.Client
	stateful, stateless http.Handler
	callers             sync.Map // by the value of callerHeader

	mu       sync.Mutex
	sessions map[string]*session
}

type peerKey struct{}

type session struct {
	peer func() *peer
	end  context.CancelFunc
	// greeted is done once the SDK has seen an initialize, or has refused it.
	greeted sync.Once

	// These are guarded by handler.mu.
	requests int
	idle     *time.Timer
}

func (h *handler) identify(extra *mcp.RequestExtra) *caller {
	if who, ok := h.callers.Load(extra.Header.Get(callerHeader)); ok {
		return who.(*caller)
	}
	return nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, original *http.Request) {
	token := rand.Text()
	h.callers.Store(token, &caller{ctx: original.Context(), open: func() (*surface.Client, func()) {
		client := h.connect(original)
		return client, func() { _ = client.Close() }
	}})
	defer h.callers.Delete(token)
	r := original.Clone(original.Context())
	r.Header.Set(callerHeader, token)

	id := r.Header.Get(sessionHeader)
	switch {
	case h.life.Err() != nil:
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	case r.Header.Get(versionHeader) >= sessionless:
		h.stateless.ServeHTTP(w, r)
		return
	case len(id) > maxSessionID:
		http.Error(w, "the session id is too long", http.StatusBadRequest)
		return
	}
	s := h.enter(cmp.Or(id, rand.Text()), r.Method == http.MethodPost)
	if s == nil {
		h.stateful.ServeHTTP(w, r) // it refuses
		return
	}
	defer h.leave(s)
	r = r.WithContext(context.WithValue(r.Context(), peerKey{}, s.peer()))
	switch {
	case r.Method == http.MethodDelete:
		// The SDK would wait for the calls in progress. Ending them ends the session too.
		s.end()
		w.WriteHeader(http.StatusNoContent)
	case id == "":
		s.greeted.Do(func() { h.stateful.ServeHTTP(w, r) })
	default:
		s.greeted.Do(func() { h.stateful.ServeHTTP(discard{}, greeting(r)) })
		h.stateful.ServeHTTP(w, r)
	}
}

// enter keeps a session alive until leave. It returns nil if there is none and none is to be made.
func (h *handler) enter(id string, create bool) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[id]
	if s == nil && !create {
		return nil
	}
	if s == nil {
		life, end := context.WithCancel(h.life)
		s = &session{idle: time.AfterFunc(sessionIdle, end), peer: sync.OnceValue(func() *peer { return h.table.newPeer(life, id, h.identify) })}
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
		h.sessions[id] = s
	}
	s.requests++
	s.idle.Stop()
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
	if s.requests--; s.requests == 0 {
		s.idle.Reset(sessionIdle)
	}
}

// greeting is the initialize that r's client sent to an earlier server. The
// protocol prescribes a 404 instead, from which many clients never recover.
func greeting(r *http.Request) *http.Request {
	hello := r.Clone(r.Context())
	hello.Header.Del(sessionHeader)
	hello.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":"resumed","method":"initialize","params":{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"resumed","version":"0"}}}`,
		cmp.Or(r.Header.Get(versionHeader), "2025-03-26"))))
	return hello
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

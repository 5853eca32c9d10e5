package surfacemcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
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
	// senderHeader ties a message to its HTTP request, of which the SDK passes on only the headers.
	senderHeader = "Surfacemcp-Sender"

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
// A session belongs to the user who opened it, and any other gets 403. The user is
// the one named by the SDK's auth.RequireBearerToken, by the policy of a
// surfaceapp.Handler, or by the caller of the in-memory client that connect makes.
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
	h.stateful = mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		return r.Context().Value(peerKey{}).(*peer).Server
	}, &opts)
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
	senders             sync.Map // by the value of senderHeader

	mu       sync.Mutex
	sessions map[string]*session
}

type peerKey struct{}

func (h *handler) identify(extra *mcp.RequestExtra) *sender {
	if who, ok := h.senders.Load(extra.Header.Get(senderHeader)); ok {
		return who.(*sender)
	}
	return nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, original *http.Request) {
	token := rand.Text()
	h.senders.Store(token, &sender{
		ctx: surface.WithFaceHeaders(original.Context(), original.Header.Get),
		connect: func() (*surface.Client, func()) {
			client := h.connect(original)
			return client, func() { _ = client.Close() }
		},
	})
	defer h.senders.Delete(token)
	r := original.Clone(original.Context())
	r.Header.Set(senderHeader, token)

	switch {
	case h.life.Err() != nil:
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case r.Header.Get(versionHeader) >= sessionless:
		h.stateless.ServeHTTP(w, r)
	case len(r.Header.Get(sessionHeader)) > maxSessionID:
		http.Error(w, "the session id is too long", http.StatusBadRequest)
	default:
		h.serveInSession(w, r, h.ownerOf(original))
	}
}

func (h *handler) serveInSession(w http.ResponseWriter, r *http.Request, who owner) {
	id := r.Header.Get(sessionHeader)
	s, err := h.enter(cmp.Or(id, rand.Text()), who, r.Method == http.MethodPost)
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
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
		s.initialized.Do(func() { h.stateful.ServeHTTP(w, r) })
	default:
		s.initialized.Do(func() { h.stateful.ServeHTTP(discard{}, initializeRequest(r)) })
		h.stateful.ServeHTTP(w, r)
	}
}

// Package httpapi serves a surface as plain HTTP with JSON, for curl, webhooks and generated clients.
//
//	surfaceapp.Handler(srv, surfaceapp.Options{
//		Expose: Public,
//		Routes: map[string]http.Handler{httpapi.Path: httpapi.Handler(srv)},
//	})
//
// A request has the caller and the exposure that it would have over the WebSocket.
//
//	POST /rpc/proc_kill        calls a procedure, by its name as a tool
//	GET  /rpc/load             reads a cell, a whole collection or a stream's first item
//	GET  /rpc/processes/4321   reads one item of a collection
//	GET  /rpc/openapi.json     describes all that the caller may reach
//
// With "Accept: text/event-stream", a GET follows the member as server-sent events.
package httpapi

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/openapi"
)

// Path is the pattern at which to mount [Handler].
const Path = "/rpc/"

const jsonType = "application/json"

// Handler returns the plain HTTP face of srv, to be one of the Routes of
// [surfaceapp.Handler]. Anywhere else it exposes nothing. Mount srv's siblings first.
func Handler(srv *surface.Server) http.Handler {
	h := &handler{srv: srv, mounts: []mount{{surface: srv.Surface()}}}
	siblings := srv.Siblings()
	for _, key := range slices.Sorted(maps.Keys(siblings)) {
		h.mounts = append(h.mounts, mount{key, siblings[key]})
	}
	return h
}

type handler struct {
	srv    *surface.Server
	mounts []mount // the server's own surface first
}

// A mount is a surface with its key, which is empty for the server's own.
type mount struct {
	key     string
	surface *surface.Surface
}

// A target is an exposed member.
type target struct {
	*surface.Member
	sibling string
}

// tag is the member's wire tag on the server that mounts it.
func (t target) tag(verb string) string { return surface.SiblingTag(t.sibling, t.Tag(verb)) }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setHeaders(w.Header(), r.Method)
	if embeddedByAnotherSite(r) {
		writeError(w, surface.Refuse(surface.CodeForbidden, "another site's page may not load this"))
		return
	}
	path := strings.TrimPrefix(r.URL.Path, Path)
	exposure := surfaceapp.ExposureOf(r)
	switch r.Method {
	case http.MethodPost:
		if procedure, ok := h.findProcedure(exposure, path); ok {
			h.call(w, r, procedure)
			return
		}
	case http.MethodGet, http.MethodHead:
		if path == "openapi.json" {
			h.describe(w, exposure)
			return
		}
		name, _, _ := strings.Cut(path, "/")
		if member, ok := h.findReadable(exposure, name); ok {
			h.read(w, r, member, strings.TrimPrefix(path, name))
			return
		}
	}
	h.refuse(w, exposure, path)
}

func (h *handler) describe(w http.ResponseWriter, exposure *surface.Exposure) {
	document, err := openapi.Document(h.srv.Surface(), exposure, h.srv.Siblings())
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, document)
}

// setHeaders forbids caching, and removes the security headers that only a page needs, since they
// are larger than most answers. The answer to a POST can be neither cached nor embedded, so it needs fewer still.
func setHeaders(header http.Header, method string) {
	delete(header, "Content-Security-Policy")
	delete(header, "X-Frame-Options")
	delete(header, "Referrer-Policy")
	if method == http.MethodPost {
		delete(header, "Cross-Origin-Resource-Policy")
	} else {
		header.Set("Cache-Control", "no-store")
	}
}

// embeddedByAnotherSite finds the requests of a foreign page that have no Origin
// for surfaceapp to check, such as those of an image. Following a link is allowed.
func embeddedByAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	foreign := site == "cross-site" || site == "same-site"
	return foreign && r.Header.Get("Origin") == "" && r.Header.Get("Sec-Fetch-Dest") != "document"
}

// refuse answers a request for which there is no member. One that is not exposed looks like one that does not exist.
func (h *handler) refuse(w http.ResponseWriter, exposure *surface.Exposure, path string) {
	name, _, _ := strings.Cut(path, "/")
	_, callable := h.findProcedure(exposure, path)
	_, readable := h.findReadable(exposure, name)
	if !callable && !readable {
		writeError(w, surface.Refuse(surface.CodeUnknownMember, "unknown member %.200q", path))
		return
	}
	method := http.MethodGet
	if callable {
		method = http.MethodPost
	}
	w.Header().Set("Allow", method)
	writeJSON(w, http.StatusMethodNotAllowed, surface.Refuse(surface.CodeBadInput, "use %s for %s", method, name).JSON())
}

func (h *handler) findProcedure(e *surface.Exposure, name string) (target, bool) {
	return h.find(e, name, "_", func(m *surface.Member, name string) bool {
		return m.Kind == surface.KindProcedure && len(m.Name) == len(name) && m.Verb() == name
	})
}

func (h *handler) findReadable(e *surface.Exposure, name string) (target, bool) {
	return h.find(e, name, ".", func(m *surface.Member, name string) bool {
		return m.Kind != surface.KindProcedure && m.Name == name
	})
}

// find looks up a name, which for a sibling's member starts with its key and the separator.
func (h *handler) find(
	e *surface.Exposure, name, separator string, matches func(*surface.Member, string) bool,
) (target, bool) {
	members := e.Members()
	for _, mounted := range h.mounts {
		local, ok := name, true
		if mounted.key != "" {
			local, ok = strings.CutPrefix(name, mounted.key+separator)
		}
		for _, m := range members {
			if ok && m.Surface() == mounted.surface && matches(m, local) {
				return target{m, mounted.key}, true
			}
		}
	}
	return target{}, false
}

func (h *handler) call(w http.ResponseWriter, r *http.Request, procedure target) {
	input, ok := readInput(w, r)
	if !ok {
		return
	}
	caller := surfaceapp.CallerOf(r)
	ctx := surface.WithFaceHeaders(r.Context(), r.Header.Get)
	answer, err := h.srv.Call(ctx, surfaceapp.ExposureOf(r), caller, procedure.tag(""), input)
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

// readInput returns the body, or answers why it cannot be an input.
func readInput(w http.ResponseWriter, r *http.Request) (input []byte, ok bool) {
	// A page cannot send this type to another site without consent. So it is required even with an empty body.
	if !isJSON(r.Header.Get("Content-Type")) {
		refusal := surface.Refuse(surface.CodeBadInput, "send the input as JSON, with Content-Type: %s", jsonType)
		writeJSON(w, http.StatusUnsupportedMediaType, refusal.JSON())
		return nil, false
	}
	input, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refusal := surface.Refuse(surface.CodeLimit, "the input is larger than 16 MiB; send it in pieces")
		writeJSON(w, http.StatusRequestEntityTooLarge, refusal.JSON())
		return nil, false
	}
	if err != nil {
		writeError(w, surface.Refuse(surface.CodeBadInput, "cannot read the input: %v", err))
		return nil, false
	}
	return bytes.TrimPrefix(input, []byte("\ufeff")), true
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > surface.MaxFrame {
		return nil, &http.MaxBytesError{Limit: surface.MaxFrame}
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, surface.MaxFrame))
}

func isJSON(contentType string) bool {
	if contentType == jsonType {
		return true
	}
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && mediaType == jsonType
}

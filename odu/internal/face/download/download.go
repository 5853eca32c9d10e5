// Package download serves what a run has stored as ordinary HTTP downloads,
// which a browser carries on with whatever the page does next.
package download

import (
	"errors"
	"iter"
	"net/http"
	"strconv"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

// Prefix is where the handler is mounted.
const Prefix = "/download/"

const plainText = "text/plain; charset=utf-8"

// imageTypes are all that an artifact can be called, by the "as" of its address.
// In an <img>, an SVG runs no script. Opened by itself, it is saved and not shown.
var imageTypes = map[string]string{
	"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif",
	"webp": "image/webp", "avif": "image/avif", "svg": "image/svg+xml",
}

// content is the bytes of one download, in parts.
type content = iter.Seq2[[]byte, error]

// Handler reads through the server's public members, with the rights of each request's caller.
func Handler(server *surface.Server) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, open func(http.Header, *http.Request, *surface.Client) (content, error)) {
		mux.HandleFunc("GET "+Prefix+pattern, func(w http.ResponseWriter, r *http.Request) {
			client := server.Client(api.Public, surfaceapp.CallerOf(r))
			defer client.Close()
			keepInert(w.Header())
			parts, err := open(w.Header(), r, client)
			if err != nil {
				refuse(w, err)
				return
			}
			send(w, parts)
		})
	}
	route("log/{key...}", openLog)
	route("artifact/{key...}", openArtifact)
	route("changes/{run}", func(h http.Header, r *http.Request, c *surface.Client) (content, error) {
		h.Set("Content-Type", plainText)
		return api.DiffBytes.Scan(r.Context(), c, api.ChangesOf{RunID: r.PathValue("run")}), nil
	})
	route("edits/{run}", func(h http.Header, r *http.Request, c *surface.Client) (content, error) {
		h.Set("Content-Type", plainText)
		return api.EditBytes.Scan(r.Context(), c, api.EditsOf{RunID: r.PathValue("run")}), nil
	})
	return mux
}

// keepInert makes a browser save the answer and run none of it. A recipe wrote
// these bytes, and a script on the service's origin could start runs.
func keepInert(h http.Header) {
	h.Set("Content-Type", "application/octet-stream")
	h.Set("Content-Disposition", "attachment")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

// openLog gives as much of a log as there is when it is asked for.
func openLog(h http.Header, r *http.Request, c *surface.Client) (content, error) {
	key := r.PathValue("key")
	page, err := api.LogRead.Call(r.Context(), c, api.LogInput{Key: key, Limit: 1, Base64: true})
	h.Set("Content-Type", plainText)
	h.Set("Content-Length", strconv.FormatInt(page.Size, 10))
	return api.LogBytes.Scan(r.Context(), c, api.LogRange{Key: key, Limit: page.Size}), err
}

func openArtifact(h http.Header, r *http.Request, c *surface.Client) (content, error) {
	if kind, isImage := imageTypes[r.URL.Query().Get("as")]; isImage {
		h.Set("Content-Type", kind)
	}
	return api.ArtifactBytes.Scan(r.Context(), c, api.ArtifactKey{Key: r.PathValue("key")}), nil
}

func send(w http.ResponseWriter, parts content) {
	begun := false
	for part, err := range parts {
		if err != nil && !begun {
			refuse(w, err)
			return
		}
		if err == nil {
			begun = true
			_, err = w.Write(part)
		}
		if err != nil {
			panic(http.ErrAbortHandler) // a download that was cut short must not look whole
		}
	}
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if _, refused := errors.AsType[*api.Refusal](err); refused {
		status = http.StatusNotFound
	}
	w.Header().Del("Content-Disposition")
	http.Error(w, err.Error(), status)
}

// Package download serves what a run has stored as ordinary HTTP downloads,
// which a browser carries on with whatever the page does next.
package download

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

// Prefix is where the handler is mounted.
const Prefix = "/download/"

// Handler reads through the server's public members, with the rights of each request's caller.
func Handler(server *surface.Server) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(http.ResponseWriter, *http.Request, *surface.Client) error) {
		mux.HandleFunc("GET "+Prefix+pattern, func(w http.ResponseWriter, r *http.Request) {
			client := server.Client(api.Public, surfaceapp.CallerOf(r))
			defer client.Close()
			keepInert(w.Header())
			if err := serve(w, r, client); err != nil {
				refuse(w, err)
			}
		})
	}
	route("log/{key...}", serveLog)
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

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if _, refused := errors.AsType[*api.Refusal](err); refused {
		status = http.StatusNotFound
	}
	w.Header().Del("Content-Disposition")
	http.Error(w, err.Error(), status)
}

// serveLog sends as much of a log as there is when it is asked for.
func serveLog(w http.ResponseWriter, r *http.Request, client *surface.Client) error {
	key := r.PathValue("key")
	page, err := api.LogRead.Call(r.Context(), client, api.LogInput{Key: key, Limit: 1, Base64: true})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	// A download that stops short of this length shows as failed, so no error has to be sent from here on.
	w.Header().Set("Content-Length", strconv.FormatInt(page.Size, 10))
	for part, err := range api.LogBytes.Scan(r.Context(), client, api.LogRange{Key: key, Limit: page.Size}) {
		if err == nil {
			_, err = w.Write(part)
		}
		if err != nil {
			break
		}
	}
	return nil
}

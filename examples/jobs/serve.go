package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
	"github.com/odu-ci/odu/surfacemcp"
)

//go:embed page/dist
var built embed.FS

func serve(ctx context.Context) error {
	public, err := publicOrigin()
	if err != nil {
		return fmt.Errorf("JOBS_URL: %w", err)
	}
	db, err := openDatabase(databasePath)
	if err != nil {
		return err
	}
	defer db.Close()
	tokens := newTokens(db)
	srv, err := newServer(db, tokens)
	if err != nil {
		return err
	}

	// surfaceapp.Handler checks Host and Origin for every route.
	agents, err := surfacemcp.New(surfacemcp.Options{Name: "jobs", Expose: forOperators, SkipOriginCheck: true})
	if err != nil {
		return err
	}
	page, err := fs.Sub(built, "page/dist")
	if err != nil {
		return err
	}
	connect := func(r *http.Request) *surface.Client {
		return srv.Client(surfaceapp.ExposureOf(r), surfaceapp.CallerOf(r))
	}
	handler := surfaceapp.Handler(srv, surfaceapp.Options{
		Policy:         tokens.policy,
		ExposeFor:      exposureFor,
		AllowedOrigins: []string{public.String()},
		Routes: map[string]http.Handler{
			httpapi.Path: httpapi.Handler(srv),
			"/mcp":       agents.Handler(ctx, connect),
		},
		// The page has to load before anyone can give it a token. It holds no data.
		PublicRoutes: map[string]http.Handler{"/": surfaceapp.Shell(page, "")},
	})
	listener, err := surfaceapp.Listen(listenOrigin)
	if err != nil {
		return err
	}
	return surfaceapp.Serve(ctx, handler, listener)
}

// publicOrigin is the service's URL without the proxy's path prefix.
func publicOrigin() (*url.URL, error) {
	u, err := url.Parse(serviceURL)
	if err != nil {
		return nil, err
	}
	u.Path = ""
	return surfaceapp.ParseOrigin(u.String())
}

// Notes is a notebook that clients write to, with attachments and an exposure for each face.
package main

import (
	"cmp"
	"context"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

var origin = cmp.Or(os.Getenv("NOTES_ORIGIN"), "http://127.0.0.1:8082")

func main() {
	root := surfacecli.Command(surfacecli.Options{
		Name: "notes", Expose: forOwner, Endpoint: surfacecli.Fixed(origin, surfaceapp.Dial(origin)),
		Annotate: map[string]surfacecli.Annotation{
			"notes_upsert": {Positional: []string{"key", "value"}},
			"notes_delete": {Positional: []string{"key"}},
			"notes_attach": {Positional: []string{"key", "files"}},
		},
	})
	root.AddCommand(
		&cobra.Command{Use: "serve DIR", Short: "Serve the notebook in a folder.", Args: cobra.ExactArgs(1), RunE: serve},
	)
	os.Exit(surfacecli.Main(context.Background(), root, os.Args[1:]))
}

func serve(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	srv, err := newServer(args[0])
	if err != nil {
		return err
	}
	// The access policy of surfaceapp.Handler guards /mcp too.
	face, err := surfacemcp.New(surfacemcp.Options{Name: "notes", Expose: forAgents, SkipOriginCheck: true})
	if err != nil {
		return err
	}
	mcp := face.Handler(
		ctx,
		func(r *http.Request) *surface.Client { return srv.Client(forAgents, surfaceapp.CallerOf(r)) },
	)
	l, err := surfaceapp.Listen(origin)
	if err != nil {
		return err
	}
	return surfaceapp.Serve(
		ctx,
		surfaceapp.Handler(srv, surfaceapp.Options{Expose: forOwner, Routes: map[string]http.Handler{"/mcp": mcp}}),
		l,
	)
}

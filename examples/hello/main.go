// Hello is the smallest surface: one declaration behind a WebSocket, plain HTTP, a command line and MCP.
package main

import (
	"cmp"
	"context"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacemcp"
)

type person struct {
	Name string `json:"name" doc:"Whom to greet." jsonschema:"minLength=1"`
}

var (
	hello  = surface.New("hello", "1.0")
	greet  = surface.NewProcedure[person, string](hello, "greet", "Say hello.")
	count  = surface.NewCell[int](hello, "count", "How many have been greeted.")
	public = surface.Expose(greet, count)
	origin = cmp.Or(os.Getenv("HELLO_ORIGIN"), "http://127.0.0.1:8080")
)

func serve(cmd *cobra.Command, _ []string) error {
	srv := surface.NewServer(hello)
	greeted := count.Serve(srv, 0)
	greet.Serve(srv, func(_ context.Context, p person) (string, error) {
		greeted.Update(func(n int) int { return n + 1 })
		return "Hello, " + p.Name + "!", nil
	})
	l, err := surfaceapp.Listen(origin)
	if err != nil {
		return err
	}
	routes := map[string]http.Handler{httpapi.Path: httpapi.Handler(srv)}
	handler := surfaceapp.Handler(srv, surfaceapp.Options{Expose: public, Routes: routes})
	return surfaceapp.Serve(cmd.Context(), handler, l)
}

func mcp(cmd *cobra.Command, _ []string) error {
	face, err := surfacemcp.New(surfacemcp.Options{Name: "hello", Expose: public})
	if err != nil {
		return err
	}
	return face.ServeStdio(cmd.Context(), surface.NewClient(surfaceapp.Dial(origin)))
}

func main() {
	root := surfacecli.Command(surfacecli.Options{
		Name: "hello", Expose: public, Endpoint: surfacecli.Fixed(origin, surfaceapp.Dial(origin)),
	})
	root.AddCommand(
		&cobra.Command{Use: "serve", Short: "Serve the WebSocket and plain HTTP.", RunE: serve},
		&cobra.Command{Use: "mcp", Short: "Speak MCP on standard input and output.", RunE: mcp},
	)
	os.Exit(surfacecli.Main(context.Background(), root, os.Args[1:]))
}

package surfacecli_test

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

func Example() {
	type Greeting struct {
		Name  string `json:"name" doc:"Who to greet."`
		Times int    `json:"times,omitzero" jsonschema:"default=1"`
	}
	hello := surface.New("hello", "1.0")
	greet := surface.NewProcedure[Greeting, string](hello, "greet", "Say hello.")
	exposed := surface.Expose(greet)

	srv := surface.NewServer(hello)
	greet.Serve(srv, func(_ context.Context, in Greeting) (string, error) {
		return fmt.Sprintf("hello %s x%d", in.Name, in.Times), nil
	})

	root := surfacecli.Command(surfacecli.Options{
		Name:     "hello",
		Expose:   exposed,
		Annotate: map[string]surfacecli.Annotation{"greet": {Positional: []string{"name"}}},
		Endpoint: func(context.Context, *cobra.Command) (surfacecli.Endpoint, error) {
			return surfacecli.Endpoint{Name: "this process", Open: func(context.Context) (*surface.Client, error) {
				return srv.Client(exposed, surface.Caller{}), nil
			}}, nil
		},
	})
	surfacecli.Run(context.Background(), root, []string{"greet", "world", "--times", "2"})
	// Output: "hello world x2"
}

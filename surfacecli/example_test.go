package surfacecli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacecli/command"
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
		Endpoint: func(context.Context, *command.Call) (surfacecli.Endpoint, error) {
			return surfacecli.Endpoint{Name: "this process", Open: func(context.Context) (*surface.Client, error) {
				return srv.Client(exposed, surface.Caller{}), nil
			}}, nil
		},
	})
	command.Run(context.Background(), root, []string{"greet", "world", "--times", "2"}, command.IO{Stdout: os.Stdout, Stderr: os.Stderr})
	// Output: "hello world x2"
}

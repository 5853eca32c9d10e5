package surfacemcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacemcp"
)

func Example() {
	type Person struct {
		Name string `json:"name" doc:"Who to greet."`
	}
	type Greeting struct {
		Text string `json:"text"`
	}
	hello := surface.New("hello", "1.0")
	greet := surface.NewProcedure[Person, Greeting](hello, "greet", "Say hello.", surface.ReadOnly())
	exposed := surface.Expose(greet)

	srv := surface.NewServer(hello)
	greet.Serve(srv, func(_ context.Context, in Person) (Greeting, error) { return Greeting{"hello " + in.Name}, nil })

	face, err := surfacemcp.New(surfacemcp.Options{Name: "hello", Version: "1.0", Expose: exposed})
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	web := httptest.NewServer(face.Handler(ctx, func(*http.Request) *surface.Client {
		return srv.Client(exposed, surface.Caller{Link: "mcp"})
	}))
	defer web.Close()

	// Any MCP client will do.
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: web.Client()}, nil)
	if err != nil {
		panic(err)
	}
	defer agent.Close()
	result, err := agent.CallTool(ctx, &mcp.CallToolParams{Name: "greet", Arguments: Person{"world"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: {"text":"hello world"}
}

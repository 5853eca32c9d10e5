package main

import (
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

func TestEveryFaceGreetsAndCounts(t *testing.T) {
	exampletest.Tool(t, "curl")
	origin := "http://" + exampletest.FreeAddr(t)
	program := exampletest.Build(t, "hello", "HELLO_ORIGIN="+origin)
	program.Start("serve")
	program.Await("0", "get", "count")
	program.FollowReadme()

	client := surface.NewClient(surfaceapp.Dial(origin))
	defer client.Close()
	counts := surfacetest.Follow(t, count.Watch(t.Context(), client))
	before := counts.Next()
	answer, err := exampletest.CallTool(t.Context(), program.MCP("mcp"), "greet", person{"agent"})
	exampletest.Check(t, err)
	exampletest.Contains(t, answer, "Hello, agent!")
	if after := counts.Next(); before != 2 || after != 3 {
		t.Errorf("the count went from %d to %d", before, after)
	}
}

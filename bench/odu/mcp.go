package main

import (
	"encoding/json" // it knows the json.Number that the SDK gives

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An agent is an MCP client. Its owner closes it.
type agent struct {
	*mcp.ClientSession
	b *bench
}

func (b *bench) connect(transport mcp.Transport) agent {
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	return agent{must(client.Connect(b.ctx, transport, nil)), b}
}

// stdioAgent starts `odu mcp` in dir.
func (b *bench) stdioAgent(dir string) agent {
	b.residents++
	return b.connect(&mcp.CommandTransport{Command: b.Command(dir, "odu", "mcp")})
}

func (b *bench) httpAgent() agent {
	return b.connect(&mcp.StreamableClientTransport{Endpoint: b.Origin + "/mcp"})
}

// call gives a tool's answer as JSON.
func (a agent) call(tool string, input any) string {
	result := must(a.CallTool(a.b.ctx, &mcp.CallToolParams{Name: tool, Arguments: input}))
	if result.IsError {
		expect(false, "%s was refused: %s", tool, encode(result.Content))
	}
	return string(must(json.Marshal(result.StructuredContent)))
}

package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/agent"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacecli/command"
)

func (a *app) surfaceCommand() *command.Command {
	cmd := surfacecli.Command(surfacecli.Options{
		Name:     "odu surface",
		Expose:   api.Offered,
		Verbs:    []*surface.Verb{api.RunWait.Via(client.Wait), api.LogRead.Via(client.ReadLog)},
		Endpoint: a.endpoint,
	})
	cmd.Group, cmd.Summary = groupFaces, "Call the service's verbs and read its state, as JSON."
	cmd.Help = `The verbs, fields and answers are those of the MCP tools. Exits: 0 answered (also when CI is red),
1 refused (JSON on standard error), 2 bad usage, 3 no answer, 130 interrupted (the run goes on).`
	cmd.Examples = []string{"odu surface list", "odu surface run_list --limit 1", "odu surface watch runs"}
	return cmd
}

// endpoint connects as the native commands do, but leaves the exits to surfacecli.
func (a *app) endpoint(_ context.Context, call *command.Call) (surfacecli.Endpoint, error) {
	var hangUp func()
	return surfacecli.Endpoint{
		Name: cmp.Or(a.origin, "the Odu service"),
		Open: func(ctx context.Context) (_ *surface.Client, err error) {
			a.err = a.prose(call.Stderr, isTerminal(call.Stderr))
			hangUp, err = a.connect(ctx)
			if wrong, ok := errors.AsType[usage](err); ok {
				err = wrong.error
			}
			return a.client, err
		},
		Close: func() { hangUp() },
	}, nil
}

func (a *app) mcpCommand() *command.Command {
	return &command.Command{
		Name: "mcp", Group: groupFaces, Summary: "Serve Odu's tools to a coding agent, over MCP on standard input and output.",
		Help:     "An agent's harness runs this command. Its runs get this command's environment, and outlive it.",
		Examples: []string{"claude mcp add odu -- odu mcp", "codex mcp add odu -- odu mcp", "gemini mcp add odu odu mcp"},
		Run: a.connected(plainExits, func(ctx context.Context) error {
			if a.call.Terminal() != nil {
				a.note("waiting for an MCP client on standard input; odu mcp --help says how to add one")
			}
			return agent.Bridge{Client: a.client, Env: a.env, Dir: a.dir}.Serve(ctx, a.call.Stdin, a.call.Stdout)
		}),
	}
}

func skillCommand() *command.Command {
	cmd := agent.SkillCommand()
	cmd.Group = groupSetup
	return cmd
}

package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/agent"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

func surfaceCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "surface",
		GroupID: groupFaces,
		Short:   "Call the service's verbs and read its state, as JSON.",
		Long: `The verbs, fields and answers are those of the MCP tools. Exits: 0 answered (also when CI is red),
1 refused (JSON on standard error), 2 bad usage, 3 no answer, 130 interrupted (the run goes on).`,
		Example:     examples("odu surface list", "odu surface run_list --limit 1", "odu surface watch runs"),
		Annotations: surfacecli.UsageExit(2),
	}
}

// mountSurface puts the generated commands under odu surface.
func (a *app) mountSurface(parent *cobra.Command) {
	verbs, err := api.Offered.Verbs(client.Waits{Redial: true}.Verbs()...)
	if err == nil {
		verbs = client.WithRunNames(verbs, func() string { return a.dir })
		err = surfacecli.Mount(parent, surfacecli.Options{Expose: api.Offered, Verbs: verbs, Endpoint: a.endpoint})
	}
	if err != nil {
		panic(err) // a mistake in package api, which any test of odu surface meets
	}
}

// endpoint connects as the native commands do, but leaves the exits to surfacecli.
func (a *app) endpoint(_ context.Context, cmd *cobra.Command) (surfacecli.Endpoint, error) {
	var hangUp func()
	return surfacecli.Endpoint{
		Name: cmp.Or(a.origin, "the Odu service"),
		Open: func(ctx context.Context) (_ *surface.Client, err error) {
			a.begin(cmd, nil)
			hangUp, err = a.connect(ctx)
			if wrong, ok := errors.AsType[usage](err); ok {
				err = wrong.error
			}
			return a.client, err
		},
		Close: func() { hangUp() },
	}, nil
}

func (a *app) mcpCommand() *cobra.Command {
	var tools string
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupFaces,
		Short:   "Serve Odu's tools to a coding agent, over MCP on standard input and output.",
		Long:    "An agent's harness runs this command. Its runs get this command's environment, and outlive it.",
		Example: examples(
			"claude mcp add odu -- odu mcp --tools core",
			"codex mcp add odu -- odu mcp --tools core",
			"gemini mcp add odu odu mcp --tools core",
		),
		RunE: a.connected(plainExits, func(ctx context.Context) error {
			if tools != "all" && tools != "core" {
				return usagef("--tools takes core or all, not %q", tools)
			}
			if a.call.Terminal() != nil {
				a.note("waiting for an MCP client on standard input; odu mcp --help says how to add one")
			}
			bridge := agent.Bridge{Client: a.client, Env: a.env, Dir: a.dir, Core: tools == "core"}
			return bridge.Serve(ctx, a.call.Stdin, a.call.Stdout)
		}),
	}
	cmd.Flags().StringVar(&tools, "tools", "all", "The `SET` of tools: core, which is check and its helpers, or all.")
	return cmd
}

func skillCommand() *cobra.Command {
	cmd := agent.SkillCommand()
	cmd.GroupID = groupSetup
	return cmd
}

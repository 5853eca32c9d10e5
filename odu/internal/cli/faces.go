package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/agent"
	"github.com/odu-ci/odu/odu/internal/client"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
	"github.com/odu-ci/odu/surfacecli/command"
)

func (a *app) surfaceCommand() *command.Command {
	cmd := surfacecli.Command(surfacecli.Options{
		Name:     "odu surface",
		Expose:   api.Public,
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

func skillCommand() *command.Command {
	cmd := agent.SkillCommand()
	cmd.Group = groupSetup
	return cmd
}

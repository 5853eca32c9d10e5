package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// ShellRequest says where [Ports.Shell] is to run what.
type ShellRequest struct {
	RunID, Node string
	Program     []string // none means the user's shell
	Narrate     io.Writer
}

func (a *app) shellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "shell [NODE] [-- COMMAND...]",
		GroupID: groupRuns,
		Short:   "Open a shell where a node ran; by default the first failure.",
		Long: `It has the node's workspace, folder and variables, and the outputs of its prerequisites. If another
run has used the workspace since, it is made again. Nothing that you do there becomes a result.
The exit is that of the shell, or of COMMAND.`,
		Example:           examples("odu shell", "odu shell test -- go test -run TestParse ./..."),
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: a.completer(a.nodeCandidates),
		RunE:              a.connected(plainExits, a.shell),
	}
	a.runFlag(cmd.Flags())
	return cmd
}

func (a *app) shell(ctx context.Context) error {
	var program []string
	if dash := a.call.ArgsLenAtDash(); dash >= 0 {
		a.call.Args, program = a.call.Args[:dash], a.call.Args[dash:]
	}
	if len(a.call.Args) > 1 {
		return usagef("give one node, and put -- before a command")
	}
	if a.origin != "" {
		return usagef("a shell is opened by this machine's own Odu: leave --origin out")
	}
	v, err := a.readViewOfNode(ctx)
	if err != nil {
		return err
	}
	n, err := a.pickNode(v)
	if err != nil {
		return err
	}
	// A node that a retry did not run again belongs to an earlier run.
	key, _ := run.ParseLogKey(n.LogKey)
	code, err := a.ports.Shell(ctx, a.env, ShellRequest{RunID: key.Run, Node: n.ID, Program: program, Narrate: a.err})
	if err != nil {
		return err
	}
	return exit(code)
}

// workspaceLines says where a run's lanes have run.
func workspaceLines(v *client.View) string {
	var lines strings.Builder
	for _, lane := range v.Lanes {
		if lane.Workspace == "" || v.Run.Mode == api.InPlace {
			continue
		}
		place := lane.Workspace
		if lane.Host != "localhost" {
			place = lane.Host + ":" + place
		}
		lines.WriteString(text.Dim.Of("Workspace: "+text.Inline(place)) + "\n")
	}
	return lines.String()
}

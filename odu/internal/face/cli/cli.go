// Package cli is the odu command line. Its commands parse and render; they
// reach runs only through package api.
package cli

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

// Ports are the parts of Odu that the command line may use but not import.
type Ports struct {
	// Embed runs the service's handlers in this process, for --no-service. Its
	// client sends env. Closing the closer leaves the runs going.
	Embed func(ctx context.Context, env environ.Env) (*surface.Client, io.Closer, error)
	// Serve is the service, in this process, until ctx ends. It calls listening once it has its port.
	Serve func(ctx context.Context, env environ.Env, listening func(origin string)) error
	// Shell runs a program where a node ran, on this process's terminal, and gives its exit code.
	Shell func(ctx context.Context, env environ.Env, r ShellRequest) (int, error)
	// Hosts reads the hosts file that env names.
	Hosts func(env environ.Env) (source string, platforms []string, err error)
}

// Main runs a command line, without the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, ports Ports) int {
	if slices.Equal(args, []string{"--version"}) {
		args = []string{"version"}
	}
	return surfacecli.Main(ctx, Root(ports, environ.Current(), args), args)
}

// The headings of the help.
const (
	groupRuns     = "Runs"
	groupHistory  = "History"
	groupPipeline = "Pipeline and hosts"
	groupFaces    = "Other ways in"
	groupSetup    = "Set-up"
)

// Root is the command tree for the command line args.
func Root(ports Ports, env environ.Env, args []string) *cobra.Command {
	// The service does not run in this folder.
	if hosts := env.Get("ODU_HOSTS"); hosts != "" {
		if abs, err := filepath.Abs(hosts); err == nil {
			env = env.With("ODU_HOSTS=" + abs)
		}
	}
	a := &app{ports: ports, env: env}
	root := &cobra.Command{
		Use:   "odu",
		Short: "Odu runs a justfile's recipes as CI, and says what broke and why.",
		Example: examples(
			"odu check            # test what is on disk now",
			"odu run              # test the last commit",
			"odu run --no-strict  # the same with your edits, as the pipeline's one live run",
		),
		Annotations: surfacecli.UsageExit(exitFailed),
	}
	f := root.PersistentFlags()
	f.SortFlags = false
	f.StringVarP(&a.directory, "directory", "C", "", "Act on the checkout at `DIR`.")
	f.StringVar(&a.origin, "origin", "", "Use the service at `URL`; never start one.")
	f.BoolVar(&a.noService, "no-service", false, "Do the service's work inside this command.")
	generated := surfaceCommand()
	root.AddCommand(
		a.checkCommand(), a.runCommand(), a.attachCommand(), a.statusCommand(), a.waitCommand(), a.logsCommand(),
		a.whyCommand(), a.rerunCommand(), a.cancelCommand(), a.reportCommand(),
		a.diffCommand(), a.applyCommand(), a.artifactsCommand(), a.shellCommand(),
		a.runsCommand(), a.historyCommand(), a.statsCommand(),
		a.graphCommand(), a.dumpCommand(), a.hostsCommand(), a.leaseCommand(), a.releaseCommand(), a.protectCommand(),
		a.webCommand(), generated, a.mcpCommand(), a.replCommand(), skillCommand(),
		a.hookCommand(), a.doctorCommand(), completionCommand(), a.versionCommand(), a.ciCommand(),
	)
	setUpHelp(root)
	a.setDefaults(root)
	// Building the verbs' flags reflects on every input, which the other commands need not wait for.
	named, _, _ := root.Find(args) // an unknown word gives the root
	if named == root || named == generated {
		a.mountSurface(generated)
	}
	return root
}

// setDefaults gives cmd, and all below it, what Odu's commands have in common.
func (a *app) setDefaults(cmd *cobra.Command) {
	if cmd.GroupID != "" && !cmd.Parent().ContainsGroup(cmd.GroupID) {
		cmd.Parent().AddGroup(&cobra.Group{ID: cmd.GroupID, Title: cmd.GroupID + ":"})
	}
	if !cmd.Runnable() {
		markAsGroup(cmd)
	} else if cmd.Args == nil && !cmd.HasSubCommands() {
		cmd.Args = surfacecli.Between(0, 0)
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().SortFlags = false
	a.completeFlags(cmd)
	for _, sub := range cmd.Commands() {
		a.setDefaults(sub)
	}
}

// ciCommand answers those who know later versions of the TypeScript Odu. It runs
// nothing, since some flags mean something else there.
func (a *app) ciCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "ci",
		Hidden:             true,
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		RunE: a.local(plainExits, func(context.Context) error {
			args := a.call.Args
			if len(args) == 0 {
				args = []string{"run"}
			}
			return api.Refuse(api.BadInput, "there is no odu ci: its commands stand directly under odu").
				Suggest(append([]string{"odu"}, args...)...)
		}),
	}
}

// Package cli is the odu command line. Its commands parse and render; they
// reach runs only through package api.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/sys/build"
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

// A call is the command line that is being run or completed.
type call struct {
	*cobra.Command
	Args           []string
	Flags          *pflag.FlagSet
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

func newCall(cmd *cobra.Command, args []string) *call {
	return &call{
		Command: cmd, Args: args, Flags: cmd.Flags(),
		Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	}
}

// Terminal returns standard output if it is a terminal, else nil.
func (c *call) Terminal() *os.File { return surfacecli.Terminal(c.Command) }

// app is one command line's settings and connection.
type app struct {
	ports Ports
	env   environ.Env

	directory, origin string
	noService         bool
	// run is --run, and format is -o.
	run    string
	format choice

	// These are set before a command's work begins.
	call     *call
	out, err io.Writer // for prose: filtered, and coloured on a terminal
	dir      string
	client   *surface.Client
}

// begin sets what a command's work needs to read its line and to print.
func (a *app) begin(cmd *cobra.Command, args []string) {
	a.call = newCall(cmd, args)
	a.out = a.prose(a.call.Stdout, a.call.Terminal() != nil)
	a.err = a.prose(a.call.Stderr, isTerminal(a.call.Stderr))
}

// A runFunc is a command's RunE.
type runFunc = func(*cobra.Command, []string) error

// local makes a command's RunE from work that needs no service.
func (a *app) local(exits exitRule, work func(context.Context) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		a.begin(cmd, args)
		return a.fail(cmd.Context(), exits, work(cmd.Context()))
	}
}

// connected makes a command's RunE from work that uses a.client and a.dir.
func (a *app) connected(exits exitRule, work func(context.Context) error) runFunc {
	return a.local(exits, func(ctx context.Context) error {
		hangUp, err := a.connect(ctx)
		if err != nil {
			return err
		}
		defer hangUp()
		return work(ctx)
	})
}

// findDir sets a.dir.
func (a *app) findDir() (err error) {
	a.dir, err = filepath.Abs(a.directory)
	if err != nil {
		return fmt.Errorf("finding the current folder: %w", err)
	}
	info, err := os.Stat(a.dir)
	if err != nil {
		return usagef("-C %s is not a folder: %v", a.directory, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return usagef("-C %s is not a folder but a file; give the folder that holds it", a.directory)
	}
	return nil
}

func (a *app) connect(ctx context.Context) (hangUp func(), err error) {
	if err := a.findDir(); err != nil {
		return nil, err
	}
	if a.noService && a.origin != "" {
		return nil, usagef("--origin names a service and --no-service uses none: choose one")
	}
	if a.noService {
		var service io.Closer
		a.client, service, err = a.ports.Embed(ctx, a.env)
		if err != nil {
			return nil, err
		}
		return func() { _ = errors.Join(a.client.Close(), service.Close()) }, nil
	}
	a.client, err = daemon.Connect(a.env, a.origin, a.note)
	if err != nil {
		return nil, usagef("--origin: %w", err)
	}
	return func() { _ = a.client.Close() }, nil
}

func (a *app) runFlag(f *pflag.FlagSet) {
	f.StringVar(&a.run, "run", "",
		"The `RUN`: an id, a unique prefix, SHA7#SEQ, a commit, a branch or latest. "+
			"By default this pipeline's newest.")
}

// resolve finds the run of --run, and refuses one whose evidence is gone.
func (a *app) resolve(ctx context.Context) (api.Row, error) {
	if a.run == "" && a.call.Flags.Changed("run") {
		return api.Row{}, usagef("--run is empty: name a run, or leave the flag out")
	}
	row, err := client.Resolve(ctx, a.client, a.dir, a.run)
	if err == nil && row.State == api.StateExpired {
		err = api.Refuse(api.Expired, "run %s has expired, and its results and logs are gone", row.RunID).
			Suggest("odu", "run")
	}
	return row, err
}

// forCheckout reports whether the command speaks for the checkout, and so for
// a whole chain of retries, and not for one named run.
func (a *app) forCheckout() bool { return a.run == "" }

// relevant leaves out the drift that does not bear on this command's answer. A named
// run is a verdict on its own commit wherever HEAD is, and a ref never was the checkout.
func (a *app) relevant(run api.Row, drift client.Drift) client.Drift {
	if a.forCheckout() {
		return drift
	}
	return client.Drift{Changed: drift.Changed && run.Ref == ""}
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

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		GroupID: groupSetup,
		Short:   "Print this build's version.",
		Example: examples("odu version -o json"),
		RunE: a.local(plainExits, func(context.Context) error {
			b := build.Info()
			if a.json() {
				return a.printJSON(struct {
					api.Build
					ProtocolVersion string `json:"protocolVersion"`
					StorageVersion  int    `json:"storageVersion"`
				}{b, api.ProtocolVersion, api.StorageVersion})
			}
			commit := ""
			if b.Commit != "" {
				commit = "commit " + b.Commit + ", "
			}
			return a.printf("odu %s (%sbuild %s, protocol %s, storage %d)\n",
				b.OduVersion, commit, b.BuildID, api.ProtocolVersion, api.StorageVersion)
		}),
	}
	a.formatFlag(cmd.Flags())
	return cmd
}

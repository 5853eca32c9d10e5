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

	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli/command"
)

// Ports are the parts of Odu that the command line may use but not import.
type Ports struct {
	// Embed runs the service's handlers in this process, for --no-service. Its
	// client sends env. Closing the closer leaves the runs going.
	Embed func(ctx context.Context, env environ.Env) (*surface.Client, io.Closer, error)
	// Serve is the service, in this process, until ctx ends. It calls listening once it has its port.
	Serve func(ctx context.Context, env environ.Env, listening func(origin string)) error
	// Hosts reads the hosts file that env names.
	Hosts func(env environ.Env) (source string, platforms []string, err error)
}

// Main runs a command line, without the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, ports Ports) int {
	if slices.Equal(args, []string{"--version"}) {
		args = []string{"version"}
	}
	return command.Main(ctx, Root(ports, environ.Current()), args)
}

// The headings of the help.
const (
	groupRuns     = "Runs"
	groupHistory  = "History"
	groupPipeline = "Pipeline and hosts"
	groupFaces    = "Other ways in"
	groupSetup    = "Set-up"
)

// Root is the command tree. It serves one command line.
func Root(ports Ports, env environ.Env) *command.Command {
	// The service does not run in this folder.
	if hosts := env.Get("ODU_HOSTS"); hosts != "" {
		if abs, err := filepath.Abs(hosts); err == nil {
			env = env.With("ODU_HOSTS=" + abs)
		}
	}
	a := &app{ports: ports, env: env}
	completion := command.Completion()
	completion.Group, completion.Examples = groupSetup, []string{"source <(odu completion bash)", "odu completion fish | source"}
	return &command.Command{
		Name:         "odu",
		Summary:      "Odu runs a justfile's recipes as CI, and says what broke and why.",
		Examples:     []string{"odu run              # test the last commit", "odu run --no-strict  # test your edits too"},
		UsageExit:    exitFailed,
		CompleteFlag: a.completeFlags(),
		Flags: func(f *pflag.FlagSet) {
			f.StringVarP(&a.directory, "directory", "C", "", "Act on the checkout at `DIR`.")
			f.StringVar(&a.origin, "origin", "", "Use the service at `URL`; never start one.")
			f.BoolVar(&a.noService, "no-service", false, "Do the service's work inside this command.")
		},
		Commands: []*command.Command{
			a.runCommand(), a.attachCommand(), a.statusCommand(), a.waitCommand(), a.logsCommand(),
			a.rerunCommand(), a.cancelCommand(), a.reportCommand(),
			a.runsCommand(), a.historyCommand(),
			a.graphCommand(), a.dumpCommand(), a.hostsCommand(), a.leaseCommand(), a.releaseCommand(), a.protectCommand(),
			a.webCommand(), a.surfaceCommand(), a.mcpCommand(), a.replCommand(), skillCommand(),
			a.doctorCommand(), completion, a.versionCommand(), a.ciCommand(),
		},
	}
}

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
	call     *command.Call
	out, err io.Writer // for prose: filtered, and coloured on a terminal
	dir      string
	client   *surface.Client
}

// local makes a command's Run from work that needs no service.
func (a *app) local(exits exitRule, work func(context.Context) error) func(context.Context, *command.Call) error {
	return func(ctx context.Context, call *command.Call) error {
		a.call, a.out, a.err = call, a.prose(call.Stdout, call.Terminal() != nil), a.prose(call.Stderr, isTerminal(call.Stderr))
		return a.fail(ctx, exits, work(ctx))
	}
}

// connected makes a command's Run from work that uses a.client and a.dir.
func (a *app) connected(exits exitRule, work func(context.Context) error) func(context.Context, *command.Call) error {
	return a.local(exits, func(ctx context.Context) error {
		hangUp, err := a.connect(ctx)
		if err != nil {
			return err
		}
		defer hangUp()
		return work(ctx)
	})
}

func (a *app) connect(ctx context.Context) (hangUp func(), err error) {
	if a.dir, err = filepath.Abs(a.directory); err != nil {
		return nil, fmt.Errorf("finding the current folder: %w", err)
	}
	if info, err := os.Stat(a.dir); err != nil || !info.IsDir() {
		return nil, usagef("-C %s is not a folder", a.directory)
	}
	if a.noService && a.origin != "" {
		return nil, usagef("--origin names a service and --no-service uses none: choose one")
	}
	if a.noService {
		var service io.Closer
		if a.client, service, err = a.ports.Embed(ctx, a.env); err != nil {
			return nil, err
		}
		return func() { _ = errors.Join(a.client.Close(), service.Close()) }, nil
	}
	if a.client, err = daemon.Connect(a.env, a.origin, a.note); err != nil {
		return nil, usagef("--origin: %w", err)
	}
	return func() { _ = a.client.Close() }, nil
}

func (a *app) runFlag(f *pflag.FlagSet) {
	f.StringVar(&a.run, "run", "", "The `RUN`: an id, a unique prefix, SHA7#SEQ or latest. By default this checkout's newest.")
}

// resolve finds the run of --run, and refuses one whose evidence is gone.
func (a *app) resolve(ctx context.Context) (api.Row, error) {
	if a.run == "" && a.call.Flags.Changed("run") {
		return api.Row{}, usagef("--run is empty: name a run, or leave the flag out")
	}
	row, err := client.Resolve(ctx, a.client, a.dir, a.run)
	if err == nil && row.State == api.StateExpired {
		err = api.Refuse(api.Expired, "run %s has expired, and its results and logs are gone", row.RunID).Suggest("odu", "run")
	}
	return row, err
}

// forCheckout reports whether the command speaks for the checkout, and so for
// a whole chain of retries, and not for one named run.
func (a *app) forCheckout() bool { return a.run == "" }

// ciCommand answers those who know later versions of the TypeScript Odu. It runs
// nothing, since some flags mean something else there.
func (a *app) ciCommand() *command.Command {
	return &command.Command{
		Name: "ci", Hidden: true, RawArgs: true,
		Run: a.local(plainExits, func(context.Context) error {
			args := a.call.Args
			if len(args) == 0 {
				args = []string{"run"}
			}
			return api.Refuse(api.BadInput, "there is no odu ci: its commands stand directly under odu").Suggest(append([]string{"odu"}, args...)...)
		}),
	}
}

func (a *app) versionCommand() *command.Command {
	return &command.Command{
		Name: "version", Group: groupSetup, Summary: "Print this build's version.",
		Examples: []string{"odu version -o json"},
		Flags:    a.formatFlag,
		Run: a.local(plainExits, func(context.Context) error {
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
			return a.printf("odu %s (%sbuild %s, protocol %s, storage %d)\n", b.OduVersion, commit, b.BuildID, api.ProtocolVersion, api.StorageVersion)
		}),
	}
}

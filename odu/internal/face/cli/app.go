package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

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

package surfacecli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Main is [Run] for a whole process. SIGINT and SIGTERM cancel the command's
// context, and a second signal ends the process.
func Main(ctx context.Context, root *cobra.Command, args []string) int {
	// Catching SIGPIPE turns it into a write error. Ignoring it would be
	// inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Run(ctx, root, args)
}

// Run executes one command line, without the program's name, prints its error
// and returns its [ExitCode]. Every command of the tree reports mistakes as the
// generated ones do: a wrong word, flag or count of arguments is bad usage, and a
// near miss gets a suggestion. A tree serves one command line.
//
// A program that prefers cobra's own Execute can use that, with [ExitCode].
func Run(ctx context.Context, root *cobra.Command, args []string) int {
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	root.SetOut(output{root.OutOrStdout()})
	root.SetFlagErrorFunc(flagError)
	checkUsage(root)

	cmd, err := root.ExecuteContextC(ctx)
	code := ExitCode(cmd, err)
	exit, chosen := errors.AsType[*exitError](err)
	switch {
	case err == nil, errors.Is(err, ErrOutputClosed):
	case chosen && exit.printed:
	case !chosen && code == exitInterrupted:
	case !chosen && isUsage(err):
		root.PrintErrf("%s: %v\nRun '%s --help' for usage.\n", root.Name(), err, cmd.CommandPath())
	default:
		root.PrintErrf("%s: %v\n", root.Name(), err)
	}
	return code
}

// output tells a closed standard output from a broken pipe elsewhere, such as
// on a socket, which is a real failure.
type output struct{ w io.Writer }

func (o output) Write(p []byte) (int, error) {
	n, err := o.w.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = ErrOutputClosed
	}
	return n, err
}

// Terminal returns the command's standard output if that is a terminal, else nil.
func Terminal(cmd *cobra.Command) *os.File {
	w := cmd.OutOrStdout()
	if wrapped, ok := w.(output); ok {
		w = wrapped.w
	}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return file
}

func printLine(cmd *cobra.Command, line []byte) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", line)
	return err
}

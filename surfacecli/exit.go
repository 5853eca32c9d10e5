package surfacecli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitNoAnswer    = 3
	exitInterrupted = 130
)

// ErrOutputClosed says that nobody reads standard output any more. A command
// that returns it ends quietly with exit 0, so one whose exit is a verdict
// should return an [Exit] error instead.
var ErrOutputClosed = errors.New("standard output is closed")

type exitError struct {
	code int
	err  error
	// printed says that the command has already reported err.
	printed bool
}

func (e *exitError) Unwrap() error { return e.err }

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit %d", e.code)
	}
	return e.err.Error()
}

// Exit returns an error that ends the program with code. Unless err is nil,
// [Run] prints it to standard error after the program's name.
func Exit(code int, err error) error {
	return &exitError{code: code, err: err, printed: err == nil}
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error for a command line that is wrong. [Run] prints it with
// a pointer to the command's help.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool { return errors.As(err, new(usageError)) }

func hasExit(err error) bool { return isUsage(err) || errors.As(err, new(*exitError)) }

const usageExitKey = "surfacecli.usageExit"

// UsageExit returns the Annotations of a command whose bad usage, and that of
// its subcommands, exits with code instead of 2.
func UsageExit(code int) map[string]string {
	return map[string]string{usageExitKey: strconv.Itoa(code)}
}

func usageExitOf(cmd *cobra.Command) int {
	for ; cmd != nil; cmd = cmd.Parent() {
		code, err := strconv.Atoi(cmd.Annotations[usageExitKey])
		if err == nil {
			return code
		}
	}
	return exitUsage
}

// ExitCode is the exit code for what cobra's ExecuteC returned: 0 for nil or
// [ErrOutputClosed], the code of an [Exit] error, 2 for [Usagef], 130 for any
// other error after the command's context has ended, and else 1.
func ExitCode(cmd *cobra.Command, err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	switch {
	case err == nil, errors.Is(err, ErrOutputClosed):
		return 0
	case isUsage(err):
		return usageExitOf(cmd)
	case cmd.Context() != nil && cmd.Context().Err() != nil:
		return exitInterrupted
	}
	return exitFailed
}

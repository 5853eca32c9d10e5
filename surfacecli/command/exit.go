package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
)

// ErrOutputClosed says that nobody reads standard output any more. A command
// that returns it ends quietly with exit 0, so one whose exit is a verdict
// should return an [Exit] error instead.
var ErrOutputClosed = errors.New("standard output is closed")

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

type exitError struct {
	code int
	err  error
}

func (e *exitError) Unwrap() error { return e.err }

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit %d", e.code)
	}
	return e.err.Error()
}

// Exit returns an error that ends the program with code. Unless err is nil, it
// is printed to standard error after the program's name.
func Exit(code int, err error) error { return &exitError{code, err} }

type usageError struct{ error }

// Usagef returns an error for a command line that is wrong. It is printed with
// a pointer to the command's help.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// HasExit reports whether err has its exit code, from [Exit] or [Usagef].
func HasExit(err error) bool {
	return errors.As(err, new(*exitError)) || errors.As(err, new(usageError))
}

func (c *Call) usageExit() int {
	for _, cmd := range slices.Backward(c.path) {
		if cmd.UsageExit != 0 {
			return cmd.UsageExit
		}
	}
	return 2
}

func (c *Call) report(ctx context.Context, err error) int {
	program := c.path[0].Name
	if exit, ok := errors.AsType[*exitError](err); ok {
		if exit.err != nil && !errors.Is(exit.err, ErrOutputClosed) {
			fmt.Fprintf(c.Stderr, "%s: %v\n", program, err)
		}
		return exit.code
	}
	switch {
	case err == nil, errors.Is(err, ErrOutputClosed):
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(c.Stderr, "%s: %v\nRun '%s --help' for usage.\n", program, err, c.Path())
		return c.usageExit()
	case ctx.Err() != nil:
		return 130
	}
	fmt.Fprintf(c.Stderr, "%s: %v\n", program, err)
	return 1
}

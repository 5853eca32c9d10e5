package git

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Error is a failure of git, or a failure to start it. It quotes git's own words.
type Error struct {
	command string
	said    string
	cause   error
}

func (e *Error) Error() string {
	exit, started := errors.AsType[*exec.ExitError](e.cause)
	switch {
	case !started:
		return fmt.Sprintf("could not run git %s: %v", e.command, e.cause)
	case exit.Exited() && e.said != "":
		return fmt.Sprintf("git %s: %.2000s", e.command, e.said)
	default:
		return fmt.Sprintf("git %s: %v", e.command, e.cause)
	}
}

func (e *Error) Unwrap() error { return e.cause }

// Killed reports whether a signal ended git, which says nothing of the repository.
func Killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

// SaidNo reports whether git exited with 1, which is how its queries answer "no" or "none".
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Said reports whether git failed with a message that holds words.
func Said(err error, words string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.said, words)
}

// Package workspace turns a user's checkout into folders that recipes can run
// in, without changing the checkout or its .git.
//
// [Inspect] reads a checkout. [Store.Capture] copies a commit, or a snapshot of
// the working tree, into the repository's mirror. [Workspace.Prepare] makes a
// reused workspace hold exactly that content. [Store.Receive] and
// [Store.Ship] carry content to another machine's mirror.
package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// git runs git in one folder, with no hooks, prompts or housekeeping.
type git struct {
	env    environ.Env
	dir    string
	config []string // name=value
}

// usersGit reads the user's repository, with the user's own configuration.
func usersGit(env environ.Env, dir string) git {
	return git{
		env: env.WithoutGit().
			Without("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS").
			With("GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1"),
		dir: dir,
	}
}

// ownGit works on one of Odu's repositories. It reads no personal or system
// configuration, so the same content gives the same files on every machine.
func ownGit(env environ.Env, dir, gitDir string) git {
	env = env.Filter(func(name string) bool { return !strings.HasPrefix(name, "GIT_") || name == "GIT_EXEC_PATH" })
	return git{
		env:    append(env, "GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"),
		dir:    dir,
		config: []string{"core.attributesFile=/dev/null"},
	}
}

func (g git) withEnv(entries ...string) git {
	g.env = g.env.With(entries...)
	return g
}

func (g git) withConfig(settings ...string) git {
	g.config = slices.Concat(g.config, settings)
	return g
}

// stream runs git with the given input and output. Its error quotes git's own words.
func (g git) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var argv []string
	for _, setting := range append([]string{"core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"}, g.config...) {
		argv = append(argv, "-c", setting)
	}
	var stderr bytes.Buffer
	cmd := g.env.Command(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, stdin, stdout, &stderr
	// A killed git can leave a filter behind that holds its pipes.
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &gitError{args[0], strings.TrimSpace(strings.ToValidUTF8(stderr.String(), "?")), err}
}

func (g git) run(ctx context.Context, stdin string, args ...string) (string, error) {
	var in io.Reader
	if stdin != "" {
		in = strings.NewReader(stdin)
	}
	var out strings.Builder
	err := g.stream(ctx, in, &out, args...)
	return out.String(), err
}

// line is run for a command that reads nothing and prints one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

type gitError struct {
	command, said string
	cause         error
}

func (e *gitError) Error() string {
	if _, exited := e.cause.(*exec.ExitError); exited && e.said != "" { //nolint:errorlint // set by stream, never wrapped
		return fmt.Sprintf("git %s: %.2000s", e.command, e.said)
	}
	return fmt.Sprintf("git %s: %v", e.command, e.cause)
}

func (e *gitError) Unwrap() error { return e.cause }

// killed reports whether a signal ended git, which says nothing of the repository.
func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

// records splits output that git ended with -z.
func records(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(record string) bool { return record == "" })
}

// terminated joins items, each followed by end.
func terminated(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}

// digest names a list of values.
func digest(values ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(values, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

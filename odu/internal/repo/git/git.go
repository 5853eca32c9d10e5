// Package git runs the real git, with no hooks, prompts or housekeeping, and
// reads what it prints.
package git

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Git runs git in one folder. Its methods never change it, so any number of
// goroutines may use it.
type Git struct {
	env     environ.Env
	dir     string
	options []string // they go before the command
	umask   string   // "" for this process's
}

func newGit(env environ.Env, dir string) Git {
	// Some failures can be told apart only by git's words, so it speaks English.
	g := Git{env: env.With("LANGUAGE=en", "GIT_NO_REPLACE_OBJECTS=1"), dir: dir}
	return g.WithConfig("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
}

// ForUser reads the user's repository, with the user's own configuration.
// Before a command that writes an index, add [Git.WithoutHooks].
func ForUser(env environ.Env, dir string) Git {
	env = env.WithoutGit().
		Without("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS").
		With("GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return newGit(env, dir)
}

// ForOdu works on one of Odu's repositories. It reads no personal or system
// configuration, so the same content gives the same files on every machine.
func ForOdu(env environ.Env, dir, gitDir string) Git {
	env = env.Filter(func(name string) bool { return !strings.HasPrefix(name, "GIT_") || name == "GIT_EXEC_PATH" })
	env = append(env, "GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	return newGit(env, dir).WithConfig("core.attributesFile=/dev/null")
}

// Dir is the folder that git runs in.
func (g Git) Dir() string { return g.dir }

// Env is git's environment.
func (g Git) Env() environ.Env { return g.env }

// In runs git in another folder.
func (g Git) In(dir string) Git {
	g.dir = dir
	return g
}

// WithEnv sets variables, each given as NAME=value.
func (g Git) WithEnv(entries ...string) Git {
	g.env = g.env.With(entries...)
	return g
}

// WithConfig overrides settings, each given as name=value.
func (g Git) WithConfig(settings ...string) Git {
	g.options = slices.Clone(g.options)
	for _, setting := range settings {
		g.options = append(g.options, "-c", setting)
	}
	return g
}

// WithUmask gives git a umask, in octal.
func (g Git) WithUmask(umask string) Git {
	g.umask = umask
	return g
}

// WithoutHooks turns off the hooks that config defines. From version 2.54 on,
// git runs those whatever core.hooksPath says.
func (g Git) WithoutHooks(config Config) Git {
	for _, setting := range config {
		section, name, key := setting.Parts()
		if section != "hook" || key != "event" {
			continue
		}
		// Unlike -c, this option allows a "=" in the hook's name.
		g.options = append(slices.Clip(g.options), "--config-env=hook."+name+".enabled=ODU_HOOK_ENABLED")
		g.env = g.env.With("ODU_HOOK_ENABLED=false")
	}
	return g
}

// Stream runs git with the given input and output. Unless ctx has ended, a failure is an [*Error].
func (g Git) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	argv := slices.Concat([]string{"git"}, g.options, args)
	if g.umask != "" {
		argv = slices.Insert(argv, 0, "/bin/sh", "-c", `umask "$0" && exec "$@"`, g.umask)
	}
	cmd := g.env.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = g.dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	// A killed git can leave a filter behind that holds its pipes.
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	said := strings.TrimSpace(strings.ToValidUTF8(stderr.String(), "?"))
	return &Error{command: args[0], said: said, cause: err}
}

// Run gives git an input, and returns its output.
func (g Git) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	var in io.Reader
	if stdin != "" {
		in = strings.NewReader(stdin)
	}
	var out strings.Builder
	err := g.Stream(ctx, in, &out, args...)
	return out.String(), err
}

// Line is Run for a command that reads nothing and prints one line.
func (g Git) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Run(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

package justfile

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Just is how to call just in one folder.
type Just struct {
	// Dir is where just starts to look for the justfile. It looks no higher than the repository's top.
	Dir string
	Env environ.Env
	// Wrap goes before every call of just.
	Wrap []string
}

// ignoredSettings are those of the caller's that would lead just away from the content under test, make it pass
// without running a recipe, or hide the output. A Runner applies the last one itself, once.
var ignoredSettings = []string{
	"JUST_JUSTFILE", "JUST_WORKING_DIRECTORY", "JUST_DRY_RUN", "JUST_NO_DEPS", "JUST_ALLOW_MISSING", "JUST_QUIET",
	"JUST_ONE", "JUST_DOTENV_COMMAND",
}

// argv is the command line that calls just with args.
func (j Just) argv(args ...string) []string {
	var unset []string
	for _, name := range ignoredSettings {
		if _, set := j.Env.Lookup(name); set {
			unset = append(unset, "-u", name)
		}
	}
	if len(unset) > 0 {
		unset = slices.Insert(unset, 0, "/usr/bin/env")
	}
	return slices.Concat(unset, j.Wrap, []string{"just"}, args)
}

// Program is where each call of just starts: in just itself, or in what goes before it.
func (j Just) Program() (string, error) { return j.Env.LookPath(j.argv()[0]) }

// output runs just to its end. If it fails, the error holds its last words.
func (j Just) output(ctx context.Context, args ...string) (string, error) {
	argv := j.argv(append([]string{"--color", "never"}, args...)...)
	cmd := j.Env.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = j.Dir
	// just passes a signal to its own child only.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	stderr, err := newStderr()
	if err != nil {
		return "", err
	}
	cmd.Stderr = stderr.pipe
	out, err := cmd.Output()
	_ = stderr.pipe.Close() // only our copy, to which we write nothing
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		if words := stderr.lastWords(); words != "" {
			return "", errors.New(words)
		}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return string(out), nil // something that it left in the background holds the pipe
	}
	return string(out), err
}

// refusal explains why a call of just failed. what says what the call was for.
func (j Just) refusal(ctx context.Context, what string, err error) error {
	const install = "just 1.48 or later: https://just.systems"
	words := strings.ToLower(err.Error())
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", what, context.Cause(ctx))
	case errors.Is(err, exec.ErrNotFound) && len(j.Wrap) > 0:
		return api.Refuse(api.PipelineRefused, "cannot start this host's wrap command: %v", err)
	case errors.Is(err, exec.ErrNotFound):
		return api.Refuse(api.PipelineRefused, "just is not installed: %v. Install %s", err, install)
	case strings.HasSuffix(words, "error: no justfile found"):
		return api.Refuse(api.PipelineRefused, "no justfile in this folder or above it in the repository: "+
			"add one with a recipe named ci, and make sure that git does not ignore it").Because(api.NoJustfile, "")
	case strings.Contains(words, "argument '--ceiling'"):
		return api.Refuse(api.PipelineRefused, "this just is too old: install %s", install)
	}
	refusal := api.Refuse(api.PipelineRefused, "%s:\n%v", what, err)
	if what == unreadable { // any other failure may quote a secret, and only the message is masked
		return refusal.Because(api.BadJustfile, err.Error())
	}
	return refusal
}

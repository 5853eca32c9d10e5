// Package justfile calls the real just: to read a justfile's graph, and to run
// its recipes one node at a time as plain just would have run them together.
package justfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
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

// Loaded is a justfile and its pipeline. It is not safe for concurrent use; its Graph is.
type Loaded struct {
	Graph *pipeline.Graph
	// Path is the justfile.
	Path string

	just    Just
	top     *pipeline.Module
	recipes []*pipeline.Recipe
	sources *sources
}

// Load reads the pipeline under root, or under the justfile's own root if that
// is "". It calls just once and evaluates nothing. Its errors are
// pipeline_refused refusals, unless ctx ends.
func (j Just) Load(ctx context.Context, root string) (*Loaded, error) {
	dir, err := filepath.EvalSymlinks(j.Dir)
	if err != nil {
		return nil, api.Refuse(api.PipelineRefused, "cannot look for a justfile: %v", err)
	}
	out, err := j.output(ctx, "--ceiling", ceiling(dir), "--dump", "--dump-format", "json")
	if err != nil {
		return nil, j.refusal(ctx, "just cannot read the justfile", err)
	}
	// A wrapper may print lines of its own. The dump is one line.
	_, dump, _ := bytes.Cut(append([]byte("\n"), out...), []byte("\n{\"a"))
	dump, _, _ = bytes.Cut(append([]byte(`{"a`), dump...), []byte("\n"))
	l := &Loaded{just: j, top: &pipeline.Module{}, sources: &sources{env: j.Env}}
	if err := json.Unmarshal(dump, l.top); err != nil {
		return nil, api.Refuse(api.PipelineRefused, "cannot read the output of `just --dump`: %v. Odu needs just 1.48 or later", err)
	}
	if l.Graph, l.recipes, err = pipeline.Build(l.top, root, l.sources); err != nil {
		return nil, err
	}
	l.Path = l.top.Source
	return l, nil
}

// DotenvFiles are the files that just would load now. It is safe for concurrent use.
func (l *Loaded) DotenvFiles() (files []string) {
	for _, m := range l.top.All() {
		for _, file := range dotenvFiles(m) {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// ceiling is the top of the repository that holds dir, or dir if there is none.
func ceiling(dir string) string {
	if found := findUp(dir, ".git", func(os.FileInfo) bool { return true }); found != "" {
		return filepath.Dir(found)
	}
	return dir
}

// findUp is the nearest accepted file with this name in dir or above, or "".
func findUp(dir, name string, accept func(os.FileInfo) bool) string {
	for {
		path := resolve(dir, name)
		if info, err := os.Stat(path); err == nil && accept(info) {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// dotenvFiles follows just: dotenv-path if it exists, else the nearest file with the name.
func dotenvFiles(m *pipeline.Module) []string {
	s, dir := m.Settings, filepath.Dir(m.Source)
	paths, names := pipeline.Strings(s.DotenvPath), pipeline.Strings(s.DotenvFilename)
	if !s.DotenvLoad && !s.DotenvOverride && !s.DotenvRequired && len(paths)+len(names) == 0 {
		return nil
	}
	regular := func(info os.FileInfo) bool { return info.Mode().IsRegular() }
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(resolve(dir, path)); err == nil && regular(info) {
			files = append(files, resolve(dir, path))
		}
	}
	if len(files) > 0 {
		return files
	}
	if len(names) == 0 {
		names = []string{".env"}
	}
	for _, name := range names {
		if file := findUp(dir, name, regular); file != "" {
			files = append(files, file)
		}
	}
	return files
}

// argv calls just without those of the caller's settings that would lead it away
// from the content under test, make it pass without running a recipe, or hide the output.
func (j Just) argv(args ...string) []string {
	var unset []string
	for _, name := range []string{"JUST_JUSTFILE", "JUST_WORKING_DIRECTORY", "JUST_DRY_RUN", "JUST_NO_DEPS", "JUST_ALLOW_MISSING", "JUST_QUIET", "JUST_ONE"} {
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
func (j Just) output(ctx context.Context, args ...string) ([]byte, error) {
	argv := j.argv(append([]string{"--color", "never"}, args...)...)
	cmd := j.Env.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = j.Dir
	// just passes a signal to its own child only.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		words := exit.Stderr[max(0, len(exit.Stderr)-2048):]
		return nil, errors.New(strings.ToValidUTF8(strings.TrimSpace(string(words)), ""))
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return out, nil // something that it left in the background holds the pipe
	}
	return out, err
}

func (j Just) refusal(ctx context.Context, what string, err error) error {
	words := strings.ToLower(err.Error())
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", what, context.Cause(ctx))
	case errors.Is(err, exec.ErrNotFound) && len(j.Wrap) > 0:
		return api.Refuse(api.PipelineRefused, "cannot start this host's wrap command: %v", err)
	case errors.Is(err, exec.ErrNotFound):
		return api.Refuse(api.PipelineRefused, "just is not installed: %v. Install just 1.48 or later: https://just.systems", err)
	case strings.HasSuffix(words, "error: no justfile found"):
		return api.Refuse(api.PipelineRefused,
			"no justfile in this folder or above it in the repository: add one with a recipe named ci, and make sure that git does not ignore it")
	case strings.Contains(words, "argument '--ceiling'"):
		return api.Refuse(api.PipelineRefused, "this just is too old: install just 1.48 or later: https://just.systems")
	}
	return api.Refuse(api.PipelineRefused, "%s:\n%v", what, err)
}

package justfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Runner makes the command for each task of one lane. Command may be called concurrently.
type Runner struct {
	just       Just
	scratchDir string
	env        []string
	envBytes   int
	pinned     shadow // what each shadow is made from
	// Fetched is NAME=VALUE for what just computed or got from a dotenv command, which may be secret.
	Fetched []string

	mu      sync.Mutex
	written *shadow
	scratch string // "" until there is a shadow
}

// Runner evaluates, once, every variable that could differ between two calls of
// just, such as a backtick or uuid(), so that all tasks see the same value.
// With none, and no dotenv command, it starts no process. What it writes is in a
// folder under scratchDir, which must be outside the workspace, until Close.
func (l *Loaded) Runner(ctx context.Context, scratchDir string) (_ *Runner, err error) {
	r := &Runner{just: l.just, scratchDir: scratchDir, pinned: shadow{Loaded: l}}
	if err := l.sources.readAll(l.top); err != nil { // before any recipe can change them
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	for _, m := range l.top.All() {
		if err := r.fetchDotenv(ctx, m); err != nil {
			return nil, err
		}
	}
	changing := l.changingVariables()
	if len(changing) == 0 {
		return r, nil
	}
	if err := r.makeScratch(); err != nil {
		return nil, err
	}
	values, err := r.evaluate(ctx, l, changing)
	if err != nil {
		return nil, err
	}
	s := r.pinned
	s.expressions, s.extra = map[*pipeline.Module]map[string]string{}, map[*pipeline.Module]string{}
	for m, names := range changing {
		s.expressions[m] = map[string]string{}
		for _, name := range names {
			text, ok := values[m.Path+name]
			if !ok {
				return nil, fmt.Errorf("just gave no value for the variable %s%s", m.Path, name)
			}
			r.Fetched = append(r.Fetched, name+"="+text)
			if s.expressions[m][name], err = r.carry(text, m.Settings.Lists); err != nil {
				return nil, err
			}
		}
	}
	// The carriers are for just alone: a variable that is not exported stays so.
	var unexports strings.Builder
	for _, entry := range r.env {
		name, _, _ := strings.Cut(entry, "=")
		unexports.WriteString("unexport " + name + "\n")
	}
	for _, m := range l.top.All() {
		s.extra[m] = unexports.String()
	}
	r.pinned = s
	_, err = r.justfile() // so that what cannot be pinned fails the set-up, and no recipe
	return r, err
}

func (r *Runner) makeScratch() (err error) {
	if r.scratch == "" {
		if err = os.MkdirAll(r.scratchDir, 0o700); err == nil {
			r.scratch, err = os.MkdirTemp(r.scratchDir, "just-")
		}
	}
	return err
}

// justfile gives the file to run recipes from.
// Plain just reads its files once, so when a recipe has changed one, later tasks
// get a shadow of them as they were.
func (r *Runner) justfile() (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.written; s != nil {
		return s.path(s.top, s.Path), s.linkDotenv() // a recipe may have written one
	}
	s := r.pinned
	if s.expressions == nil && !s.sources.changed() {
		return s.Path, nil
	}
	if err := r.makeScratch(); err != nil {
		return "", err
	}
	s.dir = filepath.Join(r.scratch, "run")
	if err := s.write(); err != nil {
		return "", err
	}
	r.written = &s
	return s.path(s.top, s.Path), nil
}

// location has just run a justfile in the original's place.
func (l *Loaded) location(justfile string) []string {
	return []string{"--justfile", justfile, "--working-directory", filepath.Dir(l.Path)}
}

// Command is what runs t now, in Just.Dir, with extraEnv added to the
// environment. extraEnv may hold secrets; argv never does.
func (r *Runner) Command(t pipeline.Task) (argv, extraEnv []string, err error) {
	flags := []string{"--no-deps", "--"}
	if t.Whole {
		flags = []string{"--"}
	}
	justfile, err := r.justfile()
	if err != nil {
		return nil, nil, err
	}
	return r.just.argv(slices.Concat(r.pinned.location(justfile), flags, []string{t.Recipe}, t.Args)...), slices.Clone(r.env), nil
}

// Close removes what the Runner wrote. Its commands must have ended.
func (r *Runner) Close() error {
	if r.scratch == "" {
		return nil
	}
	return os.RemoveAll(r.scratch)
}

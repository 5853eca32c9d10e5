package justfile

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// Runner makes the command for each task of one lane. Its own methods may be called concurrently.
type Runner struct {
	*Loaded
	// Fetched is NAME=VALUE for what just computed or got from a dotenv command, which may be secret.
	Fetched []string

	scratchDir   string
	vars         *variables
	dotenv       map[*pipeline.Module]dotenv
	carried      []string
	carriedBytes int
	report       report

	mu         sync.Mutex
	scratch    string // "" until something is written
	files      int    // how many names have been given out there
	reportPath string
	copies     map[copyKey][]string // just's arguments for each
}

// Runner does, once, what plain just does before its first recipe: it reads the sources and the dotenv files, runs
// the dotenv commands, and evaluates the variables. It starts no process if each node is sure to get the same result
// by itself. What it writes is in a folder under scratchDir, which must be outside the workspace, until Close.
func (l *Loaded) Runner(ctx context.Context, scratchDir string) (*Runner, error) {
	r := &Runner{
		Loaded:     l,
		scratchDir: scratchDir,
		dotenv:     map[*pipeline.Module]dotenv{},
		copies:     map[copyKey][]string{},
	}
	err := r.prepare(ctx)
	if err == nil {
		return r, nil
	}
	if refusal, ok := errors.AsType[*api.Refusal](err); ok { // it may quote a command's output
		secrets := slices.Concat(mask.Secrets(l.just.Env, l.DotenvFiles()), mask.Secrets(r.Fetched, nil))
		refusal.Message = mask.String(refusal.Message, secrets)
	}
	return nil, errors.Join(err, r.Close())
}

func (r *Runner) prepare(ctx context.Context) error {
	if err := r.sources.readAll(r.top); err != nil {
		return err
	}
	if err := r.checkSecretsCanBeReported(); err != nil {
		return err
	}
	if err := r.readDotenv(ctx); err != nil {
		return err
	}
	r.vars = r.variables()
	if err := cmp.Or(r.vars.checkLazyExports(), r.vars.checkLazyNamesakes()); err != nil {
		return err
	}
	if r.mustEvaluate() || r.dotenvMayFail() {
		if err := r.evaluate(ctx); err != nil {
			return err
		}
		r.findPerShard(ctx)
		r.learnLazySecrets(ctx)
	}
	if !r.vars.anyChanging() && len(r.vars.lazilyExported()) == 0 && len(r.dotenv) == 0 && !r.sources.hasOptional() {
		return nil // the original serves, until a recipe changes it
	}
	_, err := r.sharedCopy()
	return err
}

// Reported is NAME=VALUE for each secret-looking value that a node has computed for itself so far. A value is here
// before the recipe that gets it can print it, so ask before each write to a log. The list only grows.
func (r *Runner) Reported() ([]string, error) { return r.report.all() }

// scratchPath is a path in the Runner's private folder, which it makes when first asked.
func (r *Runner) scratchPath(name string) (string, error) {
	if r.scratch == "" {
		if err := os.MkdirAll(r.scratchDir, 0o700); err != nil {
			return "", err
		}
		dir, err := os.MkdirTemp(r.scratchDir, "just-")
		if err != nil {
			return "", err
		}
		r.scratch = dir
	}
	return filepath.Join(r.scratch, name), nil
}

func (r *Runner) newScratchPath() (string, error) {
	r.files++
	return r.scratchPath(strconv.Itoa(r.files) + ".odu")
}

// store writes a new private file, and gives its path.
func (r *Runner) store(text string) (string, error) {
	path, err := r.newScratchPath()
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// Close removes what the Runner wrote. Its commands must have ended.
func (r *Runner) Close() error {
	if r.scratch == "" {
		return nil
	}
	return errors.Join(r.report.close(), os.RemoveAll(r.scratch))
}

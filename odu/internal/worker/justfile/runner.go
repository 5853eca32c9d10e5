package justfile

import (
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
	expressions  map[string]string // what the nodes' copies have in place of the variables' own
	carried      []string
	carriedBytes int
	report       report

	mu         sync.Mutex
	scratch    string // "" until something is written
	files      int    // how many names have been given out there
	reportPath string
	copies     map[copyKey][]string // just's arguments for each
}

// copyKey names the tasks that one copy serves. The zero key is for all that need nothing of their own.
type copyKey struct {
	recipe string
	whole  bool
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
	if r.mustEvaluate() || r.lacksRequiredDotenv() {
		if err := r.evaluate(ctx); err != nil {
			return err
		}
		r.findPerShard(ctx)
	}
	if slices.ContainsFunc(r.vars.all, func(v *variable) bool { return v.changing }) {
		r.expressions = r.vars.expressions(r.vars.filter(func(v *variable) bool { return v.needed }))
	}
	if len(r.expressions) == 0 && len(r.dotenv) == 0 && !r.sources.hasOptional() {
		return nil // the original serves, until a recipe changes it
	}
	_, err := r.writeCopy(copyKey{}, nil)
	return err
}

// Command is what runs t now, in Just.Dir, with extraEnv added to the environment.
// extraEnv may hold secrets; argv never does.
func (r *Runner) Command(t pipeline.Task) (argv, extraEnv []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	args, err := r.arguments(t)
	if err != nil {
		return nil, nil, err
	}
	extraEnv = slices.Clone(r.carried)
	if r.reportPath != "" && r.reports(r.recipesOf(t)) {
		extraEnv = append(extraEnv, reportVariable+"="+r.reportPath)
	}
	return r.just.argv(slices.Concat(args, []string{t.Recipe}, t.Args)...), extraEnv, nil
}

// arguments are just's for a task, up to the recipe's name.
func (r *Runner) arguments(t pipeline.Task) ([]string, error) {
	recipes := r.recipesOf(t)
	flags := []string{"--no-deps", "--"}
	if t.Whole {
		flags = []string{"--"}
	}
	_, copied := r.copies[copyKey{}]
	mustCopy := copied || r.sources.changed() // plain just would not see what a recipe has rewritten
	switch {
	case r.reports(recipes), mustCopy && slices.ContainsFunc(recipes, needsNoCD):
		return r.writeCopy(copyKey{t.Recipe, t.Whole}, recipes)
	case mustCopy:
		location, err := r.writeCopy(copyKey{}, nil)
		return slices.Concat(location, flags), err
	}
	return slices.Concat(r.locationOf(r.Path), flags), nil
}

// reports says whether the node that runs the recipes gets secrets that the set-up could not know.
func (r *Runner) reports(recipes []*pipeline.Recipe) bool {
	return slices.ContainsFunc(recipes, r.sources.getsSecrets) || len(r.vars.secretsPerNode(recipes)) > 0
}

// writeCopy makes the copy for key unless it exists. It gives just's arguments: only the location for the shared
// copy, and all up to the recipe's name for a task's own, which runs the recipes.
func (r *Runner) writeCopy(key copyKey, recipes []*pipeline.Recipe) ([]string, error) {
	if args, written := r.copies[key]; written {
		return args, nil
	}
	dir, err := r.newScratchPath()
	if err != nil {
		return nil, err
	}
	c := r.newCopy(dir, r.expressions)
	args := c.location()
	if key != (copyKey{}) {
		if err := r.startReport(); err != nil {
			return nil, err
		}
		for _, m := range r.top.All() {
			c.extra[m] += "unexport " + reportVariable + "\n"
		}
		c.keepNoCD(recipes)
		c.reportRecipes(recipes, !key.whole)
		args = slices.Concat(args, []string{"--"}, c.reportVariables(r.vars.secretsPerNode(recipes)))
	}
	if err := c.write(); err != nil {
		return nil, err
	}
	r.copies[key] = args
	return args, nil
}

func (r *Runner) startReport() error {
	if r.reportPath != "" {
		return nil
	}
	path, err := r.store("")
	if err != nil {
		return err
	}
	r.reportPath = path
	return r.report.start(path)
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

package justfile

import (
	"slices"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// copyKey names the tasks that one copy serves. The zero key is for all that need nothing of their own.
type copyKey struct {
	recipe string
	whole  bool
}

// Command is what runs t now, in Just.Dir, with extraEnv added to the environment.
// extraEnv may hold secrets; argv never does.
func (r *Runner) Command(t pipeline.Task) (argv, extraEnv []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	recipes := r.recipesOf(t)
	flags := []string{"--no-deps", "--"}
	if t.Whole {
		flags = []string{"--"}
	}
	_, copied := r.copies[copyKey{}]
	mustCopy := copied || r.sources.changed() // plain just would not see what a recipe has rewritten

	extraEnv = slices.Clone(r.carried)
	var args []string
	switch {
	case r.needsOwnCopy(recipes), mustCopy && slices.ContainsFunc(recipes, needsNoCD):
		args, err = r.ownCopy(t, recipes)
		extraEnv = append(extraEnv, reportVariable+"="+r.reportPath)
	case mustCopy:
		args, err = r.sharedCopy()
		args = slices.Concat(args, flags)
	default:
		args = slices.Concat(r.locationOf(r.Path), flags)
	}
	if err != nil {
		return nil, nil, err
	}
	return r.just.argv(slices.Concat(args, []string{t.Recipe}, t.Args)...), extraEnv, nil
}

// needsOwnCopy reports whether the node that runs the recipes evaluates what other nodes must not, or gets secrets
// that the set-up could not know.
func (r *Runner) needsOwnCopy(recipes []*pipeline.Recipe) bool {
	return slices.ContainsFunc(recipes, r.sources.getsSecrets) ||
		slices.ContainsFunc(r.vars.perNodeSeenBy(recipes), func(v *variable) bool { return v.secret || v.changing })
}

// sharedCopy writes, unless it exists, the copy that serves most tasks. It gives the arguments that have just run it.
func (r *Runner) sharedCopy() ([]string, error) {
	if args, written := r.copies[copyKey{}]; written {
		return args, nil
	}
	c, err := r.nodeCopy(nil)
	if err != nil {
		return nil, err
	}
	if err := c.write(); err != nil {
		return nil, err
	}
	r.copies[copyKey{}] = c.location()
	return c.location(), nil
}

// ownCopy is sharedCopy for one task, which runs the recipes. It gives all arguments up to the recipe's name.
func (r *Runner) ownCopy(t pipeline.Task, recipes []*pipeline.Recipe) ([]string, error) {
	key := copyKey{t.Recipe, t.Whole}
	if args, written := r.copies[key]; written {
		return args, nil
	}
	if err := r.checkHeadersAreFound(recipes); err != nil {
		return nil, err
	}
	if err := r.startReport(); err != nil {
		return nil, err
	}
	perNode := r.vars.perNodeSeenBy(recipes)
	c, err := r.nodeCopy(perNode)
	if err != nil {
		return nil, err
	}
	c.keepNoCD(recipes)
	// --no-deps would skip the reports, so the copy drops the real dependencies instead.
	c.reportRecipes(recipes, !t.Whole, r.computesSecrets(recipes))
	args := c.location()
	if !slices.ContainsFunc(recipes, isScript) {
		// Our recipes are then the only scripts, and the justfile's own folder for them need not exist.
		args = append(args, "--tempdir", r.scratch)
	}
	args = slices.Concat(args, []string{"--"}, c.reportVariables(perNode))
	if err := c.write(); err != nil {
		return nil, err
	}
	r.copies[key] = args
	return args, nil
}

func isScript(r *pipeline.Recipe) bool { return r.Shebang || len(r.Attribute("script")) > 0 }

// nodeCopy starts a copy for nodes. Of the variables that are changing, it evaluates only the given ones.
func (r *Runner) nodeCopy(perNode []*variable) (*sourceCopy, error) {
	dir, err := r.newScratchPath()
	if err != nil {
		return nil, err
	}
	var expressions map[string]string
	if r.vars.anyChanging() {
		live := r.vars.filter(func(v *variable) bool { return v.needed && (!v.onlyInNode || !v.changing) })
		expressions = r.vars.expressions(slices.Concat(live, perNode))
	}
	c := r.newCopy(dir, expressions)
	c.makeEager(r.vars.lazilyExported())
	return c, nil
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

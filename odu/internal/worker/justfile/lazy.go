package justfile

import (
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// isLazy reports whether m, or a module above it, has `set lazy`.
func isLazy(m *pipeline.Module) bool { return m != nil && (m.Settings.Lazy || isLazy(m.Parent)) }

// findNeeded marks the variables that just is sure to evaluate for the pipeline: all, unless a module is lazy.
func (vs *variables) findNeeded() {
	for _, v := range vs.all {
		if v.exported() || v.Eager || !isLazy(v.module) {
			vs.need(v)
		}
	}
	for _, r := range vs.recipes {
		for _, v := range vs.named(r.Module, r.Uses(vs.source).Variables) {
			vs.need(v)
		}
	}
}

// need marks v, and what evaluating it is sure to evaluate.
func (vs *variables) need(v *variable) {
	if v.needed {
		return
	}
	v.needed = true
	certain := vs.named(v.module, pipeline.CertainVariables(v.Value))
	if v.perNode {
		certain = v.reads // a node may read any of them, and must find the lane's value
	}
	for _, read := range certain {
		vs.need(read)
	}
}

// lazySecrets lists the secrets that v reads only under a condition. The set-up has not asked for their values, since
// that would evaluate what just may leave alone.
func (v *variable) lazySecrets() []*variable {
	var found []*variable
	for read := range reach(v.reads, func(read *variable) bool { return !read.needed }) {
		if read.secret && !read.needed {
			found = append(found, read)
		}
	}
	return found
}

// learnLazySecrets gets the lazy secrets that take no command. For one that does, the value that may have been built
// from it is masked in its place, unless that is one of the expression's own strings.
func (r *Runner) learnLazySecrets(ctx context.Context) {
	for _, v := range r.vars.filter(func(v *variable) bool { return v.needed }) {
		secrets := v.lazySecrets()
		r.learnSteadySecrets(ctx, secrets)
		value := strings.Join(v.value, "\n")
		for _, secret := range secrets {
			if secret.changing && !slices.Contains(v.uses.Texts, value) {
				r.Fetched = append(r.Fetched, secret.name+"="+value)
			}
		}
	}
}

// lazilyExported lists the variables that a recipe gets, through its module's `set export`, only because another
// recipe uses them. Its own call of just would not evaluate them.
func (vs *variables) lazilyExported() []*variable {
	isExported := exportedTo(vs.recipes)
	return vs.filter(func(v *variable) bool {
		return v.needed && isLazy(v.module) && !v.exported() && !v.Eager && isExported(v)
	})
}

// checkLazyNamesakes refuses what a fault of just before 1.56 makes unpredictable. Where one variable of a lazy
// module reads another, it may get a namesake from a module above, depending on what has been evaluated so far.
func (vs *variables) checkLazyNamesakes() error {
	possible := reach(vs.filter(func(v *variable) bool { return v.needed }), notPinned)
	for _, v := range vs.all {
		if !possible[v] || !isLazy(v.module) || v.module.Settings.Indentation != nil {
			continue
		}
		for _, read := range v.reads {
			for above := v.module.Parent; above != nil; above = above.Parent {
				if _, has := above.Assignments[read.name]; has {
					return api.Refuse(api.PipelineRefused, "under `set lazy`, this just may give %s the value of %s%s "+
						"for that of %s: rename one of the two, or install just 1.56 or later",
						v.namepath(), above.Path, read.name, read.namepath())
				}
			}
		}
	}
	return nil
}

// checkLazyExports refuses a variable that `set export` exports if there is no telling whether just evaluates it.
func (vs *variables) checkLazyExports() error {
	isExported := exportedTo(vs.recipes)
	possible := reach(vs.filter(func(v *variable) bool { return v.needed }), notPinned)
	for _, v := range vs.all {
		if possible[v] && !v.needed && isExported(v) {
			return api.Refuse(api.PipelineRefused, "cannot tell whether the lazy variable %s is evaluated, and so "+
				"whether a module's `set export` exports it: write `eager` before it", v.namepath())
		}
	}
	return nil
}

// makeEager has every call of just on the copy evaluate the variables.
func (c *sourceCopy) makeEager(variables []*variable) {
	for _, v := range variables {
		for _, f := range c.sources.modules[v.module] {
			for _, i := range f.variables[v.name] {
				if s := f.statements[i]; s.index(":=") == 1 {
					c.edits[f] = append(c.edits[f], edit{s[0].start, s[0].start, "eager "})
				}
			}
		}
	}
}

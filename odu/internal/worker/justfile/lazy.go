package justfile

import (
	"slices"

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

// lazilyShared lists the lazy variables that a module below gets only because something else has used them, so that
// a call of just for a part of the work would not evaluate them. The module's `set export` exports them. And before
// 1.56, just lets them stand in for the module's own variables of the same name.
func (vs *variables) lazilyShared() []*variable {
	isExported := exportedTo(vs.recipes)
	return vs.filter(func(v *variable) bool {
		return v.needed && isLazy(v.module) && !v.exported() && !v.Eager && (isExported(v) || hasNamesakeBelow(v))
	})
}

func hasNamesakeBelow(v *variable) bool {
	return slices.ContainsFunc(v.module.All()[1:], func(m *pipeline.Module) bool {
		_, has := m.Assignments[v.name]
		return has
	})
}

// checkLazyExports refuses a variable that would be exported in that way, if there is no telling whether just evaluates it.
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

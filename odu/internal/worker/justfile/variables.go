package justfile

import (
	"maps"
	"slices"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// variable is an assignment, with what is known about it before it is evaluated.
type variable struct {
	pipeline.Assignment
	module *pipeline.Module
	name   string
	uses   pipeline.Uses
	reads  []*variable // those that its expression names

	// These three take the variables that it reads into account.
	constant bool // it is built from literals alone, so a setting may use it
	changing bool // it may have another value at another time, as a backtick or uuid() may
	perNode  bool // it depends on which node asks

	// onlyInNode is set if it is perNode and could also fail or have an effect, so that the set-up must not try it.
	onlyInNode bool
	// needed is set if just is sure to evaluate it. The others are left to just, as versions differ on them.
	needed bool
	secret bool

	value  []string // once it has been evaluated; more or less than one item only under `set lists`
	pinned string   // the expression that stands for the value in a copy, if it is changing
}

func (v *variable) namepath() string { return v.module.Path + v.name }

func (v *variable) exported() bool { return v.Export || v.module.Settings.Export }

// variables are those of a justfile and all its modules.
type variables struct {
	all        []*variable // in the order in which just evaluates them
	byNamepath map[string]*variable
	source     pipeline.Source
	recipes    []*pipeline.Recipe // of the pipeline
}

func (l *Loaded) variables() *variables {
	vs := &variables{byNamepath: map[string]*variable{}, source: l.sources, recipes: l.recipes}
	for _, m := range l.top.All() {
		for _, name := range slices.Sorted(maps.Keys(m.Assignments)) {
			vs.add(m, name)
		}
	}
	l.findPerNode(vs)
	vs.findNeeded()
	vs.leaveUnseenToLane()
	return vs
}

// add enters a variable after those that it reads. It gives nil for a name that is one of just's constants.
func (vs *variables) add(m *pipeline.Module, name string) *variable {
	assignment, exists := m.Assignments[name]
	if known := vs.byNamepath[m.Path+name]; known != nil || !exists {
		return known
	}
	uses := pipeline.UsesOf(vs.source, m, assignment.Value)
	v := &variable{
		Assignment: assignment,
		module:     m,
		name:       name,
		uses:       uses,
		constant:   !uses.Backtick && len(uses.Functions) == 0,
		changing:   uses.Changing(),
		secret:     looksSecret(name, uses),
	}
	vs.byNamepath[v.namepath()] = v
	for _, other := range uses.Variables {
		if read := vs.add(m, other); read != nil {
			v.reads = append(v.reads, read)
			v.constant = v.constant && read.constant
			v.changing = v.changing || read.changing
		}
	}
	vs.all = append(vs.all, v)
	return v
}

// named gives those of the names that are variables of m.
func (vs *variables) named(m *pipeline.Module, names []string) []*variable {
	var found []*variable
	for _, name := range names {
		if v := vs.byNamepath[m.Path+name]; v != nil {
			found = append(found, v)
		}
	}
	return found
}

func (vs *variables) filter(keep func(*variable) bool) []*variable {
	return slices.DeleteFunc(slices.Clone(vs.all), func(v *variable) bool { return !keep(v) })
}

func (vs *variables) anyChanging() bool {
	return slices.ContainsFunc(vs.all, func(v *variable) bool { return v.changing })
}

// exportedTo gives a test for whether any of the recipes gets a variable in its environment.
// A module's `set export` also exports the variables of the modules above it.
func exportedTo(recipes []*pipeline.Recipe) func(*variable) bool {
	above, exportsAll := map[*pipeline.Module]bool{}, map[*pipeline.Module]bool{}
	for _, r := range recipes {
		for m := r.Module; m != nil; m = m.Parent {
			above[m] = true
			exportsAll[m] = exportsAll[m] || r.Module.Settings.Export
		}
	}
	return func(v *variable) bool { return above[v.module] && v.exported() || exportsAll[v.module] }
}

// seenBy lists the variables that the recipes use or inherit as exports, with those that these read.
func (vs *variables) seenBy(recipes []*pipeline.Recipe) []*variable {
	isExported := exportedTo(recipes)
	direct := vs.filter(func(v *variable) bool { return v.needed && isExported(v) })
	for _, r := range recipes {
		direct = append(direct, vs.named(r.Module, r.Uses(vs.source).Variables)...)
	}
	seen := reach(direct, func(*variable) bool { return true })
	return vs.filter(func(v *variable) bool { return seen[v] })
}

// reach marks the variables in from, and goes on to those that they read wherever through allows it.
func reach(from []*variable, through func(*variable) bool) map[*variable]bool {
	seen := map[*variable]bool{}
	var visit func(list []*variable)
	visit = func(list []*variable) {
		for _, v := range list {
			if seen[v] {
				continue
			}
			seen[v] = true
			if through(v) {
				visit(v.reads)
			}
		}
	}
	visit(from)
	return seen
}

func notPinned(v *variable) bool { return v.pinned == "" }

// expressions gives, by namepath, what a copy has in place of the variables' own expressions if it is to evaluate
// only the wanted ones. A pinned variable yields its value, and one that they do not read is left empty.
func (vs *variables) expressions(wanted []*variable) map[string]string {
	live := reach(wanted, notPinned)
	expressions := map[string]string{}
	for _, v := range vs.all {
		switch {
		case v.pinned != "":
			expressions[v.namepath()] = v.pinned
		case !live[v] && !v.constant:
			expressions[v.namepath()] = "''"
		}
	}
	return expressions
}

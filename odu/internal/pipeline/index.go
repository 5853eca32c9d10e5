package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// Source answers from a justfile's text what its dump leaves out.
type Source interface {
	// Dependencies gives r's dependencies as they are written. Before just 1.57
	// the dump has "build" for both `build` and `app::build`.
	Dependencies(r *Recipe) ([]string, error)
	// AsksIsDependency reports whether function is defined in m and may call is_dependency().
	AsksIsDependency(m *Module, function string) bool
}

// index finds recipes by name.
type index struct {
	source     Source
	recipes    []*Recipe
	byNamepath map[string]*Recipe
	byName     map[string][]*Recipe
	hasPaths   bool // the dump is seen to keep the modules in dependencies
}

func newIndex(top *Module, source Source) index {
	x := index{source: source, byNamepath: map[string]*Recipe{}, byName: map[string][]*Recipe{}}
	for _, m := range top.All() {
		for name, sub := range m.Modules {
			sub.Path = m.Path + name + "::"
		}
		for _, name := range slices.Sorted(maps.Keys(m.Recipes)) {
			r := m.Recipes[name]
			r.Module, r.Namepath = m, m.Path+name
			x.recipes = append(x.recipes, r)
			x.byNamepath[r.Namepath], x.byName[name] = r, append(x.byName[name], r)
			for _, d := range r.Dependencies {
				x.hasPaths = x.hasPaths || strings.Contains(d.Recipe, "::")
			}
		}
	}
	return x
}

// targets resolves r's dependencies, asking the source only when the dump is ambiguous.
func (x index) targets(r *Recipe) ([]*Recipe, error) {
	targets := make([]*Recipe, len(r.Dependencies))
	var written []string
	for i, d := range r.Dependencies {
		if x.hasPaths {
			targets[i] = x.byNamepath[r.Module.Path+d.Recipe]
		}
		if targets[i] == nil {
			targets[i] = x.only(r, baseName(d.Recipe))
		}
		if targets[i] != nil {
			continue
		}
		if written == nil {
			var err error
			if written, err = x.source.Dependencies(r); err != nil {
				return nil, err
			}
		}
		if targets[i] = x.byNamepath[r.Module.Path+written[i]]; targets[i] == nil {
			return nil, api.Refuse(api.PipelineRefused,
				"cannot tell which recipe %q means by %q: write the dependency without an alias", r.Namepath, written[i])
		}
	}
	return targets, nil
}

// only is the one recipe with this name that from could depend on, or nil.
func (x index) only(from *Recipe, name string) *Recipe {
	var found *Recipe
	for _, r := range x.byName[name] {
		if r != from && strings.HasPrefix(r.Namepath, from.Module.Path) {
			if found != nil {
				return nil
			}
			found = r
		}
	}
	return found
}

func namepaths(recipes []*Recipe, keep func(*Recipe) bool) []string {
	var out []string
	for _, r := range recipes {
		if keep(r) {
			out = append(out, r.Namepath)
		}
	}
	return out
}

func (r *Recipe) needsArguments() bool {
	return slices.ContainsFunc(r.Parameters, func(p Parameter) bool { return p.Default == nil && p.Kind != "star" && !p.Flag })
}

// root chooses the pipeline's root. It never takes the default recipe, which may deploy.
func (x index) root(name string) (*Recipe, error) {
	chosen := name
	if name == "" {
		for _, r := range x.recipes {
			if err := checkTag(r); err != nil {
				return nil, err
			}
		}
		chosen = "ci"
		tagged := namepaths(x.recipes, (*Recipe).tagged)
		if len(tagged) > 1 {
			return nil, api.Refuse(api.PipelineRefused, `more than one recipe is tagged [metadata("ci")]: %s. Keep one tag, or choose with --root`,
				list(tagged)).Suggest("odu", "run", "--root", tagged[0])
		}
		if len(tagged) == 1 {
			chosen = tagged[0]
		}
	}
	if r := x.byNamepath[chosen]; r != nil {
		if r.needsArguments() {
			return nil, api.Refuse(api.PipelineRefused,
				"recipe %q needs arguments, so it cannot be the root: give its parameters defaults, or call it from another recipe", chosen)
		}
		return r, nil
	}
	if near := nearest(name, namepaths(x.recipes, func(*Recipe) bool { return true })); near != "" {
		return nil, api.Refuse(api.PipelineRefused, "the justfile has no recipe %q; did you mean %q?", name, near).Suggest("odu", "run", "--root", near)
	}
	problem := `the justfile has no pipeline: tag a recipe with [metadata("ci")], name one ci, or choose one with --root`
	if name != "" {
		problem = "the justfile has no recipe \"" + name + "\""
	}
	candidates := namepaths(x.recipes, func(r *Recipe) bool { return !r.Private && !r.needsArguments() })
	if len(candidates) == 0 {
		return nil, api.Refuse(api.PipelineRefused, "%s", problem)
	}
	// Only a recipe whose name says that it checks is put first, or offered as a command to run.
	rank := func(name string) int {
		return slices.Index([]string{"lint", "tests", "test", "check", "ci"}, baseName(name))
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return rank(b) - rank(a) })
	refusal := api.Refuse(api.PipelineRefused, "%s. Candidates: %s", problem, list(candidates))
	if rank(candidates[0]) >= 0 {
		return nil, refusal.Suggest("odu", "run", "--root", candidates[0])
	}
	return nil, refusal
}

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
	// Function gives what the body of one of m's own functions uses, or false if m has none of that name.
	Function(m *Module, name string) (Uses, bool)
	// Expands reports whether the variable, or the first line of the recipe, with this name has a string such as
	// x"$TOKEN". The dump shows what that expands to as if it had been written there.
	Expands(m *Module, name string) bool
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
			sub.Path, sub.Parent = m.Path+name+"::", m
		}
		for _, name := range slices.Sorted(maps.Keys(m.Recipes)) {
			r := m.Recipes[name]
			r.Module, r.Namepath = m, m.Path+name
			x.recipes = append(x.recipes, r)
			x.byNamepath[r.Namepath] = r
			x.byName[name] = append(x.byName[name], r)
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
			written, err = x.source.Dependencies(r)
			if err != nil {
				return nil, err
			}
		}
		targets[i] = x.byNamepath[r.Module.Path+written[i]]
		if targets[i] == nil {
			return nil, api.Refuse(api.PipelineRefused,
				"cannot tell which recipe %q means by %q: write the dependency without an alias",
				r.Namepath, written[i])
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

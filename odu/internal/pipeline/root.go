package pipeline

import (
	"fmt"
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// root chooses the pipeline's root. It never takes the default recipe, which may deploy.
func (x index) root(asked string) (*Recipe, error) {
	name := asked
	if asked == "" {
		var err error
		name, err = x.ownRoot()
		if err != nil {
			return nil, err
		}
	}
	r := x.byNamepath[name]
	if r == nil {
		return nil, x.noRoot(asked)
	}
	if r.needsArguments() {
		return nil, api.Refuse(api.PipelineRefused, "recipe %q needs arguments, so it cannot be the root: "+
			"give its parameters defaults, or call it from another recipe", name)
	}
	return r, nil
}

// ownRoot names the tagged recipe, or else "ci".
func (x index) ownRoot() (string, error) {
	for _, r := range x.recipes {
		if err := checkTag(r); err != nil {
			return "", err
		}
	}
	tagged := x.namepaths((*Recipe).tagged)
	switch len(tagged) {
	case 0:
		return "ci", nil
	case 1:
		return tagged[0], nil
	}
	return "", api.Refuse(api.PipelineRefused,
		`more than one recipe is tagged [metadata("ci")]: %s. Keep one tag, or choose with --root`,
		list(tagged)).Because(api.NoRoot, list(tagged)).Suggest("odu", "run", "--root", tagged[0])
}

// HasOtherRoot reports whether a justfile has a root of its own that is not the recipe with this namepath,
// whether or not that root could run. Of several tagged recipes, each counts as its own.
func HasOtherRoot(top *Module, namepath string) bool {
	x := newIndex(top, nil)
	if x.byNamepath[namepath].tagged() {
		return false
	}
	own, err := x.ownRoot()
	return err != nil || own != namepath && x.byNamepath[own] != nil
}

// noRoot is the refusal for a root that does not exist, with what the user may have meant.
func (x index) noRoot(asked string) error {
	if near := nearest(asked, x.namepaths(func(*Recipe) bool { return true })); near != "" {
		return api.Refuse(api.PipelineRefused, "the justfile has no recipe %q; did you mean %q?", asked, near).
			Because(api.NoRoot, near).
			Suggest("odu", "run", "--root", near)
	}
	problem := `the justfile has no pipeline: tag a recipe with [metadata("ci")], name one ci, ` +
		"or choose one with --root"
	if asked != "" {
		problem = fmt.Sprintf("the justfile has no recipe %q", asked)
	}
	candidates := x.namepaths(func(r *Recipe) bool { return !r.Private && !r.needsArguments() })
	if len(candidates) == 0 {
		return api.Refuse(api.PipelineRefused, "%s", problem).Because(api.NoRoot, "")
	}
	// Only a recipe whose name says that it checks is put first, or offered as a command to run.
	rank := func(name string) int {
		return slices.Index([]string{"lint", "tests", "test", "check", "ci"}, baseName(name))
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return rank(b) - rank(a) })
	refusal := api.Refuse(api.PipelineRefused, "%s. Candidates: %s", problem, list(candidates)).
		Because(api.NoRoot, list(candidates))
	if rank(candidates[0]) >= 0 {
		return refusal.Suggest("odu", "run", "--root", candidates[0])
	}
	return refusal
}

func (x index) namepaths(keep func(*Recipe) bool) []string {
	var names []string
	for _, r := range x.recipes {
		if keep(r) {
			names = append(names, r.Namepath)
		}
	}
	return names
}

func (r *Recipe) needsArguments() bool { return slices.ContainsFunc(r.Parameters, Parameter.required) }

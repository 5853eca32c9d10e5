package pipeline

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
)

// Request says what a run asks of a justfile.
type Request struct {
	// Root is the root recipe, or "" for the justfile's own.
	Root string
	// Selectors are all for this platform. They may name recipes outside the root's pipeline.
	Selectors []string
	// Args are for the recipe that the one selector names.
	Args []string
}

// wanted is a call that a request names.
type wanted struct {
	recipe *Recipe
	args   []string
	typed  bool // the arguments are words of a command line, which may be options
}

// Build makes a graph from which Select can take the request's selectors: the root's pipeline or, if they go beyond
// that, one of what they name. It also lists every recipe that the graph runs. The error is a refusal.
func Build(top *Module, request Request, source Source) (*Graph, []*Recipe, error) {
	x := newIndex(top, source)
	if len(request.Args) > 0 {
		return x.buildWithArguments(request)
	}
	root, err := x.root(x.rootName(request))
	if err != nil {
		return nil, nil, err
	}
	g, recipes, err := x.build(root, nil)
	if err != nil {
		return nil, nil, err
	}
	calls, err := x.beyond(g, request.Selectors)
	if err != nil || calls == nil {
		return g.Graph, recipes, err
	}
	return x.buildBeyond(root, calls)
}

func (x index) buildBeyond(root *Recipe, calls []wanted) (*Graph, []*Recipe, error) {
	g, recipes, err := x.build(root, calls)
	if err != nil {
		return nil, nil, err
	}
	g.Beyond = true
	return g.Graph, recipes, nil
}

func (x index) buildWithArguments(request Request) (*Graph, []*Recipe, error) {
	if len(request.Selectors) != 1 {
		return nil, nil, api.Refuse(api.BadInput, "arguments are for one recipe: name it, as in `odu run test -- ARGS`")
	}
	name, _ := api.SplitNodeID(request.Selectors[0])
	r, err := x.recipeNamed(name)
	if err != nil {
		return nil, nil, err
	}
	if r == nil {
		return nil, nil, api.Refuse(api.BadInput,
			"arguments are for a recipe, and the justfile has no recipe %q%s", name, x.didYouMean(name))
	}
	if err := r.checkArgumentCount(request.Args); err != nil {
		return nil, nil, err
	}
	root := r
	if name := x.rootName(request); name != r.Namepath {
		root, err = x.root(name)
		if err != nil {
			return nil, nil, err
		}
	}
	return x.buildBeyond(root, []wanted{{recipe: r, args: request.Args, typed: true}})
}

// rootName is the request's root. In a justfile without a pipeline, the first selected recipe stands in for one.
func (x index) rootName(request Request) string {
	own, err := x.ownRoot()
	if request.Root != "" || err != nil || x.byNamepath[own] != nil {
		return request.Root
	}
	for _, name := range request.Selectors {
		if r, _ := x.outsideRecipe(name); r != nil { // a selector that is wrong is refused later
			return r.Namepath
		}
	}
	return ""
}

// beyond lists all that the selectors name, if any of that is outside the pipeline, and otherwise gives nil.
// A selector that names nothing is left for Select to refuse, as another system's lane may know it.
func (x index) beyond(pipeline built, selectors []string) ([]wanted, error) {
	var calls []wanted
	anyOutside := false
	for _, name := range selectors {
		inside, err := pipeline.lookUp(name)
		for _, c := range inside {
			calls = append(calls, pipeline.calls[c])
		}
		if err != nil || len(inside) > 0 || name == "" {
			continue
		}
		r, err := x.outsideRecipe(name)
		if err != nil {
			return nil, err
		}
		if r == nil {
			continue
		}
		if err := r.checkArgumentCount(nil); err != nil {
			return nil, err
		}
		calls = append(calls, wanted{recipe: r, typed: true})
		anyOutside = true
	}
	if !anyOutside {
		return nil, nil
	}
	return calls, nil
}

// outsideRecipe is the recipe that a name means outside the pipeline, or nil. A module stands for its recipe named
// ci, and never for its default recipe, which may deploy.
func (x index) outsideRecipe(text string) (*Recipe, error) {
	name, _ := api.SplitNodeID(text)
	r, err := x.recipeNamed(name)
	if r != nil || err != nil {
		return r, err
	}
	module := strings.TrimSuffix(name, "::") + "::"
	if r := x.byNamepath[module+"ci"]; r != nil {
		return r, nil
	}
	inModule := x.namepaths(func(r *Recipe) bool { return strings.HasPrefix(r.Namepath, module) && !r.Private })
	if len(inModule) == 0 {
		return nil, nil
	}
	return nil, api.Refuse(api.BadInput,
		"the pipeline has no recipe of the module %q, and that has no recipe named ci: name one of %s",
		name, list(inModule))
}

// recipeNamed looks among all of the justfile's recipes, and gives nil if there is none of that name.
func (x index) recipeNamed(name string) (*Recipe, error) {
	all := x.namepaths(func(*Recipe) bool { return true })
	if selector.NamesModule(name, all) {
		return nil, nil
	}
	found, err := selector.Find(name, all)
	if len(found) == 0 {
		return nil, err
	}
	return x.recipes[found[0]], nil
}

func (x index) didYouMean(name string) string {
	if near := nearest(name, x.namepaths(func(*Recipe) bool { return true })); near != "" {
		return `; did you mean "` + near + `"?`
	}
	return ""
}

// checkArgumentCount refuses too few words for r, and too many, which just would take for further recipes to run.
func (r *Recipe) checkArgumentCount(words []string) error {
	positional := slices.DeleteFunc(slices.Clone(r.Parameters), Parameter.isOption)
	values, _ := r.splitWords(words)
	given := len(values)
	if given < len(positional) && positional[given].required() {
		return api.Refuse(api.BadInput,
			"recipe %q needs an argument for %s: give it after --, as in `odu run %s -- %s`",
			r.Namepath, positional[given].Name, r.Namepath, strings.ToUpper(positional[given].Name))
	}
	if given > len(positional) && !slices.ContainsFunc(positional, Parameter.variadic) {
		return api.Refuse(api.BadInput, "too many arguments for the recipe %q, which takes %d and got %d: "+
			"give it a parameter such as *args", r.Namepath, len(positional), given)
	}
	return nil
}

// splitWords gives the words that are neither one of r's options nor an option's value, and NAME=VALUE for each
// option whose value is a word of its own.
func (r *Recipe) splitWords(words []string) (positional, options []string) {
	if !r.takesOptions() {
		return words, nil
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		option := slices.IndexFunc(r.Parameters, func(p Parameter) bool {
			isShort := p.Short != "" && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, p.Short)
			return (word == "--"+p.Long || isShort) && !strings.Contains(word, "=") && !p.Flag && p.Value == nil
		})
		switch {
		case word == "--":
			return append(positional, words[i+1:]...), options
		case word == "-" || !strings.HasPrefix(word, "-"):
			positional = append(positional, word)
		case option >= 0 && i+1 < len(words):
			i++
			options = append(options, r.Parameters[option].Name+"="+words[i])
		}
	}
	return positional, options
}

// NameWords gives PARAMETER=WORD for the words of a command line that are arguments of r.
func (r *Recipe) NameWords(words []string) []string {
	values, named := r.splitWords(words)
	parameters := slices.DeleteFunc(slices.Clone(r.Parameters), Parameter.isOption)
	for i, value := range values {
		if len(parameters) > 0 { // the last may take many
			named = append(named, parameters[min(i, len(parameters)-1)].Name+"="+value)
		}
	}
	return named
}

func (r *Recipe) takesOptions() bool { return slices.ContainsFunc(r.Parameters, Parameter.isOption) }

package pipeline

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Module is the part of `just --dump --dump-format json` that Odu reads.
// Expressions and attributes stay as decoded JSON: a literal is a string, and
// any other expression a list that starts with its operator.
type Module struct {
	Source      string                `json:"source"`
	Assignments map[string]Assignment `json:"assignments"`
	Recipes     map[string]*Recipe    `json:"recipes"`
	Modules     map[string]*Module    `json:"modules"`
	Settings    Settings              `json:"settings"`

	// Build sets these. Path is the module's namepath with a final "::", or "" at the top.
	Path   string  `json:"-"`
	Parent *Module `json:"-"`
}

// Settings are a module's `set` lines.
type Settings struct {
	Export           bool   `json:"export"`
	Lazy             bool   `json:"lazy"`
	Lists            bool   `json:"lists"`
	NoCD             bool   `json:"no_cd"`
	WorkingDirectory string `json:"working_directory"`
	DotenvLoad       bool   `json:"dotenv_load"`
	DotenvOverride   bool   `json:"dotenv_override"`
	DotenvRequired   bool   `json:"dotenv_required"`
	DotenvFilename   any    `json:"dotenv_filename"` // a string or a list of them
	DotenvPath       any    `json:"dotenv_path"`
	DotenvCommand    any    `json:"dotenv_command"`
	// Indentation is only looked at to tell the version: it is in the dump from just 1.56 on.
	Indentation jsontext.Value `json:"indentation"`
	Shell       struct {
		Command   string   `json:"command"`
		Arguments []string `json:"arguments"`
	} `json:"shell"`
}

// Assignment is a variable.
type Assignment struct {
	Export bool `json:"export"`
	Eager  bool `json:"eager"`
	Value  any  `json:"value"`
}

// Recipe is one recipe of a Module.
type Recipe struct {
	Name         string       `json:"name"`
	Namepath     string       `json:"namepath"`
	Private      bool         `json:"private"`
	Attributes   []any        `json:"attributes"`
	Parameters   []Parameter  `json:"parameters"`
	Dependencies []Dependency `json:"dependencies"`
	Priors       int          `json:"priors"` // how many dependencies come before "&&"
	Shebang      bool         `json:"shebang"`
	Body         [][]any      `json:"body"` // lines of text and of [expression]

	// Build sets these: the module that holds the recipe, and for one in the pipeline, what its dependencies name.
	Module  *Module   `json:"-"`
	Targets []*Recipe `json:"-"`
}

// Parameter is one parameter of a Recipe.
type Parameter struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"` // singular, plus or star
	Default any    `json:"default"`
	Long    string `json:"long"`
	Short   string `json:"short"`
	Flag    bool   `json:"flag"`
	Value   any    `json:"value"`   // what an option stands for when it is given without one
	Pattern any    `json:"pattern"` // a string or a list of them
	Min     *int   `json:"min"`
	Max     *int   `json:"max"`
}

func (p Parameter) variadic() bool { return p.Kind != "singular" }

func (p Parameter) isOption() bool { return p.Long != "" || p.Short != "" }

func (p Parameter) required() bool { return p.Default == nil && p.Kind != "star" && !p.Flag }

// Dependency is one dependency of a Recipe.
type Dependency struct {
	Recipe    string `json:"recipe"`
	Arguments []any  `json:"arguments"`
	Star      any    `json:"star"` // set when it is mapped over a list
}

// All lists m and every module below it, in the order in which just evaluates them.
func (m *Module) All() []*Module {
	all := []*Module{m}
	for _, name := range slices.Sorted(maps.Keys(m.Modules)) {
		all = append(all, m.Modules[name].All()...)
	}
	return all
}

// Attribute gives the argument of each attribute with this name: nil if it has none.
func (r *Recipe) Attribute(name string) []any {
	var found []any
	for _, attribute := range r.Attributes {
		object, _ := attribute.(map[string]any)
		argument, has := object[name]
		if has || attribute == name {
			found = append(found, argument)
		}
	}
	return found
}

// Strings gives the strings in a decoded JSON value that is a string or a list.
func Strings(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		var all []string
		for _, item := range value {
			all = append(all, Strings(item)...)
		}
		return all
	}
	return nil
}

func (r *Recipe) metadata() []string { return Strings(r.Attribute("metadata")) }

func (r *Recipe) tagged() bool { return slices.Contains(r.metadata(), "ci") }

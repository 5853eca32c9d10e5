package pipeline

import (
	"maps"
	"slices"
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
	// Path is the module's namepath with a final "::", or "" at the top. Build sets it.
	Path string `json:"-"`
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
	Shell            struct {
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
	Body         [][]any      `json:"body"`   // lines of text and of [expression]
	// Module holds the recipe. Build sets it.
	Module *Module `json:"-"`
}

// Parameter is one parameter of a Recipe.
type Parameter struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"` // singular, plus or star
	Default any    `json:"default"`
	Long    string `json:"long"`
	Short   string `json:"short"`
	Flag    bool   `json:"flag"`
}

// Dependency is one dependency of a Recipe.
type Dependency struct {
	Recipe    string `json:"recipe"`
	Arguments []any  `json:"arguments"`
	Star      any    `json:"star"` // set when it is mapped over a list
}

// All lists m and every module below it, parents first.
func (m *Module) All() []*Module {
	all := []*Module{m}
	for i := 0; i < len(all); i++ {
		for _, name := range slices.Sorted(maps.Keys(all[i].Modules)) {
			all = append(all, all[i].Modules[name])
		}
	}
	return all
}

// Attribute gives the argument of each attribute with this name: nil if it has none.
func (r *Recipe) Attribute(name string) []any {
	var found []any
	for _, attribute := range r.Attributes {
		if object, ok := attribute.(map[string]any); ok {
			if argument, ok := object[name]; ok {
				found = append(found, argument)
			}
		} else if attribute == name {
			found = append(found, nil)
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

// Uses is what some expressions refer to.
type Uses struct {
	Variables, Functions []string
	Backtick             bool
}

// Add takes in an expression and all inside it.
func (u *Uses) Add(expression any) {
	switch tree := expression.(type) {
	case map[string]any:
		for _, value := range tree {
			u.Add(value)
		}
	case []any:
		if len(tree) >= 2 {
			name, _ := tree[1].(string)
			switch tree[0] {
			case "variable":
				u.Variables = append(u.Variables, name)
			case "call":
				u.Functions = append(u.Functions, name)
			case "evaluate":
				u.Backtick = true
			}
		}
		for _, operand := range tree {
			u.Add(operand)
		}
	}
}

// Uses is what running the recipe evaluates.
func (r *Recipe) Uses() Uses {
	var u Uses
	for _, line := range r.Body {
		for _, fragment := range line {
			u.Add(fragment)
		}
	}
	for _, p := range r.Parameters {
		u.Add(p.Default)
	}
	for _, d := range r.Dependencies {
		for _, argument := range d.Arguments {
			u.Add(argument)
		}
	}
	for _, name := range []string{"env", "working-directory", "cache"} {
		u.Add(r.Attribute(name))
	}
	return u
}

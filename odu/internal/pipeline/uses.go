package pipeline

import (
	"slices"
	"strings"
)

// NodeVariables are the starts of the names of the environment variables that differ from node to node.
var NodeVariables = []string{"ODU_SHARD_", "ODU_NODE", "ODU_ATTEMPT", "ODU_LOCKS"}

// Uses is what some expressions refer to.
type Uses struct {
	Variables []string
	Functions []string
	Texts     []string // of the strings and backticks
	Backtick  bool
	// Checks is set by what can fail without being a built-in function: an assertion, a regular expression, or a
	// function of the justfile's own.
	Checks bool
}

// UsesOf looks at expressions of the module m, and into the justfile's own functions that they call.
func UsesOf(source Source, m *Module, expressions ...any) Uses {
	var u Uses
	for _, expression := range expressions {
		u.add(expression)
	}
	return u.Expand(source, m)
}

// Expand replaces each of m's own functions with what it uses.
func (u Uses) Expand(source Source, m *Module) Uses {
	pending, seen := slices.Clone(u.Functions), map[string]bool{}
	u.Functions = nil
	for i := 0; i < len(pending); i++ {
		name := pending[i]
		if seen[name] {
			continue
		}
		seen[name] = true
		body, defined := source.Function(m, name)
		if !defined {
			u.Functions = append(u.Functions, name)
			continue
		}
		pending = append(pending, body.Functions...)
		body.Functions, body.Checks = nil, true
		u.Merge(body)
	}
	return u
}

// Merge adds what other uses.
func (u *Uses) Merge(other Uses) {
	u.Variables = append(u.Variables, other.Variables...)
	u.Functions = append(u.Functions, other.Functions...)
	u.Texts = append(u.Texts, other.Texts...)
	u.Backtick = u.Backtick || other.Backtick
	u.Checks = u.Checks || other.Checks
}

// add takes in a decoded expression and all inside it.
func (u *Uses) add(expression any) {
	switch tree := expression.(type) {
	case string:
		u.Texts = append(u.Texts, tree)
	case map[string]any:
		for _, value := range tree {
			u.add(value)
		}
	case []any:
		for _, operand := range u.addOperator(tree) {
			u.add(operand)
		}
	}
}

// addOperator takes in the head of a tree, and gives what is left to look at.
func (u *Uses) addOperator(tree []any) []any {
	if len(tree) < 2 {
		return tree
	}
	operator, isOperator := tree[0].(string)
	if !isOperator {
		return tree
	}
	name, _ := tree[1].(string)
	switch operator {
	case "variable":
		u.Variables = append(u.Variables, name)
		return nil
	case "call":
		if name == "env" && len(tree) == 4 {
			name = "env_var_or_default" // with a default it cannot fail
		}
		u.Functions = append(u.Functions, name)
		return tree[2:]
	case "evaluate":
		u.Backtick = true
	case "assert", "=~", "!~":
		u.Checks = true
	}
	return tree[1:]
}

// RunsCommand reports whether evaluating may start a process.
func (u Uses) RunsCommand() bool { return u.Backtick || slices.Contains(u.Functions, "shell") }

// Changing reports whether the result may depend on when it is evaluated.
func (u Uses) Changing() bool {
	return u.Backtick || slices.ContainsFunc(u.Functions, func(name string) bool { return !isSteady(name) })
}

// Harmless reports whether it makes no difference when this is evaluated, how often, or whether it is at all.
func (u Uses) Harmless() bool {
	return !u.Backtick && !u.Checks && !slices.ContainsFunc(u.Functions, func(name string) bool {
		return !isHarmless(name)
	})
}

// Mentions reports whether any string or backtick holds one of the words.
func (u Uses) Mentions(words []string) bool {
	return slices.ContainsFunc(u.Texts, func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	})
}

// Uses is what running the recipe evaluates. Its variables are the module's, not the recipe's parameters.
func (r *Recipe) Uses(source Source) Uses {
	var all Uses
	var parameters []string
	add := func(expression any) {
		var u Uses
		u.add(expression)
		u.Variables = slices.DeleteFunc(u.Variables, func(name string) bool {
			return slices.Contains(parameters,
				name)
		})
		all.Merge(u)
	}
	for _, expression := range r.envExpressions() {
		add(expression)
	}
	for _, p := range r.Parameters {
		add(p.Default)
		add(p.Value)
		parameters = append(parameters, p.Name)
	}
	for _, line := range r.Body {
		for _, fragment := range line {
			add(fragment)
		}
	}
	for _, d := range r.Dependencies {
		for _, argument := range d.Arguments {
			add(argument)
		}
	}
	add(r.Attribute("working-directory"))
	add(r.Attribute("cache"))
	return all.Expand(source, r.Module)
}

// envExpressions are the names and values of the recipe's [env] attributes.
func (r *Recipe) envExpressions() []any {
	var all []any
	for _, attribute := range r.Attribute("env") {
		pair, _ := attribute.([]any)
		all = append(all, pair...)
	}
	return all
}

// CertainVariables lists the variables that an expression reads whichever way its conditions turn out.
func CertainVariables(expression any) []string {
	tree, _ := expression.([]any)
	if len(tree) < 2 {
		return nil
	}
	switch tree[0] {
	case "variable":
		return Strings(tree[1])
	case "if", "and", "or", "assert":
		return CertainVariables(tree[1])
	}
	var names []string
	for _, operand := range tree {
		names = append(names, CertainVariables(operand)...)
	}
	return names
}

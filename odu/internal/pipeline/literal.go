package pipeline

import "strings"

// maxLiteral bounds an argument, which a chain of variables can double at each step.
const maxLiteral = 4096

// value is the result of an expression, if it is built from literals alone.
type value struct {
	text  string
	known bool
}

// scope evaluates the expressions of one call.
type scope struct {
	source     Source
	module     *Module
	owner      string // the recipe or variable whose expressions these are
	parameters map[string]value
	variables  map[string]value // by namepath; shared by all scopes
}

// bind gives r's parameters their values, as just does.
func (s *scope) bind(r *Recipe, args []value) {
	s.parameters = make(map[string]value, len(r.Parameters))
	for i, p := range r.Parameters {
		var v value
		switch {
		case p.Flag, p.variadic() && s.module.Settings.Lists:
			// It holds a list, which is left unknown.
		case i >= len(args) && p.Default != nil:
			v = s.eval(p.Default)
		case i >= len(args):
			v.known = true
		case !p.variadic():
			v = args[i]
		default:
			v = join(" ", args[i:]...)
		}
		s.parameters[p.Name] = v
	}
}

func join(separator string, parts ...value) value {
	texts := make([]string, len(parts))
	for i, part := range parts {
		if !part.known {
			return value{}
		}
		texts[i] = part.text
	}
	if text := strings.Join(texts, separator); len(text) <= maxLiteral {
		return value{text, true}
	}
	return value{}
}

func (s *scope) evalAll(expressions []any) []value {
	values := make([]value, len(expressions))
	for i, expression := range expressions {
		values[i] = s.eval(expression)
	}
	return values
}

func (s *scope) eval(expression any) value {
	if text, ok := expression.(string); ok {
		return value{text, !s.source.Expands(s.module, s.owner)}
	}
	tree, _ := expression.([]any)
	if len(tree) < 2 {
		return value{}
	}
	switch tree[0] {
	case "variable":
		name, _ := tree[1].(string)
		return s.lookup(name)
	case "concatenate", "format":
		return join("", s.evalAll(tree[1:])...)
	case "join":
		parts := s.evalAll(tree[1:])
		parts[0].known = parts[0].known || tree[1] == nil // `/ "x"` has no left side
		return join("/", parts...)
	case "if":
		return s.evalIf(tree)
	}
	return value{}
}

// evalIf takes the branch that a comparison of two literals chooses.
func (s *scope) evalIf(tree []any) value {
	test, _ := tree[1].([]any)
	if len(tree) != 4 || len(test) != 3 || test[0] != "==" && test[0] != "!=" {
		return value{}
	}
	left, right := s.eval(test[1]), s.eval(test[2])
	switch {
	case !left.known || !right.known:
		return value{}
	case (left == right) == (test[0] == "=="):
		return s.eval(tree[2])
	}
	return s.eval(tree[3])
}

func (s *scope) lookup(name string) value {
	if v, ok := s.parameters[name]; ok {
		return v
	}
	v, ok := s.variables[s.module.Path+name]
	if !ok {
		top := scope{source: s.source, module: s.module, owner: name, variables: s.variables}
		v = top.eval(s.module.Assignments[name].Value)
		s.variables[s.module.Path+name] = v
	}
	return v
}

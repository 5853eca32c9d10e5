package justfile

import "slices"

// statement is one line at the top level of a justfile, with its continuations: an assignment, an attribute, a
// recipe's header and so on. It has at least one token.
type statement []token

// kind is what a statement does.
type kind int

const (
	otherKind kind = iota
	attributeKind
	recipeKind
	aliasKind
	functionKind
	settingKind
	variableKind
	importKind
	moduleKind
)

// kind goes by the shape and not by the first word alone, since a variable or a recipe may be called "import".
func (s statement) kind() kind {
	first, assign := s[0].text, s.index(":=")
	switch {
	case first == "[":
		return attributeKind
	case s.index(":") > 0:
		return recipeKind
	case assign > 0 && s[1].text == "(":
		return functionKind
	case first == "alias" && assign > 1:
		return aliasKind
	case first == "set" && assign != 1:
		return settingKind
	case assign > 0:
		return variableKind
	case first == "import":
		return importKind
	case first == "mod":
		return moduleKind
	}
	return otherKind
}

// index is where a token first stands outside brackets, or -1.
func (s statement) index(text string) int {
	return slices.IndexFunc(s, func(t token) bool { return t.text == text && t.depth == 0 })
}

func (s statement) last() token { return s[len(s)-1] }

// name is the token that names the recipe, function, setting, variable or module.
func (s statement) name() token {
	switch kind := s.kind(); {
	case kind == variableKind:
		return s[s.index(":=")-1]
	case kind == moduleKind && s.last().isString():
		return s[len(s)-2]
	case kind == moduleKind:
		return s.last()
	case kind == settingKind, s[0].text == "@":
		return s[1]
	}
	return s[0]
}

// optional reports whether an import or a module is written with "?".
func (s statement) optional() bool { return s.index("?") == 1 }

// dependencies gives the names of a recipe's dependencies, with their modules.
func (s statement) dependencies() []string {
	var names []string
	for i := s.index(":") + 1; i < len(s); i++ {
		t, previous := s[i], s[i-1]
		switch {
		case !t.isName():
		case previous.text == "::":
			names[len(names)-1] += "::" + t.text
		case t.depth == 0, previous.text == "(" && previous.depth == 0:
			names = append(names, t.text)
		}
	}
	return names
}

// items gives what the commas directly inside s part, for an attribute or for a list of arguments in its brackets.
func (s statement) items() []statement {
	var items []statement
	start := 1
	for i, t := range s {
		if i == len(s)-1 || t.text == "," && t.depth == s[0].depth+1 {
			if i > start {
				items = append(items, s[start:i])
			}
			start = i + 1
		}
	}
	return items
}

func (s statement) sameAs(other statement) bool {
	return slices.EqualFunc(s, other, func(a, b token) bool { return a.text == b.text })
}

package justfile

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// file is one source file of a module.
type file struct {
	*scanner
	path    string
	imports map[int]string // by statement: the file that it names, if that exists
	// These give the statements that define each name. There may be several, for other systems or as overrides.
	recipes, variables, functions map[string][]int
}

func newFile(path, text string) *file {
	f := &file{
		scanner:   scan(text),
		path:      path,
		imports:   map[int]string{},
		recipes:   map[string][]int{},
		variables: map[string][]int{},
		functions: map[string][]int{},
	}
	byKind := map[kind]map[string][]int{recipeKind: f.recipes, variableKind: f.variables, functionKind: f.functions}
	for i, s := range f.statements {
		if names := byKind[s.kind()]; names != nil {
			name := s.name().text
			names[name] = append(names[name], i)
		}
	}
	return f
}

// firstAttribute is where the attributes of statement i start, or i if it has none.
func (f *file) firstAttribute(i int) int {
	for i > 0 && f.statements[i-1].kind() == attributeKind {
		i--
	}
	return i
}

func (f *file) attributes(i int) []statement { return f.statements[f.firstAttribute(i):i] }

// endOf is where the next statement after i starts. The body of a recipe lies before that.
func (f *file) endOf(i int) int {
	if i+1 < len(f.statements) {
		return f.statements[i+1][0].start
	}
	return len(f.text)
}

// hasBody reports whether an indented line follows the header at statement i.
func (f *file) hasBody(i int) bool {
	for line := range strings.Lines(f.text[f.statements[i].last().end:f.endOf(i)]) {
		if strings.TrimSpace(line) != "" && (line[0] == ' ' || line[0] == '\t') {
			return true
		}
	}
	return false
}

// textOf is the source of some neighbouring tokens.
func (f *file) textOf(tokens statement) string { return f.text[tokens[0].start:tokens.last().end] }

// uses is what an expression refers to, for one that the dump does not show. The hidden names are no variables.
func (f *file) uses(expression statement, hidden []string) pipeline.Uses {
	var u pipeline.Uses
	tokens := slices.Clone(expression)
	for _, t := range f.interpolated {
		if t.start > expression[0].start && t.end < expression.last().end {
			tokens = append(tokens, t)
		}
	}
	for i, t := range tokens {
		switch {
		case t.isString(), t.isBacktick():
			u.Texts = append(u.Texts, t.text)
			u.Backtick = u.Backtick || t.isBacktick()
		case !t.isName(), t.text == "if", t.text == "else":
		case i+1 < len(tokens) && tokens[i+1].text == "(":
			u.Functions = append(u.Functions, t.text)
		case !slices.Contains(hidden, t.text):
			u.Variables = append(u.Variables, t.text)
		}
	}
	return u
}

package justfile

import (
	"slices"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// Each call of just parses every recipe, so one call for each would take
// quadratic time. A justfile with more than sliceAbove recipes is therefore run
// from shadows that hold sliceSize of them. Below that, parsing costs too little to matter.
var sliceAbove, sliceSize = 100, 32

// slicing numbers the slices from 1, by namepath. A name's variants are in the same one.
type slicing map[string]int

// slice gives nothing for a justfile that is to be run whole.
func (l *Loaded) slice() slicing {
	// A wrapper costs more than the parsing, and may not see the scratch folder.
	if len(l.just.Wrap) > 0 {
		return nil
	}
	numbers := slicing{}
	for _, m := range l.top.All() {
		// In a module's copy, a dotenv command may run beside the copy, and `set no-cd` moves lines.
		if m != l.top && (hasDotenvCommand(m) || m.Settings.NoCD) {
			return nil
		}
		for _, f := range l.sources.modules[m] {
			if f.lostImport {
				return nil
			}
			for _, statement := range f.statements {
				if name, _, ok := header(statement); ok && numbers[m.Path+name] == 0 {
					numbers[m.Path+name] = 1 + len(numbers)/sliceSize
				}
			}
		}
	}
	if len(numbers) <= sliceAbove {
		return nil
	}
	return numbers
}

// cuts are the edits that leave f with the recipes of one slice, and with
// nothing that names another: no dependency and no alias.
func (s slicing) cuts(m *pipeline.Module, f *file, number int) (edits []token) {
	for i, statement := range f.statements {
		switch name, _, isRecipe := header(statement); {
		case isRecipe && s[m.Path+name] == number:
			edits = append(edits, f.continued("", statement[colon(statement)].end, statement[len(statement)-1].end))
		case isRecipe || isAlias(statement):
			edits = append(edits, f.removed(i))
		}
	}
	return edits
}

func isAlias(statement []token) bool {
	return statement[0].text == "alias" && slices.IndexFunc(statement, func(t token) bool { return t.text == ":=" }) > 1
}

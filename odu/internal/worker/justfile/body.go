package justfile

import (
	"path/filepath"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// A Body is a recipe's text, and where it runs.
type Body struct {
	// Dir is the folder that it starts in, and Source the file of its module. Both are absolute.
	Dir, Source string
	// Lines has "{{}}" for each expression.
	Lines []string
	// Script says that one process runs all the lines.
	Script bool
}

// Body gives the body of the recipe with this namepath, or an empty one in the justfile's folder.
func (r *Runner) Body(namepath string) Body {
	recipe := r.byName[namepath]
	if recipe == nil {
		return Body{Dir: filepath.Dir(r.Path), Source: r.Path}
	}
	body := Body{Dir: r.workingDir(recipe.Module, recipe), Source: recipe.Module.Source, Lines: bodyLines(recipe)}
	hasShebang := len(body.Lines) > 0 && strings.HasPrefix(body.Lines[0], "#!")
	body.Script = hasShebang || len(recipe.Attribute("script")) > 0
	return body
}

func (r *Runner) workingDir(m *pipeline.Module, recipe *pipeline.Recipe) string {
	attributes := recipe.Attribute("working-directory")
	if len(recipe.Attribute("no-cd")) > 0 || m.Settings.NoCD && len(attributes) == 0 {
		return r.just.Dir
	}
	dir := filepath.Dir(m.Source)
	for _, step := range append([]any{m.Settings.WorkingDirectory}, attributes...) {
		// An expression's value is not known here, so only a literal counts.
		literal, _ := step.(string)
		if filepath.IsAbs(literal) {
			dir = literal
		} else {
			dir = filepath.Join(dir, literal)
		}
	}
	return dir
}

func bodyLines(recipe *pipeline.Recipe) []string {
	var lines []string
	for _, fragments := range recipe.Body {
		var line strings.Builder
		for _, fragment := range fragments {
			text, isText := fragment.(string)
			if !isText {
				text = "{{}}"
			}
			line.WriteString(text)
		}
		lines = append(lines, line.String())
	}
	return lines
}

package justfile

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// CommandInPlaceOf is like Command, but runs program instead of the body of t's recipe, and no dependency.
// The program gets the recipe's folder and variables, and just's standard input and output.
func (r *Runner) CommandInPlaceOf(t pipeline.Task, program []string) (argv, extraEnv []string, err error) {
	const name = "_odu_in_place"
	r.mu.Lock()
	defer r.mu.Unlock()
	recipes := r.recipesOf(t)[:1]
	if err := r.checkHeadersAreFound(recipes); err != nil {
		return nil, nil, err
	}
	c, err := r.nodeCopy(r.vars.perNodeSeenBy(recipes))
	if err != nil {
		return nil, nil, err
	}
	line := "exec"
	for _, word := range program {
		line += " {{quote(" + quote(word) + ")}}"
	}
	m := recipes[0].Module
	c.extra[m] += "\n[script('/bin/sh'), no-exit-message]\n" +
		c.sameSurroundings(recipes[0], name) + "\n  " + line + "\n"
	if err := c.write(); err != nil {
		return nil, nil, err
	}
	args := slices.Concat(c.location(), []string{"--", m.Path + name}, t.Args)
	return r.just.argv(args...), slices.Clone(r.carried), nil
}

// sameSurroundings is the header of a new recipe with r's parameters, and the attributes that set its folder and
// its variables.
func (c *sourceCopy) sameSurroundings(r *pipeline.Recipe, name string) string {
	f, i := c.sources.chosenHeader(r)
	places := c.placeEdits(r.Module, f)
	var text strings.Builder
	if needsNoCD(r) {
		text.WriteString("[no-cd]\n")
	}
	for _, attribute := range f.attributes(i) {
		for _, item := range attribute.items() {
			if slices.Contains([]string{"arg", "env", "no-cd", "working-directory"}, item[0].text) {
				text.WriteString("[" + f.apply(places, item[0].start, item.last().end) + "]\n")
			}
		}
	}
	header := f.statements[i]
	text.WriteString(name + f.apply(places, header.name().end, header[header.index(":")].end))
	return text.String()
}

package justfile

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// mustEvaluate reports whether leaving the variables to each node could differ from plain just, or hide a secret.
func (r *Runner) mustEvaluate() bool {
	return r.vars.anyChanging() || slices.ContainsFunc(r.vars.all, func(v *variable) bool {
		// Under `set lazy`, only the nodes that use a variable would see it fail.
		return v.needed && (v.mayHoldSecret() || isLazy(v.module) && !v.uses.Harmless() || len(v.lazySecrets()) > 0)
	})
}

// evaluate has just evaluate each variable once, and pins those that are changing.
//
// If a variable fails, just tells no value of those before it, and yet the failure may print one. So the work is cut
// into batches, each of which ends as soon as a command has given a secret or a part of one.
func (r *Runner) evaluate(ctx context.Context) error {
	secretOrPart := r.secretOrPart()
	needed := r.vars.filter(func(v *variable) bool { return v.needed && !v.onlyInNode })
	reached := map[*variable]bool{}
	start := 0
	for i, v := range needed {
		if !secretOrPart[v] || !v.uses.Changing() {
			continue
		}
		for read := range reach(needed[start:i+1], notPinned) {
			reached[read] = true
		}
		if err := r.evaluateBatch(ctx, needed[start:i+1], needed[:i+1]); err != nil {
			return err
		}
		start = i + 1
	}
	// The last batch leaves to just whether it evaluates the variables that are not needed.
	rest := r.vars.filter(func(v *variable) bool { return !v.needed && !v.onlyInNode && !reached[v] })
	if start > 0 && start == len(needed) && len(rest) == 0 {
		return nil
	}
	return r.evaluateBatch(ctx, needed[start:], slices.Concat(needed, rest))
}

// secretOrPart marks the secret variables, and those that they are built from.
func (r *Runner) secretOrPart() map[*variable]bool {
	return reach(r.vars.filter(func(v *variable) bool { return v.secret }), notPinned)
}

// evaluateBatch gets the values of batch from a copy in which only the live variables keep their expressions.
func (r *Runner) evaluateBatch(ctx context.Context, batch, live []*variable) error {
	values, err := r.probe(ctx, batch, live, nil)
	if err != nil {
		r.learnSteadySecrets(ctx, r.vars.all)
		if mayShowSecret(err, live, r.secretOrPart()) {
			err = errors.New(r.doubtfulFailure(err))
		}
		return r.just.refusal(ctx, "just cannot evaluate the justfile's variables", err)
	}
	for _, v := range batch {
		v.value = values[v]
		if !v.changing || v.perNode {
			continue
		}
		v.pinned, err = r.carryValue(v.value, v.module.Settings.Lists)
		if err != nil {
			return err
		}
	}
	return nil
}

// learnSteadySecrets gets those of the variables that are secret, not yet known, and take no command to compute.
func (r *Runner) learnSteadySecrets(ctx context.Context, variables []*variable) {
	for _, v := range variables {
		steady := v.secret && v.value == nil && !v.onlyInNode
		for read := range reach([]*variable{v}, notPinned) {
			steady = steady && (read.pinned != "" || !read.uses.Changing())
		}
		if steady {
			_, _ = r.probe(ctx, []*variable{v}, []*variable{v}, nil) // one that fails has no value to hide
		}
	}
}

const (
	valuesRecipe = "_odu_values"
	valueMark    = "odu-value "
)

// probe has one call of just print the values of the asked variables, and adds them to Fetched.
func (r *Runner) probe(ctx context.Context, asked, live []*variable, env []string) (map[*variable][]string, error) {
	dir, err := r.scratchPath("probe")
	if err != nil {
		return nil, err
	}
	c := r.newCopy(dir, r.vars.expressions(live))
	lines := map[*pipeline.Module][]string{r.top: {":"}}
	for _, v := range asked {
		expression := v.name
		if v.module.Settings.Lists {
			expression = "show(" + v.name + ")"
		}
		lines[v.module] = append(lines[v.module], echo(valueMark+v.namepath(), expression))
	}
	// The justfile's own folder for scripts may be one that a recipe has yet to make.
	args := append(c.location(), "--tempdir", dir)
	for _, m := range r.top.All() {
		if len(lines[m]) > 0 {
			c.extra[m] += scriptRecipe(valuesRecipe, lines[m])
			args = append(args, m.Path+valuesRecipe)
		}
	}
	if err := c.write(); err != nil {
		return nil, err
	}
	j := r.just
	j.Env = j.Env.With(slices.Concat(r.carried, env)...)
	out, err := j.output(ctx, args...)
	if err != nil {
		return nil, errors.New(c.withOriginalPaths(err.Error()))
	}
	return r.readValues(out, asked)
}

func (r *Runner) readValues(out string, asked []*variable) (map[*variable][]string, error) {
	printed := map[string]string{}
	for line := range strings.Lines(out) {
		if entry, ok := strings.CutPrefix(line, valueMark); ok {
			name, text := readEcho(entry)
			printed[name] = text
		}
	}
	values := map[*variable][]string{}
	for _, v := range asked {
		text, ok := printed[v.namepath()]
		if !ok {
			return nil, fmt.Errorf("just gave no value for the variable %s", v.namepath())
		}
		values[v] = []string{text}
		if v.module.Settings.Lists {
			values[v] = unquoteAll(text)
		}
		for _, item := range values[v] {
			r.Fetched = append(r.Fetched, v.name+"="+item)
		}
	}
	return values, nil
}

// scriptRecipe is the source of a recipe of our own. It is a script, since a plain line would put values in its
// shell's arguments, which every user of the machine can read. It needs nothing from the PATH, and no folder.
func scriptRecipe(header string, lines []string) string {
	return "\n[script('/bin/sh')]\n[no-cd]\n" + header + ":\n  " + strings.Join(lines, "\n  ") + "\n\n"
}

// echo is the line of a script that prints NAME=VALUE on one line, for readEcho.
func echo(name, expression string) string {
	return fmt.Sprintf(`echo "%s={{encode_uri_component(%s)}}"`, name, expression)
}

func readEcho(line string) (name, value string) {
	name, encoded, _ := strings.Cut(strings.TrimSpace(line), "=")
	value, _ = url.PathUnescape(encoded) // just encoded it
	return name, value
}

// workingDirectory is where m's backticks run.
func workingDirectory(m *pipeline.Module) string {
	return resolve(filepath.Dir(m.Source), m.Settings.WorkingDirectory)
}

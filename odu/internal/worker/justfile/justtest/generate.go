// Package justtest generates justfiles whose recipes record that they ran, and
// judges such a record against real just and against a plain model of it.
package justtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Case is one generated justfile, with its modules. Its recipes append a line
// each to the file named by $TRACE, and need Env.
type Case struct {
	recipes []*recipe // the first is the root; each depends only on later ones
	tagged  bool
}

// Env is what the recipes read from their environment, besides TRACE.
const Env = "FROM_ENV=x"

type recipe struct {
	module, name                          string // module ends in "::"
	parameter                             string // "", "v", "v='…'" or "*v"
	before, after                         []dependency
	parallel, bodyless, fails, asksCaller bool
}

type dependency struct {
	to   *recipe
	args []argument
}

// argument is an expression and its value, in which $v stands for the parameter.
type argument struct{ text, value string }

// Generate draws a Case that runs between one and 60 recipes.
func Generate() *rapid.Generator[*Case] {
	return rapid.Custom(draw).Filter(func(c *Case) bool {
		m := c.Model(true)
		return m.size <= 60 && len(m.Ready()) > 0
	})
}

func draw(t *rapid.T) *Case {
	one := dice{t}.oneIn
	c := &Case{tagged: one(2)}
	// Most cases leave out some features, lest nearly all fall back to one node.
	sequels, secrets, failures, parallel := one(2), one(2), one(2), one(2)
	count := map[string]int{}
	for i := range rapid.SampledFrom([]int{8, 9, 7, 5, 3}).Draw(t, "recipes") {
		r := &recipe{
			name:       "ci",
			parallel:   parallel && one(2),
			bodyless:   one(5),
			fails:      failures && one(6),
			asksCaller: secrets && i > 3 && one(8),
		}
		if i > 0 {
			r.module = rapid.SampledFrom([]string{"", "", "m::", "m::n::"}[:min(4, i+1)]).Draw(t, "module")
			r.name = string(rune('a' + count[r.module])) // the same names in every module
			parameters := []string{"", "", "v", fmt.Sprintf("v='d%d'", i), "*v"}
			r.parameter = rapid.SampledFrom(parameters).Draw(t, "parameter")
			count[r.module]++
		}
		c.recipes = append(c.recipes, r)
	}
	for i, r := range c.recipes {
		arguments := []argument{{"'x'", "x"}, {"'-y'", "-y"}, {"(plain / 'z')", "p/z"}}
		if r.parameter != "" {
			arguments = append(arguments, argument{"(v)", "$v"}, argument{"(v + '1')", "$v1"})
		}
		if secrets && i > 0 {
			arguments = slices.Concat([]argument{{"env('FROM_ENV')", "x"}}, arguments, []argument{{"(tick)", "t"}})
		}
		later := c.recipes[i+1:]
		if i == 0 && !one(4) {
			later = later[:min(3, len(later))] // leave room below for recipes that enclose others
		}
		for _, to := range rapid.Permutation(later).Draw(t, "order") {
			for strings.HasPrefix(to.module, r.module) && (one(3) || i == 0 && len(r.before) < 3) {
				d := dependency{to: to}
				for to.needsMore(d.args) || to.takesMore(d.args) && one(2) {
					d.args = append(d.args, rapid.SampledFrom(arguments).Draw(t, "argument"))
				}
				if sequels && one(3) && (i > 0 || one(2)) {
					r.after = append(r.after, d)
				} else {
					r.before = append(r.before, d)
				}
				if !one(5) {
					break
				}
			}
		}
	}
	return c
}

func (r *recipe) needsMore(args []argument) bool { return r.parameter == "v" && args == nil }

func (r *recipe) takesMore(args []argument) bool {
	return r.parameter == "*v" || r.parameter != "" && args == nil
}

// Files gives the sources by path. With sideBySide, a tagged root is also [parallel].
func (c *Case) Files(sideBySide bool) map[string]string {
	const variables = "plain := 'p'\ntick := `echo t`\n"
	paths := map[string]string{"": "justfile", "m::": "m/mod.just", "m::n::": "m/n.just"}
	files := map[string]string{
		"justfile":   "mod m\n" + variables,
		"m/mod.just": "mod n\n" + variables,
		"m/n.just":   variables,
	}
	for i, r := range c.recipes {
		text := "\n"
		if i == 0 && c.tagged {
			text += "[metadata('ci')]\n"
		}
		if r.parallel || i == 0 && c.tagged && sideBySide {
			text += "[parallel]\n"
		}
		files[paths[r.module]] += text + r.source()
	}
	return files
}

func (r *recipe) source() string {
	var out strings.Builder
	label := r.module + r.name
	if r.parameter == "*v" {
		out.WriteString("[positional-arguments]\n")
		label += " $#"
	}
	fmt.Fprintf(&out, "%s %s:", r.name, r.parameter)
	for i, list := range [][]dependency{r.before, r.after} {
		if i == 1 && len(list) > 0 {
			out.WriteString(" &&")
		}
		for _, d := range list {
			call := strings.TrimPrefix(d.to.module, r.module) + d.to.name
			for _, a := range d.args {
				call += " " + a.text
			}
			if len(d.args) > 0 {
				call = "(" + call + ")"
			}
			out.WriteString(" " + call)
		}
	}
	if r.parameter != "" {
		label += " {{v}}"
	}
	if r.asksCaller {
		label += " {{is_dependency()}}"
	}
	if !r.bodyless {
		fmt.Fprintf(&out, "\n  @echo \"%s\" >>\"$TRACE\"; %t", label, !r.fails)
	}
	return out.String() + "\n"
}

// GoString shows the sources when a property fails.
func (c *Case) GoString() string {
	files := c.Files(false)
	return fmt.Sprintf("\n%s\n# m\n%s\n# m::n\n%s", files["justfile"], files["m/mod.just"], files["m/n.just"])
}

// value is what r's parameter holds.
func (r *recipe) value(args []string) string {
	_, fallback, _ := strings.Cut(strings.TrimSuffix(r.parameter, "'"), "'")
	if len(args) > 0 {
		fallback = ""
	}
	return cmp.Or(strings.Join(args, " "), fallback)
}

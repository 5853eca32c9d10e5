package justfile

import (
	"fmt"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// Some secrets come to be only inside a node's own call of just: a parameter, an [env] attribute, or a variable that
// depends on the node. For those the task's copy has recipes of our own, which run just before the recipe that gets
// the value, and append it to the lane's report. So nothing is evaluated twice, or at another time.

const (
	reportRecipe   = "_odu_report"
	reportVariable = "ODU_JUST_REPORT"
	toReport       = ` >>{{quote(env_var('` + reportVariable + `'))}}`
)

// looksSecret reports whether the value of an expression may have to be masked: for the name that it gets, or for
// text that would surround a password, as in an address.
func looksSecret(name string, uses pipeline.Uses) bool {
	computed := uses.Backtick || len(uses.Functions)+len(uses.Variables) > 0
	if mask.SecretName(name) || computed && mask.AddressName(name) {
		return true
	}
	const unknown = "k3Jq9ZpW7vTb2LmA"
	sample := strings.Join(uses.Texts, unknown) + unknown
	return !uses.Backtick && strings.ContainsAny(sample, "@=") && len(mask.Secrets([]string{"x=" + sample}, nil)) > 0
}

// mayHoldSecret reports whether v's value must be known before any log is written. Besides those that look secret,
// that is a variable which may put an address or a setting together from others.
func (v *variable) mayHoldSecret() bool {
	if v.secret || v.constant {
		return v.secret
	}
	for read := range reach([]*variable{v}, notPinned) {
		if read.uses.Mentions([]string{"@", "="}) {
			return true
		}
	}
	return false
}

// secretEnv is an [env] attribute that looks secret.
type secretEnv struct {
	name, value statement
	uses        pipeline.Uses
}

// secretEnvs finds them on the header at statement i.
func (s *sources) secretEnvs(m *pipeline.Module, f *file, i int) []secretEnv {
	var found []secretEnv
	for _, attribute := range f.attributes(i) {
		for _, item := range attribute.items() {
			if item[0].text != "env" {
				continue
			}
			arguments := item[1:].items()
			name, value := arguments[0], arguments[1]
			uses := f.uses(value, nil).Expand(s, m)
			// A name that is computed is judged when it is reported.
			computed := len(name) > 1 || !name[0].isString()
			if computed && !f.uses(name, nil).Changing() || looksSecret(f.textOf(name), uses) {
				found = append(found, secretEnv{name, value, uses})
			}
		}
	}
	return found
}

// secretParameters lists those whose values may have to be masked. What a command or a caller gives one does not
// show in its text.
func (s *sources) secretParameters(r *pipeline.Recipe) []pipeline.Parameter {
	var found []pipeline.Parameter
	for _, p := range r.Parameters {
		uses := pipeline.UsesOf(s, r.Module, p.Default)
		if looksSecret(p.Name, uses) || uses.Changing() || mask.AddressName(p.Name) {
			found = append(found, p)
		}
	}
	return found
}

// getsSecrets reports whether r has a parameter or an attribute to report.
func (s *sources) getsSecrets(r *pipeline.Recipe) bool {
	for f, i := range s.headers(r) {
		if len(s.secretEnvs(r.Module, f, i)) > 0 {
			return true
		}
	}
	return len(s.secretParameters(r)) > 0
}

// checkSecretsCanBeReported refuses a secret [env] value that could be learnt only by computing it too early.
func (l *Loaded) checkSecretsCanBeReported() error {
	for _, t := range l.Graph.Tasks {
		for _, r := range l.recipesOf(t)[1:] {
			for f, i := range l.sources.headers(r) {
				for _, env := range l.sources.secretEnvs(r.Module, f, i) {
					if env.uses.Changing() {
						return api.Refuse(api.PipelineRefused,
							"cannot mask the [env] value %s of %q, since that runs inside the one node %q: "+
								"make it an exported parameter with that default, or an exported variable",
							f.textOf(env.name), r.Namepath, t.ID)
					}
				}
			}
		}
	}
	return nil
}

// reportVariables gives the recipes to name on the command line, before the task's, to report those that are secret.
func (c *sourceCopy) reportVariables(perNode []*variable) []string {
	var recipes []string
	for i, v := range perNode {
		if !v.secret {
			continue
		}
		name := fmt.Sprintf("%s_%d", valuesRecipe, i)
		c.extra[v.module] += scriptRecipe(name, []string{echo(v.name, asText(v.name)) + toReport})
		recipes = append(recipes, v.module.Path+name)
	}
	return recipes
}

// reportRecipes gives each recipe a first dependency for each of its secrets. With alone, it loses all others.
// With mark, the first report of all also prints evaluatedMark.
func (c *sourceCopy) reportRecipes(recipes []*pipeline.Recipe, alone, mark bool) {
	for _, m := range c.top.All() {
		c.extra[m] += "unexport " + reportVariable + "\n"
	}
	hasReporter := map[*pipeline.Module]bool{}
	for _, r := range recipes {
		if !hasReporter[r.Module] {
			hasReporter[r.Module] = true
			line := echo("{{encode_uri_component(_odu_name)}}", "_odu_value") + toReport
			lines := []string{"printf '{{_odu_mark}}'", line}
			c.extra[r.Module] += scriptRecipe(reportRecipe+" _odu_mark _odu_name _odu_value", lines)
		}
		for f, i := range c.sources.headers(r) {
			header := f.statements[i]
			start := header[header.index(":")].end
			end := start
			if alone {
				end = header.last().end
			}
			reports := c.reportsOf(r, f, i, mark && r == recipes[0])
			c.edits[f] = append(c.edits[f], f.replaceWords(start, end, reports+" "))
		}
	}
}

// reportsOf gives the dependencies that report the secrets of the header at statement i.
func (c *sourceCopy) reportsOf(r *pipeline.Recipe, f *file, i int, mark bool) string {
	var reports strings.Builder
	report := func(name, value string) {
		printed := ""
		if mark && reports.Len() == 0 {
			printed = strings.TrimSpace(evaluatedMark) + `\n`
		}
		fmt.Fprintf(&reports, " (%s '%s' %s %s)", reportRecipe, printed, name, value)
	}
	for _, p := range c.sources.secretParameters(r) {
		report(quote(p.Name), asText(p.Name))
		if p.Kind != "singular" { // each of its arguments is a secret by itself, as each line of a value is
			report(quote(p.Name), "replace("+asText(p.Name)+`, ' ', "\n")`)
		}
	}
	// A dependency cannot see an [env] value, so that moves to a variable, which both can.
	for _, env := range c.sources.secretEnvs(r.Module, f, i) {
		name, value := c.asVariable(r.Module, f, env.name), c.asVariable(r.Module, f, env.value)
		report(asText(name), asText(value))
		if len(env.value) > 1 || !env.value[0].isString() || env.value[0].text[0] == 'f' {
			c.edits[f] = append(c.edits[f], f.replaceExpression(env.value[0].start, env.value.last().end, value))
		}
	}
	if mark && reports.Len() == 0 {
		report("''", "''")
	}
	return reports.String()
}

// asVariable adds a variable with an expression from f to m's copy, and gives its name.
func (c *sourceCopy) asVariable(m *pipeline.Module, f *file, expression statement) string {
	name := fmt.Sprintf("_odu_env_%d", len(c.extra[m])) // the length grows, so the name is new
	text := f.apply(c.placeEdits(m, f), expression[0].start, expression.last().end)
	c.extra[m] += name + " := (" + text + ")\n"
	return name
}

// asText is an expression for a variable's value as one string, also if that is a list.
func asText(variable string) string { return "f'{{" + variable + "}}'" }

// checkHeadersAreFound guards against a copy in which a recipe would keep dependencies that are nodes of their own.
func (l *Loaded) checkHeadersAreFound(recipes []*pipeline.Recipe) error {
	for _, r := range recipes {
		if f, _ := l.sources.chosenHeader(r); f == nil {
			return api.Refuse(api.PipelineRefused,
				"cannot find where the recipe %q is written: import its file by a plain path", r.Namepath)
		}
	}
	return nil
}

package justtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Evaluation is a generated project that tests what just evaluates, and when: its variables, defaults and dotenv
// files read what its recipes rewrite. Nothing in it runs in parallel, so just's own trace is the one right answer.
// Its commands need TRACE, and ROOT for the project's folder.
type Evaluation struct {
	Files map[string]string
	// Sharded says that the recipe named "shard" is, and is to be run with ShardEnv.
	Sharded bool
}

// ShardEnv is what the one shard that is compared gets. Plain just gets it for the whole run.
var ShardEnv = []string{"ODU_SHARD_INDEX=2", "ODU_SHARD_TOTAL=3"}

// commandMark starts a line of the trace that a backtick or a dotenv command wrote.
const commandMark = "command "

// Features are what an Evaluation may use beyond just 1.48.
type Features struct {
	Newest bool // functions, lists, dotenv commands, `set no-cd`, and expressions in attributes
	Shards bool
}

// Evaluations draws an Evaluation.
func Evaluations(features Features) *rapid.Generator[*Evaluation] {
	return rapid.Custom(func(t *rapid.T) *Evaluation {
		d := dice{t}
		p := project{expressions: expressions{dice: d, failures: d.oneIn(3)}, Features: features}
		p.Shards = p.Shards && d.oneIn(4)
		return p.generate()
	})
}

// project is an Evaluation in the making.
type project struct {
	expressions
	Features
}

// module is the source of one module so far.
type module struct {
	strings.Builder
	path                 string // with a final "::"
	variables, functions []string
}

// target is a recipe that earlier ones may depend on.
type target struct {
	module             *module
	name               string
	takesOne, needsOne bool // argument
}

func (p *project) generate() *Evaluation {
	files := map[string]string{"f": "one\n", "g": "two\n", "part.sh": "echo ${ODU_SHARD_INDEX:-0}\n"}
	for _, path := range []string{".env", "m/.env", "m/vars", "vars"} {
		if !p.oneIn(4) {
			files[path] = "DOT=" + path + "\n"
		}
	}
	top, inner, outside := p.module(""), p.module("m::"), p.module("outside::")
	top.WriteString("mod m\nmod outside\n" + p.pick("", "import? 'late.just'\n", "mod? late\n"))
	p.recipe(outside, "deploy", nil)

	var targets []target
	for i := range 2 + p.roll(4) {
		m := top
		if p.oneIn(3) {
			m = inner
		}
		targets = append(targets, p.recipe(m, fmt.Sprint("r", i), targets))
	}
	if p.Shards {
		fmt.Fprintf(top, "part := %s\nderived := part + %s\n", p.perShard(), p.pick(append(top.variables, "''")...))
		top.WriteString("[metadata('odu:shard=3')]\nshard:\n  @echo \"shard {{derived}}\" >>\"$TRACE\"\n")
		targets = append(targets, target{module: top, name: "shard"})
	}
	p.recipe(top, "ci", targets)
	files["justfile"], files["m/mod.just"], files["outside.just"] = top.String(), inner.String(), outside.String()
	return &Evaluation{Files: files, Sharded: p.Shards}
}

// module draws a module's settings, variables and functions.
func (p *project) module(path string) *module {
	m := &module{path: path}
	dotenv := []string{"", "", "set dotenv-load\n", "set dotenv-override\n", "set dotenv-path := 'vars'\n"}
	others := []string{"set lazy\n", "set export\n"}
	if p.failures {
		dotenv = append(dotenv, "set dotenv-required\n")
	}
	if p.Newest {
		m.WriteString("set unstable\n")
		command := `echo "%sdotenv" >>"$TRACE"; read v <"$ROOT/f"; echo "DOT=$v${PWD#"$ROOT"}"`
		dotenv = append(dotenv, "set dotenv-command := '"+fmt.Sprintf(command, commandMark)+"'\n")
		others = append(others, "set no-cd\n", "set lists\n")
	}
	m.WriteString(p.pick(dotenv...))
	for i, setting := range others {
		if p.oneIn(3 + 2*i) {
			m.WriteString(setting)
		}
	}
	for i := range p.roll(4) {
		// Secret-looking names take another way through Odu, and just goes by the alphabet.
		name := fmt.Sprint(p.pick("a", "token", "z"), i)
		prefix := p.pick("", "", "", "", "export ", "eager ")
		fmt.Fprintf(m, "%s%s := %s\n", prefix, name, p.draw(m.variables, m.functions))
		m.variables = append(m.variables, name)
		if p.Newest && p.oneIn(4) {
			fmt.Fprintf(m, "fn%d(x) := x + %s\n", i, p.draw(m.variables, nil))
			m.functions = append(m.functions, fmt.Sprint("fn", i))
		}
	}
	return m
}

// recipe adds a recipe to m, which may depend on the targets.
func (p *project) recipe(m *module, name string, targets []target) target {
	r := target{module: m, name: name}
	m.WriteString("\n")
	if p.oneIn(6) {
		value := "'literal'"
		if p.Newest {
			value = p.draw(m.variables, m.functions)
		}
		fmt.Fprintf(m, "[env('%s', %s)]\n", p.pick("ATTRIBUTE", "ATTRIBUTE_KEY"), value)
	}
	header, parameter := name, p.pick("p", "secret")
	visible := m.variables
	if p.oneIn(2) {
		if p.oneIn(4) {
			fmt.Fprintf(m, "[arg('%s', pattern='%s')]\n", parameter, p.pick("one|two", "[^!]*"))
		}
		r.takesOne, r.needsOne = true, name != "ci" && p.oneIn(3)
		header += " " + p.pick("", "", "$") + parameter
		if !r.needsOne {
			header += "=" + p.draw(m.variables, m.functions)
		}
		visible = append(slices.Clip(visible), parameter, parameter)
	}
	m.WriteString(header + ":" + p.dependencies(r, targets, visible) + "\n")
	if !p.oneIn(4) {
		m.WriteString(p.body(m, name, visible))
	}
	return r
}

func (p *project) dependencies(from target, targets []target, visible []string) string {
	var before, after string
	for _, to := range targets {
		isRoot := from.name == "ci"
		wanted := isRoot && !p.oneIn(5) || !isRoot && p.oneIn(4)
		if !wanted || !strings.HasPrefix(to.module.path, from.module.path) {
			continue
		}
		call := strings.TrimPrefix(to.module.path, from.module.path) + to.name
		if to.needsOne || to.takesOne && p.oneIn(3) {
			argument := p.pick("'one'", "'two'", "'three'")
			if p.oneIn(6) {
				argument = p.draw(visible, from.module.functions)
			}
			call = "(" + call + " " + argument + ")"
		}
		if p.oneIn(10) {
			after += " " + call
		} else {
			before += " " + call
		}
	}
	if after != "" {
		return before + " &&" + after
	}
	return before
}

// body writes what the recipe sees to the trace, and then changes what others may read.
func (p *project) body(m *module, name string, visible []string) string {
	seen := `${DOT:-} ${LATE:-} ${ATTRIBUTE:-}${ATTRIBUTE_KEY:-} ${p:-}${secret:-} ${a0:-}${token0:-}${z0:-}` +
		` ${PWD#"$ROOT"} {{` + p.draw(visible, m.functions) + "}}"
	if len(visible) > 0 {
		seen += " {{" + visible[len(visible)-1] + "}}"
	}
	change := p.pick("", "", "echo "+name+" >f", "echo "+name+" >g", "echo DOT="+name+" >.env",
		"echo DOT="+name+" | tee vars m/vars >m/.env", "rm -f .env vars m/.env", "rm -f f",
		`echo "export LATE := 'late'; oops" >late.just`, `echo "export LATE := 'late'" >late.just`,
		"echo oops >>justfile", "rm -f m/mod.just outside.just")
	if p.failures && p.oneIn(8) {
		change = "exit 1"
	}
	return fmt.Sprintf("  @echo \"%s%s %s\" >>\"$TRACE\"; cd \"$ROOT\"; %s\n", m.path, name, seen, change)
}

// GoString shows the sources when a property fails.
func (e *Evaluation) GoString() string {
	var out strings.Builder
	for _, path := range slices.Sorted(maps.Keys(e.Files)) {
		fmt.Fprintf(&out, "\n-- %s --\n%s", path, e.Files[path])
	}
	return out.String()
}

// MayRefuse reports whether err is one of the documented refusals that an Evaluation can run into.
func MayRefuse(err error) bool {
	refusals := []string{"runs inside the one node", "runs nothing", "write `eager` before it", "install just 1.56"}
	return err != nil && slices.ContainsFunc(refusals, func(words string) bool {
		return strings.Contains(err.Error(), words)
	})
}

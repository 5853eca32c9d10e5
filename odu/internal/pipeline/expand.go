package pipeline

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/odu-ci/odu/odu/api"
)

// Arguments can multiply calls at every level of a justfile.
const (
	maxCalls = 20_000
	maxLinks = 500_000
)

// invocation is a recipe with one argument list, before it is known whether it can be a node.
type invocation struct {
	*definition
	args          []string
	opaque        bool // the arguments are not all literal, so only their number is known
	typed         bool // the user asked for it, so its arguments are the words of a command line
	before, after []*invocation
	isNode        bool // just has something to do for the recipe itself
	runsFirst     bool // its node comes before all its dependencies
	checksLate    bool // as a dependency it runs an [env] command before a check that may fail
	placement
}

func (v *invocation) hasTypedOptions() bool { return v.typed && len(v.args) > 0 && v.takesOptions() }

// definition is a recipe and what was worked out about it.
type definition struct {
	*Recipe
	options      options
	isDependency bool                   // it calls is_dependency()
	invocations  map[string]*invocation // by their arguments
	all          []*invocation          // in the order in which they were found
}

// expansion finds every invocation under a root.
type expansion struct {
	index
	definitions  map[*Recipe]*definition
	used         []*Recipe
	variables    map[string]value
	calls, links int
}

func (e *expansion) define(r *Recipe) (*definition, error) {
	if d := e.definitions[r]; d != nil {
		return d, nil
	}
	if len(r.Attribute("confirm")) > 0 {
		return nil, api.Refuse(api.PipelineRefused, "recipe %q has [confirm], and in CI nobody can answer: "+
			"take it out of the pipeline, or drop the attribute", r.Namepath)
	}
	if r.Namepath == api.SetupName {
		return nil, api.Refuse(api.PipelineRefused,
			"the name %s belongs to the node that prepares a lane: rename that recipe", api.SetupName)
	}
	options, err := readOptions(r)
	if err != nil {
		return nil, err
	}
	r.Targets, err = e.targets(r)
	if err != nil {
		return nil, err
	}
	d := &definition{Recipe: r, options: options, invocations: map[string]*invocation{}}
	d.isDependency = slices.Contains(r.Uses(e.source).Functions, "is_dependency")
	e.definitions[r] = d
	e.used = append(e.used, r)
	return d, nil
}

// top gives the root's invocation or, if there are calls, a nameless one that runs them side by side.
func (e *expansion) top(root *Recipe, calls []wanted) (*invocation, error) {
	if len(calls) == 0 {
		return e.invoke(root, nil, false)
	}
	top := &invocation{definition: &definition{Recipe: &Recipe{Attributes: []any{"parallel"}}}}
	for _, call := range calls {
		var args []value
		for _, text := range call.args {
			args = append(args, value{text: text, known: true})
		}
		v, err := e.invoke(call.recipe, args, call.typed)
		if err != nil {
			return nil, err
		}
		top.before = append(top.before, v)
	}
	return top, nil
}

// invoke gives the invocation of r with args, and finds all below it if it is new.
func (e *expansion) invoke(r *Recipe, args []value, typed bool) (*invocation, error) {
	d, err := e.define(r)
	if err != nil {
		return nil, err
	}
	v := &invocation{definition: d, typed: typed}
	v.opaque = slices.ContainsFunc(args, func(a value) bool { return !a.known })
	if v.opaque {
		args = make([]value, len(args))
	}
	for _, arg := range args {
		v.args = append(v.args, arg.text)
	}
	key := fmt.Sprintf("%t%q", v.opaque, v.args)
	if known := d.invocations[key]; known != nil {
		return known, nil
	}
	d.invocations[key] = v
	d.all = append(d.all, v)
	e.calls++
	e.links += len(r.Targets)
	if e.calls > maxCalls || e.links > maxLinks {
		return nil, api.Refuse(api.PipelineRefused,
			"the pipeline is too large at recipe %q: the limit is %d calls of recipes and %d dependencies. "+
				"Split it, and choose a part with --root", r.Namepath, maxCalls, maxLinks)
	}
	s := scope{source: e.source, module: r.Module, owner: r.Name, variables: e.variables}
	if v.hasTypedOptions() {
		args = make([]value, len(r.Parameters)) // only just knows which word goes to which parameter
	}
	s.bind(r, args)
	if err := e.invokeDependencies(v, &s); err != nil {
		return nil, err
	}
	v.isNode = e.hasWork(r)
	v.checksLate = len(v.args) > 0 && v.doubtfulParameter(s.parameters) != "" &&
		UsesOf(e.source, r.Module, r.envExpressions()...).RunsCommand()
	v.placeEntry(e.entryEffect(v, s.parameters))
	return v, nil
}

func (e *expansion) invokeDependencies(v *invocation, s *scope) error {
	for i, dependency := range v.Dependencies {
		values := s.evalAll(dependency.Arguments)
		if dependency.Star != nil {
			clear(values) // it is called once for each item of a list, so no argument list is known
		}
		child, err := e.invoke(v.Targets[i], values, false)
		if err != nil {
			return err
		}
		if i < v.Priors {
			v.before = append(v.before, child)
		} else {
			v.after = append(v.after, child)
		}
	}
	return nil
}

// linkLookalikes makes each opaque invocation depend on those that it may turn
// out to equal. just would run them once, so they must share a node.
func (e *expansion) linkLookalikes() {
	for _, r := range e.used {
		all := e.definitions[r].all
		for _, v := range all {
			if !v.opaque {
				continue
			}
			for _, other := range all {
				if other != v && len(other.args) == len(v.args) {
					v.before = append(v.before, other)
				}
			}
		}
	}
}

// id is the node id. Characters that mean something in one are percent-encoded,
// and a long argument list is cut and told apart by a hash.
func (v *invocation) id() string {
	if len(v.args) == 0 {
		return v.Namepath
	}
	var text strings.Builder
	for i, arg := range v.args {
		if i > 0 {
			text.WriteByte(',')
		}
		for _, r := range arg {
			// GitHub refuses four-byte characters in a status.
			if unicode.IsPrint(r) && r <= 0xFFFF && !strings.ContainsRune("%,@()", r) {
				text.WriteRune(r)
				continue
			}
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&text, "%%%02X", b)
			}
		}
	}
	args := text.String()
	if len(args) > 64 {
		sum := sha256.Sum256([]byte(args))
		args = fmt.Sprintf("%s~%x", strings.ToValidUTF8(args[:48], ""), sum[:8])
	}
	return v.Namepath + "(" + args + ")"
}

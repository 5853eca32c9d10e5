package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// just enters a recipe before it runs the dependencies: it evaluates the [env] attributes and the defaults, and
// checks the arguments. A node does that after them, and a recipe that is no node never does. This file finds the
// calls for which that makes a difference.

// entryEffect names what entering the call does that could fail or could see the dependencies' work, or is "".
func (e *expansion) entryEffect(v *invocation, parameters map[string]value) string {
	if !e.canWait(v.Recipe, v.envExpressions()...) {
		return "an [env] attribute"
	}
	if v.hasTypedOptions() {
		return "the options"
	}
	for _, p := range v.Parameters[min(len(v.args), len(v.Parameters)):] {
		if !e.canWait(v.Recipe, p.Default) {
			return "the default of " + p.Name
		}
	}
	if name := v.doubtfulParameter(parameters); name != "" {
		return "the [arg] check of " + name
	}
	return ""
}

// doubtfulParameter names a parameter whose [arg] check may fail, or is "".
func (v *invocation) doubtfulParameter(parameters map[string]value) string {
	for i, p := range v.Parameters {
		values := []value{parameters[p.Name]}
		if p.variadic() && (i < len(v.args) || p.Default == nil) {
			values = nil
			for _, text := range v.args[min(i, len(v.args)):] {
				values = append(values, value{text: text, known: !v.opaque})
			}
		}
		if !p.surelyAccepts(values) {
			return p.Name
		}
	}
	return ""
}

// canWait reports whether the expressions may be left to r's own node, or be dropped if it has none.
func (e *expansion) canWait(r *Recipe, expressions ...any) bool {
	uses := UsesOf(e.source, r.Module, expressions...)
	if e.hasWork(r) && uses.Mentions(NodeVariables) {
		return true // only the node has these values
	}
	// With lists, any function can fail: it may be given a list where it wants a string.
	return uses.Harmless() && (!r.Module.Settings.Lists || len(uses.Functions) == 0)
}

// hasWork reports whether just does anything for r between the dependencies before "&&" and those after it.
func (e *expansion) hasWork(r *Recipe) bool {
	return len(r.Body) > 0 || len(r.Attribute("script")) > 0 || len(r.Attribute("cache")) > 0 ||
		!UsesOf(e.source, r.Module, r.Attribute("working-directory")...).Harmless()
}

// placeEntry makes sure that an effect of entering v comes before its dependencies.
func (v *invocation) placeEntry(effect string) {
	switch {
	case effect == "":
	case len(v.before) == 0:
		v.isNode = true
	case !v.isNode && len(v.after) == 0:
		// With no body to wait for them, the recipe itself can run first.
		v.isNode, v.runsFirst = true, true
	default:
		v.require(fmt.Sprintf("just evaluates %s in %s before the dependencies run", effect, v.Namepath))
	}
}

// surelyAccepts reports whether the values are known to pass the parameter's [arg] checks.
func (p Parameter) surelyAccepts(values []value) bool {
	if p.Min != nil && len(values) < *p.Min || p.Max != nil && len(values) > *p.Max {
		return false
	}
	if p.Pattern == nil {
		return true
	}
	for _, v := range values {
		matches := func(pattern string) bool { return surelyMatches(pattern, v.text) }
		if !v.known || !slices.ContainsFunc(Strings(p.Pattern), matches) {
			return false
		}
	}
	return true
}

// surelyMatches is false wherever just's regular expressions and Go's may differ: beyond ASCII, and in the
// operations on character classes, which Go lacks.
func surelyMatches(pattern, text string) bool {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || r == '\v' }) {
		return false
	}
	for _, foreign := range []string{"&&", "--", "~~", "[[", "[^[", `\<`, `\>`} {
		if strings.Contains(pattern, foreign) {
			return false
		}
	}
	matched, err := regexp.MatchString("^(?:"+pattern+")$", text)
	return err == nil && matched
}

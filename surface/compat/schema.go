package compat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/schemas"
)

// A comparison walks two versions of one schema. An input must still accept all
// that it did. An output must still give all that it did, in forms that it had.
type comparison struct {
	*changes
	what             string
	input            bool
	wasRoot, nowRoot *jsonschema.Schema
	// seen ends the walk of a recursive type.
	seen map[[2]*jsonschema.Schema]bool
}

func (c *changes) compareSchemas(what string, input bool, was, now *jsonschema.Schema) {
	was = cmp.Or(was, &jsonschema.Schema{})
	now = cmp.Or(now, &jsonschema.Schema{})
	comparison{c, what, input, was, now, map[[2]*jsonschema.Schema]bool{}}.compare("", was, now)
}

func (c comparison) report(path, format string, args ...any) {
	where := c.what
	if path != "" {
		where += " " + strconv.Quote(strings.TrimPrefix(path, "."))
	}
	c.add(where, format, args...)
}

// plain returns what s is apart from references and null.
func plain(root, s *jsonschema.Schema) (_ *jsonschema.Schema, nullable bool) {
	if s == nil {
		return &jsonschema.Schema{}, false
	}
	s, nullable = schemas.NotNull(schemas.Resolve(root, s))
	return schemas.Resolve(root, s), nullable
}

func (c comparison) compare(path string, was, now *jsonschema.Schema) {
	was, wasNullable := plain(c.wasRoot, was)
	now, nowNullable := plain(c.nowRoot, now)
	wasType, nowType := typeOf(was), typeOf(now)
	if c.input && nowType == anyValue || !c.input && (wasType == anyValue || wasType == "null") {
		return
	}
	if c.input && wasNullable && !nowNullable {
		c.report(path, "it no longer accepts null")
	}
	if !c.input && nowNullable && !wasNullable {
		c.report(path, "it may now be null")
	}
	if c.seen[[2]*jsonschema.Schema{was, now}] {
		return
	}
	c.seen[[2]*jsonschema.Schema{was, now}] = true

	widened := wasType == "integer" && nowType == "number"
	narrowed := wasType == "number" && nowType == "integer"
	if wasType != nowType && (!c.input || !widened) && (c.input || !narrowed) {
		c.report(path, "its type changed from %s to %s", wasType, nowType)
		return
	}
	c.compareValues(path, was, now)
	if c.input {
		c.compareLimits(path, was, now)
	}
	switch wasType {
	case "union":
		c.compareUnions(path, was, now)
	case "struct":
		c.compareFields(path, was, now)
	case "map":
		c.compare(path+"[]", schemas.Values(was), schemas.Values(now))
	case "array":
		c.compare(path+"[]", was.Items, now.Items)
	}
}

const anyValue = "any value"

func typeOf(s *jsonschema.Schema) string {
	switch {
	case s.Properties != nil:
		return "struct"
	case schemas.Choices(s) != nil:
		return "union"
	case s.Type == "object":
		return "map"
	case s.Type == "" && (s.AllOf != nil || schemas.Literals(s) != nil):
		return "custom"
	case s.Type == "":
		return anyValue
	}
	return s.Type
}

// compareValues allows a new value of an enum, in an output too: a client reads it as a plain string.
func (c comparison) compareValues(path string, was, now *jsonschema.Schema) {
	before, after := schemas.Literals(was), schemas.Literals(now)
	if c.input && before == nil && after != nil {
		c.report(path, "it now accepts only %s", text(after))
	}
	for _, value := range before {
		kept := slices.ContainsFunc(after, func(other any) bool { return reflect.DeepEqual(value, other) })
		if after != nil && !kept {
			c.report(path, "the value %s was removed", text(value))
		}
	}
	wasFormat := cmp.Or(was.Format, was.ContentEncoding, "plain")
	nowFormat := cmp.Or(now.Format, now.ContentEncoding, "plain")
	if wasFormat != nowFormat {
		c.report(path, "its format changed from %s to %s", wasFormat, nowFormat)
	}
	if text(was.AllOf) != text(now.AllOf) || text(was.Not) != text(now.Not) {
		c.report(path, "its hand-written allOf or not changed, which may break clients")
	}
}

func (c comparison) compareLimits(path string, was, now *jsonschema.Schema) {
	const lower, upper = 1, -1 // the direction in which the limit gets tighter
	for _, limit := range []struct {
		name     string
		tighter  int
		was, now any
	}{
		{"minimum", lower, was.Minimum, now.Minimum},
		{"maximum", upper, was.Maximum, now.Maximum},
		{"exclusiveMinimum", lower, was.ExclusiveMinimum, now.ExclusiveMinimum},
		{"exclusiveMaximum", upper, was.ExclusiveMaximum, now.ExclusiveMaximum},
		{"minLength", lower, was.MinLength, now.MinLength},
		{"maxLength", upper, was.MaxLength, now.MaxLength},
		{"minItems", lower, was.MinItems, now.MinItems},
		{"maxItems", upper, was.MaxItems, now.MaxItems},
		{"minProperties", lower, was.MinProperties, now.MinProperties},
		{"maxProperties", upper, was.MaxProperties, now.MaxProperties},
	} {
		before, after := number(limit.was), number(limit.now)
		if after != nil && (before == nil || after.Cmp(before) == limit.tighter) {
			c.report(path, "its %s was tightened to %s", limit.name, text(limit.now))
		}
	}
	if now.Pattern != "" && now.Pattern != was.Pattern {
		c.report(path, "it must now match %s", now.Pattern)
	}
	if now.MultipleOf != "" && now.MultipleOf != was.MultipleOf {
		c.report(path, "it must now be a multiple of %s", now.MultipleOf)
	}
	if now.UniqueItems && !was.UniqueItems {
		c.report(path, "its items must now be unique")
	}
}

// number is nil for a limit that is not set.
func number(limit any) *big.Rat {
	if limit == json.Number("") {
		return nil
	}
	n, _ := new(big.Rat).SetString(text(limit))
	return n
}

func text(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}

func (c comparison) compareFields(path string, was, now *jsonschema.Schema) {
	for name, old := range was.Properties.FromOldest() {
		place := path + "." + name
		current := schemas.Property(now, name)
		if current == nil {
			c.report(place, "the field was removed or renamed")
			continue
		}
		if !c.input && slices.Contains(was.Required, name) && !slices.Contains(now.Required, name) {
			c.report(place, "the field may now be missing")
		}
		// An object's default is {}, which only leads to the defaults of its fields.
		isObject := text(current.Default) == "{}" || text(old.Default) == "{}"
		if c.input && !isObject && !slices.Contains(was.Required, name) && text(old.Default) != text(current.Default) {
			c.report(place, "its default changed from %s to %s", text(old.Default), text(current.Default))
		}
		c.compare(place, old, current)
	}
	if !c.input {
		return
	}
	for _, name := range now.Required {
		if !slices.Contains(was.Required, name) {
			c.report(path+"."+name, "the field is now required")
		}
	}
	if schemas.IsFalse(now.AdditionalProperties) && !schemas.IsFalse(was.AdditionalProperties) {
		c.report(path, "it no longer accepts unknown fields")
	}
}

func (c comparison) compareUnions(path string, was, now *jsonschema.Schema) {
	old, current := schemas.UnionOf(c.wasRoot, was), schemas.UnionOf(c.nowRoot, now)
	if old == nil || current == nil {
		c.compareChoices(path, schemas.Choices(was), schemas.Choices(now))
		return
	}
	if old.Tag != current.Tag {
		c.report(path, "its tag changed from %q to %q", old.Tag, current.Tag)
		return
	}
	for _, name := range old.Names {
		if current.Variants[name] == nil {
			c.report(path, "the variant %q was removed", name)
		} else {
			c.compare(path+"("+name+")", old.Variants[name], current.Variants[name])
		}
	}
	for _, name := range current.Names {
		if !c.input && old.Variants[name] == nil {
			c.report(path, "the variant %q is new, and older Go clients cannot decode it", name)
		}
	}
}

// compareChoices pairs the choices of a union without a tag by their order.
func (c comparison) compareChoices(path string, was, now []*jsonschema.Schema) {
	if len(now) < len(was) || !c.input && len(now) > len(was) {
		c.report(path, "it had %d choices, and now has %d", len(was), len(now))
		return
	}
	for i := range was {
		c.compare(fmt.Sprintf("%s(%d)", path, i+1), was[i], now[i])
	}
}

package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/surface/internal/gotype"
)

// checkTags finds the tags of a field that the encoder refuses, or that would give it a wrong schema.
func checkTags(f reflect.StructField) error {
	if err := checkJSONTag(f); err != nil {
		return err
	}
	return checkKeywords(f)
}

func checkJSONTag(f reflect.StructField) error {
	if gotype.IsEmbedded(f) {
		return nil
	}
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	switch {
	case f.Anonymous && name == "":
		return errors.New("it is embedded, but is no struct; give it a name in its json tag")
	case hasOption(f, "inline") || hasOption(f, "embed"):
		return errors.New("a tag cannot inline a field; embed the struct instead")
	case isEmptyStruct(f) && standsForPointer(f.Type):
		return fmt.Errorf("omitempty cannot tell an unset %s from null; use omitzero", f.Type)
	case hasOption(f, "string") && !isNumber(gotype.Deref(f.Type)):
		return errors.New("the option string is only for numbers")
	case !slices.ContainsFunc(options(f), isUnusual):
		return nil
	}
	// The decoder judges a struct's tags when it first meets the struct, whatever the input.
	alone := reflect.StructOf([]reflect.StructField{{Name: "Field", Type: f.Type, Tag: f.Tag}})
	err := json.Unmarshal([]byte("{}"), reflect.New(alone).Interface())
	if failure, ok := errors.AsType[*json.SemanticError](err); ok {
		return failure.Err
	}
	return nil
}

func isUnusual(option string) bool { return option != "omitzero" && option != "omitempty" }

func isNumber(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 }

// checkKeywords finds what the reflector would drop in silence from a jsonschema tag.
func checkKeywords(f reflect.StructField) error {
	const escapedComma = `\,`
	tag := strings.ReplaceAll(f.Tag.Get("jsonschema"), escapedComma, " ")
	previous := ""
	for keyword := range strings.SplitSeq(tag, ",") {
		name, value, hasValue := strings.Cut(keyword, "=")
		isFlag := slices.Contains([]string{"", "required", "nullable", "uniqueItems"}, name)
		if previous == "pattern" && !hasValue && !isFlag {
			return errors.New(`its pattern ends at a comma; write a comma within it as \\,`)
		}
		if name == "default" && isNumber(gotype.Deref(f.Type)) && !describesItself(f) {
			if _, err := strconv.ParseFloat(value, 64); err != nil {
				return fmt.Errorf("its default %q is not a number", value)
			}
		}
		previous = name
	}
	return nil
}

// describesItself reports whether the JSON of a numeric field may be something other than a number.
func describesItself(f reflect.StructField) bool {
	return gotype.Opaque(gotype.Deref(f.Type)) || strings.Contains(f.Tag.Get("jsonschema"), "type=")
}

func options(f reflect.StructField) []string { return strings.Split(f.Tag.Get("json"), ",")[1:] }

func hasOption(f reflect.StructField, option string) bool { return slices.Contains(options(f), option) }

func isOptional(f reflect.StructField) bool {
	return hasOption(f, "omitzero") || hasOption(f, "omitempty")
}

func isEmptyStruct(f reflect.StructField) bool {
	whole := f.Type.Kind() == reflect.Struct || f.Type.Kind() == reflect.Array
	return whole && hasOption(f, "omitempty") && !hasOption(f, "omitzero")
}

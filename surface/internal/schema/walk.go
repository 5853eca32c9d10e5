package schema

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface/internal/gotype"
)

type (
	enum      interface{ Enum() []string }
	described interface{ JSONSchema() *jsonschema.Schema }
	extended  interface{ JSONSchemaExtend(*jsonschema.Schema) }
)

func is[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// A Type is a Go type that has a JSON form, with all the types within it.
type Type struct {
	root reflect.Type
	// parts lists, for each type, the types directly within it.
	parts map[reflect.Type][]reflect.Type
	// handWritten says that the program wrote some of the schema, which may therefore be wrong.
	handWritten bool
	// emptyStructs says that omitempty is on a field that the encoder never omits.
	emptyStructs bool
}

func newType(root reflect.Type) *Type {
	return &Type{root: root, parts: map[reflect.Type][]reflect.Type{}}
}

// Inspect fails for a type that has no schema.
func Inspect(root reflect.Type) (*Type, error) {
	t := newType(root)
	if err := t.walk(root); err != nil {
		return nil, err
	}
	if t.handWritten {
		return t, verify(t.Schema(false))
	}
	return t, nil
}

// Contains reports whether part is within t.
func (t *Type) Contains(part reflect.Type) bool {
	_, found := t.parts[part]
	return found
}

func (t *Type) walk(typ reflect.Type) error {
	if t.Contains(typ) {
		return nil
	}
	t.parts[typ] = nil
	t.handWritten = t.handWritten || is[described](typ) || is[extended](typ)
	if alias := gotype.Alias(typ); alias != nil {
		return t.walkPart(typ, alias)
	}
	if gotype.Opaque(typ) {
		return nil
	}
	if containsItself(typ, nil) {
		return fmt.Errorf("type %s contains itself with no field or list between", typ)
	}
	switch typ.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.Uintptr, reflect.UnsafePointer:
		return fmt.Errorf("type %s has no JSON form", typ)
	case reflect.Interface:
		return t.walkInterface(typ)
	case reflect.Map:
		if !isKey(typ.Key()) {
			return fmt.Errorf("the keys of %s have no JSON form", typ)
		}
		return t.walkPart(typ, typ.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return t.walkPart(typ, typ.Elem())
	case reflect.Struct:
		return t.walkStruct(typ)
	default:
		return nil
	}
}

func (t *Type) walkPart(whole, part reflect.Type) error {
	t.parts[whole] = append(t.parts[whole], part)
	return t.walk(part)
}

func isKey(t reflect.Type) bool {
	whole := t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64
	return whole || t.Kind() == reflect.String || is[encoding.TextMarshaler](t)
}

func (t *Type) walkInterface(typ reflect.Type) error {
	union := gotype.UnionOf(typ)
	if union == nil && typ.NumMethod() > 0 {
		return fmt.Errorf("interface %s cannot be decoded; declare it with surface.Union, or use a struct", typ)
	}
	if union == nil {
		return nil
	}
	for _, variant := range union.Variants {
		if err := t.walkPart(typ, variant.Struct); err != nil {
			return fmt.Errorf("variant %s: %w", variant.Name, err)
		}
	}
	return nil
}

func (t *Type) walkStruct(typ reflect.Type) error {
	usable := typ.NumField() == 0
	embeds := false
	for f := range typ.Fields() {
		tag, tagged := f.Tag.Lookup("json")
		usable = usable || tagged || f.IsExported() || f.Anonymous
		if tag == "-" || !f.IsExported() && !f.Anonymous {
			continue
		}
		embeds = embeds || f.Anonymous
		keywords := f.Tag.Get("jsonschema")
		t.handWritten = t.handWritten || strings.Contains(keywords, "pattern=") || strings.Contains(keywords, "_ref=")
		t.emptyStructs = t.emptyStructs || isEmptyStruct(f)
		if err := checkTags(f); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
		if err := t.walkPart(typ, f.Type); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	if !usable {
		return fmt.Errorf("type %s has no exported fields", typ)
	}
	if embeds {
		return checkEmbedded(typ)
	}
	return nil
}

func checkEmbedded(typ reflect.Type) error {
	for name, f := range gotype.Fields(typ) {
		if f.Ambiguous {
			return fmt.Errorf("type %s has the field %q twice at one depth, so JSON would have neither", typ, name)
		}
	}
	return nil
}

// containsItself finds a cycle of only pointers and embedded structs, which no JSON could end.
func containsItself(t reflect.Type, path []reflect.Type) bool {
	if slices.Contains(path, t) {
		return true
	}
	path = append(path, t)
	if t.Kind() == reflect.Pointer {
		return containsItself(t.Elem(), path)
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if gotype.IsEmbedded(f) && containsItself(f.Type, path) {
			return true
		}
	}
	return false
}

// isRecursive reports whether typ must be written as a reference. Where it can,
// a cycle is cut at a named struct or union, since a tag's keywords for a list do
// not apply to a reference.
func (t *Type) isRecursive(typ reflect.Type) bool {
	if typ.Name() == "" || gotype.Alias(typ) != nil {
		return false
	}
	seen := map[reflect.Type]bool{}
	for pending := slices.Clone(t.parts[typ]); len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if next == typ {
			return true
		}
		if !seen[next] && (isNamedObject(typ) || !isNamedObject(next)) {
			seen[next] = true
			pending = append(pending, t.parts[next]...)
		}
	}
	return false
}

func isNamedObject(t reflect.Type) bool {
	return t.Name() != "" && gotype.Alias(t) == nil && (t.Kind() == reflect.Struct || t.Kind() == reflect.Interface)
}

// standsForPointer reports whether t is described by a pointer type, as surface.Optional is.
func standsForPointer(t reflect.Type) bool {
	alias := gotype.Alias(t)
	return alias != nil && alias.Kind() == reflect.Pointer
}

// impliesDefaults reports whether a struct that is left out can stand for {}, and then has a default.
func impliesDefaults(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || gotype.Opaque(t) {
		return false
	}
	found := false
	for _, f := range gotype.Fields(t) {
		if !isOptional(f.StructField) {
			return false
		}
		found = found || strings.Contains(f.Tag.Get("jsonschema"), "default=") || impliesDefaults(f.Type)
	}
	return found
}

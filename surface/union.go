package surface

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/gotype"
	"github.com/odu-ci/odu/surface/schemas"
)

// Union declares the interface I as a tagged union of structs. In JSON a value
// is its struct's fields, after the field tag with the struct's name in variants:
//
//	func init() {
//		surface.Union("kind", map[string]Shape{"circle": Circle{}, "square": Square{}})
//	}
//
// makes Circle{Radius: 2}, wherever a Shape is declared, {"kind":"circle","radius":2}.
// A variant given as a pointer is decoded as a pointer. A nil I has no JSON form,
// so give an optional field omitzero.
//
// The declaration holds for the whole program. Make it in an init function,
// since it is not safe beside any other use of this package. It panics for a
// variant that is no plain struct, or that has a field named tag.
func Union[I any](tag string, variants map[string]I) {
	codec, err := newUnionCodec(tag, variants)
	if err == nil && !gotype.Declare(reflect.TypeFor[I](), codec.union) {
		err = errors.New("declared twice")
	}
	if err != nil {
		panic(fmt.Sprintf("surface: union %s: %v", reflect.TypeFor[I](), err))
	}
	addCodec(json.MarshalToFunc(codec.encode), json.UnmarshalFromFunc(codec.decode))
}

type unionCodec[I any] struct {
	union *gotype.Union
	// tagged has, for each variant, a struct of the tag and the variant's fields.
	tagged []reflect.Type
}

func newUnionCodec[I any](tag string, variants map[string]I) (*unionCodec[I], error) {
	switch t := reflect.TypeFor[I](); {
	case t.Kind() != reflect.Interface || t.Name() == "":
		return nil, errors.New("a union is a named interface type")
	case tag == "" || !validName(tag):
		return nil, errors.New("a tag is letters, digits, _ and -")
	case len(variants) == 0:
		return nil, errors.New("it has no variant")
	}
	c := &unionCodec[I]{union: &gotype.Union{Tag: tag}}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		if err := c.add(name, reflect.TypeOf(variants[name])); err != nil {
			return nil, fmt.Errorf("variant %q: %w", name, err)
		}
	}
	return c, nil
}

func (c *unionCodec[I]) add(name string, t reflect.Type) error {
	if t == nil || gotype.Deref(t).Kind() != reflect.Struct {
		return errors.New("it is not a struct")
	}
	variant := gotype.Variant{Name: name, Struct: gotype.Deref(t), ByPointer: t.Kind() == reflect.Pointer}
	if c.indexOf(variant.Struct) >= 0 {
		return fmt.Errorf("%s is another variant too", variant.Struct)
	}
	if gotype.Opaque(variant.Struct) {
		return errors.New("it has a JSON form of its own, which the tag cannot join")
	}
	for field := range gotype.Fields(variant.Struct) {
		if field == c.union.Tag {
			return fmt.Errorf("it has a field %q; remove it, since the tag is added for you", field)
		}
	}
	c.union.Variants = append(c.union.Variants, variant)
	c.tagged = append(c.tagged, reflect.StructOf([]reflect.StructField{
		{Name: "Tag", Type: reflect.TypeFor[string](), Tag: reflect.StructTag(`json:"` + c.union.Tag + `"`)},
		{Name: "Fields", Type: variant.Struct, Tag: `json:",embed"`},
	}))
	return nil
}

func (c *unionCodec[I]) indexOf(t reflect.Type) int {
	return slices.IndexFunc(c.union.Variants, func(v gotype.Variant) bool { return v.Struct == t })
}

func (c *unionCodec[I]) encode(enc *jsontext.Encoder, value *I) error {
	fields := reflect.Indirect(reflect.ValueOf(*value))
	if !fields.IsValid() {
		return errors.New("it is nil, and must be one of its variants")
	}
	i := c.indexOf(fields.Type())
	if i < 0 {
		return fmt.Errorf("%s is not among its declared variants", fields.Type())
	}
	tagged := reflect.New(c.tagged[i])
	tagged.Elem().Field(0).SetString(c.union.Variants[i].Name)
	tagged.Elem().Field(1).Set(fields)
	return json.MarshalEncode(enc, tagged.Interface())
}

func (c *unionCodec[I]) decode(dec *jsontext.Decoder, value *I) error {
	object, err := dec.ReadValue()
	if err != nil {
		return err
	}
	name := (&schemas.Union{Tag: c.union.Tag}).NameIn(object)
	i := slices.IndexFunc(c.union.Variants, func(v gotype.Variant) bool { return v.Name == name })
	if i < 0 {
		return fmt.Errorf("%s %.100q names no variant", c.union.Tag, name)
	}
	variant := c.union.Variants[i]
	fields := reflect.New(variant.Struct)
	if err := json.Unmarshal(object, fields.Interface(), dec.Options()); err != nil {
		return placedAt(dec.StackPointer(), err)
	}
	if !variant.ByPointer {
		fields = fields.Elem()
	}
	*value = fields.Interface().(I)
	return nil
}

// placedAt gives the error of a value that was decoded on its own its place in the whole input.
func placedAt(place jsontext.Pointer, err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		semantic.JSONPointer = place + semantic.JSONPointer
	}
	return err
}

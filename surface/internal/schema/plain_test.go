package schema

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/gotype"
)

type inner struct {
	N int `json:"n" jsonschema:"minimum=1,maximum=9"`
}

type input struct {
	Name  string           `json:"name" jsonschema:"minLength=1,maxLength=3,pattern=^[^x]"`
	Inner *inner           `json:"inner"`
	Mode  string           `json:"mode,omitzero" jsonschema:"enum=a,enum=b"`
	List  []bool           `json:"list,omitzero" jsonschema:"maxItems=2"`
	Set   []int            `json:"set,omitzero" jsonschema:"uniqueItems=true"`
	Map   map[string]inner `json:"map,omitzero"`
	Ratio float64          `json:"ratio,omitzero" jsonschema:"minimum=0.5"`
	Float float64          `json:"float,omitzero"`
	Any   any              `json:"any,omitzero"`
	Step  step             `json:"step,omitzero"`
}

type (
	step interface{ isStep() }
	halt struct{}
	then struct {
		Next *step `json:"next"`
	}
)

func init() {
	gotype.Declare(reflect.TypeFor[step](), &gotype.Union{Tag: "do", Variants: []gotype.Variant{
		{Name: "halt", Struct: reflect.TypeFor[halt]()}, {Name: "then", Struct: reflect.TypeFor[then]()},
	}})
}

const head = `{"name":"a","inner":null`

var verdicts = []struct {
	input        string
	plain, valid bool
}{
	{head + `}`, true, true},
	{`{"n\u0061me":"é\né", "inner":{"n":9},"mode":"b","list":[true],` +
		`"map":{"k":{"n":1}},"float":-1e3,"any":[{}]}`, true, true},
	{head + `,"step":{"next":{"do":"then","next":null},"do":"then"}}`, true, true},
	{head + `,"step":{"do":"then","next":{"do":"halt","next":null}}}`, false, false},
	{head + `,"step":{"do":"halt","do":"then"}}`, false, false},
	{head + `,"set":[1,2]}`, false, true},
	{head + `,"ratio":0.75}`, false, true},
	{`{"name":"a","inner":{"n":1.0}}`, false, true},
	{head + `,"set":[1,1]}`, false, false},
	{head + `,"ratio":0}`, false, false},
	{head + `,"mode":"c"}`, false, false},
	{head + `,"mode":null}`, false, false},
	{head + `,"list":[true,true,true]}`, false, false},
	{head + `,"map":{"k":{"n":10}}}`, false, false},
	{head + `,"other":1}`, false, false},
	{`{"name":"a"}`, false, false},
	{`{"name":"","inner":null}`, false, false},
	{`{"name":"\u0078","inner":null}`, false, false},
	{`{"name":"a","inner":{}}`, false, false},
}

func inputValidator(t testing.TB) *Validator {
	typ, err := Inspect(reflect.TypeFor[input]())
	if err != nil {
		t.Fatal(err)
	}
	return NewValidator(typ.Schema(false))
}

func TestOnlyPlainlyValidInputSkipsTheValidator(t *testing.T) {
	v := inputValidator(t)
	for _, c := range verdicts {
		plain := v.plain([]byte(c.input))
		err := v.Validate([]byte(c.input))
		if plain != c.plain || (err == nil) != c.valid {
			t.Errorf("%s: plain %v, error %v", c.input, plain, err)
		}
	}
}

// FuzzPlain holds that the fast path accepts nothing that the validator refuses.
func FuzzPlain(f *testing.F) {
	for _, c := range verdicts {
		f.Add([]byte(c.input))
	}
	v := inputValidator(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		input = bytes.TrimSpace(input)
		if len(input) == 0 || !v.plain(input) || !jsontext.Value(input).IsValid(jsontext.AllowInvalidUTF8(true)) {
			return
		}
		err := v.validateFully(input)
		if err != nil && !errors.Is(err, errHugeNumber) { // that refusal only spares the validator
			t.Errorf("%s is plain, but: %v", input, err)
		}
	})
}

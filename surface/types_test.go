package surface_test

import (
	stdjson "encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

type (
	formula interface{ isFormula() }
	amount  struct {
		Value int    `json:"value" jsonschema:"minimum=0"`
		Scale uint8  `json:"scale,omitzero"`
		Unit  string `json:"unit,omitzero" jsonschema:"default=m"`
	}
	operands struct {
		Left  formula `json:"left"`
		Right formula `json:"right,omitzero"`
	}
	sum     struct{ operands }
	product struct{ operands }
)

func (amount) isFormula()   {}
func (sum) isFormula()      {}
func (*product) isFormula() {}

func init() {
	surface.Union("op", map[string]formula{"amount": amount{}, "sum": sum{}, "product": &product{}})
}

// roundTrip sends JSON through a server that echoes a T.
func roundTrip[T any](t *testing.T, input string) (string, error) {
	_, srv := newServer()
	p := echo[T](srv, "p")
	e := surface.Expose(p)
	check(t, srv.Check(e))
	out, err := surfacetest.NewClient(t, srv, e).Call(t.Context(), p.Tag(""), []byte(input))
	return string(out), err
}

func wantEcho[T any](t *testing.T, input, want string) {
	t.Helper()
	got, err := roundTrip[T](t, input)
	check(t, err)
	equal(t, got, want)
}

func wantBadInput[T any](t *testing.T, input, want string) {
	t.Helper()
	_, err := roundTrip[T](t, input)
	wantCode(t, err, surface.Refused, surface.CodeBadInput)
	wantText(t, err, want)
}

func TestAUnionTravelsWithItsTag(t *testing.T) {
	s, srv := newServer()
	p := echo[formula](srv, "p")
	rows := surface.NewCollection[formula](s, "rows", "")
	var value formula = &product{operands{amount{2, 0, "s"}, sum{operands{Left: amount{3, 1, "g"}}}}}
	rows.Serve(srv).Put("k", value)
	c := surfacetest.NewClient(t, srv, surface.Expose(p, rows))

	out, err := p.Call(t.Context(), c, value)
	check(t, err)
	equal(t, out, value)
	item, _, err := rows.Get(t.Context(), c, "k")
	check(t, err)
	equal(t, item, value)
	for delta, err := range rows.Watch(t.Context(), c) {
		check(t, err)
		equal(t, delta.Upserts[0].Value, value)
		break
	}
	_, err = p.Call(t.Context(), c, nil)
	wantText(t, err, "must be one of its variants")

	wantEcho[[]*formula](t, `[null,{"value":1,"op":"amount"}]`, `[null,{"op":"amount","value":1,"unit":"m"}]`)
	const bare, filled = `{"1":{"op":"amount","value":1}}`, `{"1":{"op":"amount","value":1,"unit":"m"}}`
	wantEcho[map[string]formula](t, bare, filled)
	wantEcho[map[int]formula](t, bare, filled)
	wantBadInput[map[string]formula](t, `{"a":{"op":"amount","value":-1}}`, `field "a.value": minimum`)
}

func TestAUnionCanBeStoredAsItTravels(t *testing.T) {
	stored, err := surface.Marshal[formula](amount{Value: 2})
	check(t, err)
	equal(t, string(stored), `{"op":"amount","value":2}`)
	var read formula
	check(t, surface.Unmarshal(stored, &read))
	equal[formula](t, read, amount{Value: 2})
}

func TestABadUnionIsJudgedByItsOwnVariant(t *testing.T) {
	for input, want := range map[string]string{
		`{"value":1}`:  `missing field "op"`,
		`{"op":"sin"}`: `field "op": value must be one of 'amount', 'product', 'sum'`,
		`{"op":"sum","left":{"op":"amount","value":-1}}`:            `field "left.value": minimum`,
		`{"op":"sum","left":{"op":"amount","value":1,"scale":300}}`: `field "left.scale": not a valid uint8`,
		`{"op":"amount","value":1,"left":null}`:                     `unknown field "left"`,
		`{"op":"amount","value":1,"op":"amount"}`:                   `duplicate`,
	} {
		_, err := roundTrip[formula](t, input)
		wantText(t, err, want)
		if strings.Contains(err.Error(), ";") {
			t.Errorf("%s: more than one complaint: %v", input, err)
		}
	}
	// Trying every variant at every level would never end.
	nested := func(depth int, leaf string) string {
		return strings.Repeat(`{"op":"sum","left":`, depth) + leaf + strings.Repeat("}", depth)
	}
	wantBadInput[formula](t, nested(60, `{"op":"amount"}`), `left.value"`)
	wantBadInput[formula](t, nested(64, `{"op":"amount","value":1}`), "deeper than 64")
}

type (
	folder struct {
		Name    string            `json:"name" jsonschema:"minLength=1"`
		Folders folders           `json:"folders,omitzero" jsonschema:"maxItems=2"`
		Links   map[int]*shortcut `json:"links,omitzero"`
	}
	folders  []folder
	shortcut struct {
		To *folder `json:"to"`
	}
	nestedLists []nestedLists
)

func TestRecursiveTypesAreValidatedAtEveryDepth(t *testing.T) {
	const good = `{"name":"a","folders":[{"name":"b","links":{"1":{"to":{"name":"c"}},"2":{"to":null},"3":null}}]}`
	wantEcho[folder](t, good, good)
	wantBadInput[folder](t, strings.Replace(good, `"c"`, `""`, 1), `field "folders.0.links.1.to.name"`)
	wantBadInput[folder](t, `{"name":"a","folders":[{"name":"b","folders":[{},{},{}]}]}`, `"folders.0.folders": maxItems`)
	wantEcho[nestedLists](t, `[[],[[]]]`, `[[],[[]]]`)
	wantBadInput[nestedLists](t, `[[1]]`, `field "0.0"`)
}

// ownSchema is any JSON, with the schema that S gives as text.
type ownSchema[S interface{ text() string }] struct{ stdjson.RawMessage }

func (ownSchema[S]) JSONSchema() *jsonschema.Schema {
	var source S
	var s jsonschema.Schema
	if err := stdjson.Unmarshal([]byte(source.text()), &s); err != nil {
		panic(err)
	}
	return &s
}

type (
	withDefs      struct{}
	tagged        struct{}
	withItself    struct{}
	dangling      struct{}
	selfChoosing  struct{}
	badKeyword    struct{}
	selfEmbedding struct{ *selfEmbedding }
)

func (withDefs) text() string {
	return `{"$id":"https://example.com/a","$ref":"#/$defs/list",
		"$defs":{"list":{"type":"array","items":{"$ref":"#/$defs/list"}}}}`
}
func (withItself) text() string {
	return `{"oneOf":[{"type":"integer"},{"type":"array","items":{"$ref":"#"}}]}`
}
func (tagged) text() string {
	return `{"type":"object","properties":{"all":{"default":1}},"oneOf":[
		{"properties":{"is":{"const":"a"},"own":{"default":2}},"required":["is"]},
		{"properties":{"is":{"enum":["b"]}},"required":["is","more"]}]}`
}
func (dangling) text() string     { return `{"$ref":"#/$defs/gone"}` }
func (selfChoosing) text() string { return `{"anyOf":[{"$ref":"#"},{"type":"string"}]}` }
func (badKeyword) text() string   { return `{"type":"text"}` }

func TestHandWrittenReferencesWorkWhereverTheTypeStands(t *testing.T) {
	type both struct {
		A ownSchema[withDefs]    `json:"a"`
		B *ownSchema[withItself] `json:"b"`
	}
	wantEcho[ownSchema[withDefs]](t, `[[]]`, `[[]]`)
	wantEcho[both](t, `{"a":[[]],"b":[1,[2]]}`, `{"a":[[]],"b":[1,[2]]}`)
	wantEcho[both](t, `{"a":[],"b":null}`, `{"a":[],"b":null}`)
	wantBadInput[both](t, `{"a":[[1]],"b":1}`, `field "a.0.0"`)
	wantBadInput[both](t, `{"a":[],"b":[["x"]]}`, `field "b.0.0"`)
	wantEcho[ownSchema[tagged]](t, `{"is":"a"}`, `{"is":"a","all":1,"own":2}`)
	wantBadInput[ownSchema[tagged]](t, `{"is":"c"}`, `field "is": value must be one of 'a', 'b'`)
}

func TestATypeThatWouldFailItsFirstCallFailsTheCheck(t *testing.T) {
	type badPattern struct {
		Name string `json:"name" jsonschema:"pattern=("`
	}
	type ambiguous struct {
		Due surface.Optional[int] `json:"due,omitempty"`
	}
	_, srv := newServer()
	for want, m := range map[string]*surface.Member{
		`"#/$defs/gone" leads nowhere`: echo[ownSchema[dangling]](srv, "a").Member,
		"refers to itself":             echo[ownSchema[selfChoosing]](srv, "b").Member,
		"/type":                        echo[ownSchema[badKeyword]](srv, "c").Member,
		`pattern "("`:                  echo[badPattern](srv, "d").Member,
		"contains itself":              echo[selfEmbedding](srv, "e").Member,
		"use omitzero":                 echo[ambiguous](srv, "f").Member,
	} {
		wantText(t, srv.Check(surface.Expose(m)), want)
	}
	type clashing interface{ isFormula() }
	wantText(t, panicOf(func() { surface.Union("value", map[string]clashing{"a": amount{}}) }), `has a field "value"`)
}

type numbered struct {
	ID int `json:"id"`
}

func TestASchemaSaysWhatTheEncoderWrites(t *testing.T) {
	type hiding struct {
		ID string `json:"id,omitzero"`
		numbered
	}
	wantEcho[hiding](t, `{"id":"a"}`, `{"id":"a"}`)
	wantEcho[hiding](t, `{}`, `{}`)
	wantEcho[map[int]bool](t, `{"-1":true}`, `{"-1":true}`)

	type byPointer struct{ *surface.Key }
	_, srv := newServer()
	p := echo[byPointer](srv, "p")
	equal(t, p.InputSchema().Required, []string{"key"})
	equal(t, len(p.OutputSchema().Required), 0)
}

// words is read from a text, and written as a list.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

// address is read from a text, and written as an object.
type address struct {
	Host string `json:"host"`
	Port string `json:"port"`
}

func (a *address) UnmarshalText(text []byte) error {
	a.Host, a.Port, _ = strings.Cut(string(text), ":")
	return nil
}

func TestATypeThatReadsOnlyTextTakesAString(t *testing.T) {
	type both struct {
		Words words    `json:"words"`
		To    *address `json:"to"`
	}
	wantEcho[both](t, `{"words":"a b","to":"h:1"}`, `{"words":["a","b"],"to":{"host":"h","port":"1"}}`)
	wantBadInput[both](t, `{"words":["a"],"to":null}`, `field "words"`)

	_, srv := newServer()
	p := echo[address](srv, "p")
	equal(t, p.InputSchema().Type, "string")
	equal(t, p.OutputSchema().Type, "object")
}

func TestATagThatWouldGiveAWrongSchemaFailsTheCheck(t *testing.T) {
	type (
		inlined struct {
			Base numbered `json:",inline"`
		}
		quoted struct {
			On bool `json:"on,string"`
		}
		formatted struct {
			At time.Time `json:"at,format:unix"`
		}
		cutPattern struct {
			Name string `json:"name" jsonschema:"pattern=^a{1,3}$"`
		}
		wholePattern struct {
			Name string `json:"name" jsonschema:"pattern=^a{1\\,3}$,required"`
		}
		worded struct {
			Wait time.Duration `json:"wait,omitzero" jsonschema:"default=5s"`
		}
		unnamed struct{ surface.Kind }
		left    struct{ ID int }
		right   struct{ ID string }
		twice   struct {
			left
			right
		}
	)
	_, srv := newServer()
	for want, m := range map[string]*surface.Member{
		"embed the struct":        echo[inlined](srv, "a").Member,
		"only for numbers":        echo[quoted](srv, "b").Member,
		"`format`":                echo[formatted](srv, "c").Member,
		"ends at a comma":         echo[cutPattern](srv, "d").Member,
		`"5s" is not a number`:    echo[worded](srv, "e").Member,
		"give it a name":          echo[unnamed](srv, "f").Member,
		`"ID" twice at one depth`: echo[twice](srv, "g").Member,
	} {
		wantText(t, srv.Check(surface.Expose(m)), want)
	}
	wantEcho[wholePattern](t, `{"name":"aa"}`, `{"name":"aa"}`)
}

type retryPolicy struct {
	Limit int   `json:"limit,omitempty" jsonschema:"default=3"`
	Waits []int `json:"waits,omitempty" jsonschema:"default=1,default=5"`
}

type order struct {
	Count  int                    `json:"count,omitempty" jsonschema:"minimum=1,default=2"`
	Urgent bool                   `json:"urgent,omitempty"`
	Note   *string                `json:"note,omitempty"`
	Due    time.Time              `json:"due,omitempty"`
	Retry  retryPolicy            `json:"retry,omitempty"`
	Spare  *retryPolicy           `json:"spare,omitempty"`
	ByHost map[string]retryPolicy `json:"byHost,omitempty"`
}

func TestDefaultsApplyAtEveryDepth(t *testing.T) {
	_, srv := newServer()
	p := echo[order](srv, "p")
	c := surfacetest.NewClient(t, srv, surface.Expose(p))
	usual := retryPolicy{3, []int{1, 5}}

	out, err := p.Call(t.Context(), c, order{Note: new("")})
	check(t, err)
	equal(t, out, order{Count: 2, Note: new(""), Retry: usual})
	out, err = p.Call(t.Context(), c, order{
		Retry: retryPolicy{Waits: []int{9}}, Spare: &retryPolicy{}, ByHost: map[string]retryPolicy{"a": {}},
	})
	check(t, err)
	equal(t, out, order{
		Count: 2, Retry: retryPolicy{3, []int{9}}, Spare: &usual, ByHost: map[string]retryPolicy{"a": usual},
	})
}

func TestAnOlderServerIsNotSentTheFieldsThatWereNotSet(t *testing.T) {
	type olderOrder struct {
		Count int `json:"count"`
	}
	_, srv := newServer()
	c := surfacetest.NewClient(t, srv, surface.Expose(echo[olderOrder](srv, "p")))
	newer := surface.NewProcedure[order, order](surface.New(srv.Surface().Name(), srv.Surface().Version()), "p", "")
	out, err := newer.Call(t.Context(), c, order{Count: 7})
	check(t, err)
	equal(t, out, order{Count: 7})
}

func TestAPatchTellsNullFromAFieldLeftOut(t *testing.T) {
	type settings struct {
		Limit *int `json:"limit"`
	}
	type change struct {
		Limit surface.Optional[int] `json:"limit,omitzero" jsonschema:"minimum=1"`
	}
	s, srv := newServer()
	cell := surface.NewCell[settings](s, "settings", "")
	patch := surface.NewPatch(cell, "", func(now settings, c change) (settings, error) {
		return settings{c.Limit.Or(now.Limit)}, nil
	})
	state := cell.Serve(srv, settings{})
	c := surfacetest.NewClient(t, srv, surface.Expose(patch))
	for _, step := range []struct {
		limit surface.Optional[int]
		want  *int
	}{{surface.Some(4), new(4)}, {surface.Optional[int]{}, new(4)}, {surface.Null[int](), nil}} {
		_, err := patch.Call(t.Context(), c, change{step.limit})
		check(t, err)
		equal(t, state.Get().Limit, step.want)
	}
	wantText(t, patch.Validate([]byte(`{"limit":0}`)), `field "limit": minimum`)
}

func TestAnInputCanAllowUnknownFields(t *testing.T) {
	s, _ := newServer()
	hook := surface.NewProcedure[folder, none](s, "hook", "", surface.AllowUnknownFields())
	check(t, hook.Validate([]byte(`{"name":"a","new":1,"folders":[{"name":"b","newer":{}}]}`)))
	wantText(t, hook.Validate([]byte(`{"new":1}`)), `missing field "name"`)
}

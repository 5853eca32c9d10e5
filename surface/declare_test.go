package surface_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestAWrongDeclarationPanicsWithItsName(t *testing.T) {
	s, srv := newServer()
	load := surface.NewCell[int](s, "load", "")
	load.Serve(srv, 0)
	for _, name := range []string{"load", "", "a/b", "a.b.c", "load.get", "system.halt"} {
		wantText(t, panicOf(func() { surface.NewProcedure[none, none](s, name, "") }), `member "`+name+`"`)
	}
	wantText(t, panicOf(func() { load.Serve(srv, 0) }), `"load" is served twice`)
	_, other := newServer()
	wantText(t, panicOf(func() { load.Serve(other, 0) }), `"load" belongs to`)
}

func TestAWrongServerFailsBeforeItServes(t *testing.T) {
	s, srv := newServer()
	e := surface.Expose(
		surface.NewCell[int](s, "unserved", ""),
		surface.NewCell[int](surface.New("other", "1.0"), "foreign", ""),
		echo[struct{ S fmt.Stringer }](srv, "stringer"),
		echo[struct{ C chan int }](srv, "channel"),
	)
	want := []string{
		`"unserved": it is exposed, but has no handler`, `"foreign"`, "not mounted other",
		`"stringer"`, "surface.Union", `"channel"`, "field C",
	}
	wantText(t, srv.Check(e), want...)
	wantText(t, receive(t, newPeer(t, srv, e).served), want...)
	wantText(t, stdio.Serve(t.Context(), srv, e), want...)
}

type colour string

func (colour) Enum() []string { return []string{"red", "blue"} }

type base struct {
	ID string `json:"id" doc:"Letters, mostly." jsonschema:"pattern=^[a-z]+$"`
}

type everything struct {
	base
	Colour colour         `json:"colour,omitzero"`
	Limit  uint8          `json:"limit,omitzero" jsonschema:"default=20"`
	Exit   *int           `json:"exit" doc:"Null while running."`
	List   []string       `json:"list"`
	Raw    jsontext.Value `json:"raw,omitzero"`
	Wait   time.Duration  `json:"wait,omitzero"`
	At     time.Time      `json:"at,omitzero"`
	Addr   netip.Addr     `json:"addr,omitzero"`
}

func TestSchemasFollowTheGoType(t *testing.T) {
	_, srv := newServer()
	p := echo[everything](srv, "p")
	got, err := json.Marshal(p.InputSchema())
	check(t, err)
	equal(t, string(got), `{"properties":{"id":{"type":"string","pattern":"^[a-z]+$","description":"Letters, mostly."},`+
		`"colour":{"type":"string","enum":["red","blue"]},"limit":{"type":"integer","default":20},`+
		`"exit":{"oneOf":[{"type":"integer"},{"type":"null"}],"description":"Null while running."},`+
		`"list":{"items":{"type":"string"},"type":"array"},"raw":true,"wait":{"type":"integer"},`+
		`"at":{"type":"string","format":"date-time"},"addr":{"type":"string"}},`+
		`"additionalProperties":false,"type":"object","required":["id","exit","list"]}`)
	if p.OutputSchema().AdditionalProperties != nil {
		t.Error("outputs may not gain fields")
	}

	c := surfacetest.NewClient(t, srv, surface.Expose(p))
	in := everything{
		base: base{"a"}, Colour: "red", Raw: jsontext.Value("[1,\n2]"),
		Wait: time.Second, At: time.Unix(5, 0).UTC(), Addr: netip.IPv6Loopback(),
	}
	out, err := p.Call(t.Context(), c, in)
	check(t, err)
	in.Limit, in.List, in.Raw = 20, []string{}, jsontext.Value("[1,2]")
	equal(t, out, in)
}

func TestBadInputNamesTheField(t *testing.T) {
	_, srv := newServer()
	p := echo[everything](srv, "p")
	const good = `{"id":"a","exit":null,"list":[]`
	check(t, p.Validate([]byte(good+"}")))
	for input, want := range map[string]string{
		``:                                  `missing field "exit"`,
		`[]`:                                `input: got array, want object`,
		`{"id":"A","exit":null,"list":[]}`:  `field "id"`,
		`{"id":"a","exit":"0","list":[]}`:   `field "exit": got string, want integer`,
		`{"id":"a","exit":0,"list":["",1]}`: `field "list.1"`,
		good + `,"colour":"green"}`:         `'red', 'blue'`,
		good + `,"limit":300}`:              `field "limit": not a valid uint8`,
		good + `,"limit":1e999999999}`:      `out of range`,
		good + `,"at":"noon"}`:              `field "at"`,
		good + `,"Limit":1}`:                `unknown field "Limit"`,
		good + `,"id":"b"}`:                 `duplicate`,
		good + `,"raw":[1 2]}`:              `not JSON`,
		good:                                `not JSON`,
	} {
		err := p.Validate([]byte(input))
		wantCode(t, err, surface.Refused, surface.CodeBadInput)
		wantText(t, err, want)
	}
}

func TestInvalidUTF8IsReplaced(t *testing.T) {
	s, srv := newServer()
	p := echo[string](srv, "echo")
	refuse := action(srv, "refuse", func(context.Context) error { return surface.Refuse("no", "a\xffb") })
	rows := surface.NewCollection[string](s, "rows", "")
	rows.Serve(srv).Put("k\xff", "v\xff")
	e := surface.Expose(p, refuse, rows)
	c := surfacetest.NewClient(t, srv, e)

	out, err := p.Call(t.Context(), c, "a\xffb")
	check(t, err)
	equal(t, out, "a\uFFFDb")
	wantText(t, call(t.Context(), c, refuse), "a\uFFFDb")
	item, _, err := rows.Get(t.Context(), c, "k\uFFFD")
	check(t, err)
	equal(t, item, "v\uFFFD")
	raw := newPeer(t, srv, e)
	raw.request(1, "echo", "\"a\xffb\"")
	wantText(t, raw.read(), "\"value\":\"a\uFFFDb\"")
}

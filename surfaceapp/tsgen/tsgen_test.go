package tsgen_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

type colour string

func (colour) Enum() []string { return []string{"red", `"green"`} }

type base struct {
	ID int64 `json:"id" doc:"Ends a comment: */"`
}

type thing struct {
	base
	Colour  *colour           `json:"colour"`
	Tint    *colour           `json:"tint,omitzero"`
	Gaps    []*int            `json:"gaps"`
	Labels  map[string]colour `json:"x-labels"`
	Bytes   []byte            `json:"bytes"`
	At      time.Time         `json:"at"`
	Any     jsontext.Value    `json:"any,omitzero"`
	Private string            `json:"-"`
}

type page[T any] struct {
	Items []T `json:"items"`
}

type promise struct {
	Why string `json:"why"`
}

func (p *promise) Error() string    { return p.Why }
func (*promise) RefusalTag() string { return "Broken" }

func TestModule(t *testing.T) {
	s := surface.Refuses[*promise](surface.New("shop", "1.0"))
	exposure := surface.Expose(
		surface.NewCell[float64](s, "load", "The load."),
		surface.NewCollection[thing](s, "things", "Things."),
		surface.NewStream[base, page[thing]](s, "pages", "Pages."),
		surface.NewEvent[struct{}, page[string]](s, "rang", "Rings."),
		surface.NewProcedure[struct{}, struct{}](s, "shop.close", "Closes."),
		surface.NewProcedure[base, *thing](s, "thing.find", "Finds."),
	)
	surface.NewProcedure[struct{}, string](s, "shop.secret", "Not exposed.")

	got, err := tsgen.Module(exposure)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`export type Colour = "red" | "\"green\"";`,
		`export interface Thing {
  /** Ends a comment: *\/ */
  id: number;
  colour: Colour | null;
  tint?: Colour;
  gaps: (number | null)[];
  "x-labels": { [key: string]: Colour };
  bytes: string;
  at: string;
  any?: unknown;
}`,
		"interface Page {\n  items: Thing[];", "interface Page2 {\n  items: string[];",
		"cells: {\n    /** The load. */\n    load: number;", "things: Thing;",
		"pages: { input: Base; output: Page };", "rang: { input: null; output: Page2 };",
		`"shop.close": { input: null; output: null };`,
		`refusal: ({ _tag: "Broken" } & Promise2);`,
		`export const surfaceVersion = "1.0";`,
		"shop_close(): Promise<null>;", "thing_find(input: Base): Promise<Thing | null>;",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("missing:\n%s", want)
		}
	}
	if t.Failed() || strings.Contains(got, "secret") {
		t.Fatalf("generated:\n%s", got)
	}

	global, err := tsgen.Declarations(exposure)
	if err != nil || !strings.Contains(strings.ReplaceAll(got, "export ", ""), global) {
		t.Errorf("Declarations is not Module without its exports (%v):\n%s", err, global)
	}
}

func TestOneSurfaceAtATime(t *testing.T) {
	a := surface.NewCell[int](surface.New("a", "1.0"), "x", "X.")
	b := surface.NewCell[int](surface.New("b", "1.0"), "y", "Y.")
	if _, err := tsgen.Module(surface.Expose(a, b)); err == nil || !strings.Contains(err.Error(), "y belongs to b") {
		t.Errorf("two surfaces: %v", err)
	}
	if _, err := tsgen.Module(nil); err == nil {
		t.Error("an empty exposure gave types")
	}
}

type (
	entry interface{ isEntry() }
	file  struct {
		Colour surface.Optional[colour] `json:"colour,omitzero"`
	}
	folder struct {
		Entries []entry      `json:"entries" jsonschema:"maxItems=9"`
		ByInode map[int]base `json:"byInode"`
	}
	// event has a schema that was written by hand.
	event struct{}
)

func (file) isEntry()   {}
func (folder) isEntry() {}

func init() { surface.Union("type", map[string]entry{"file": file{}, "folder": folder{}}) }

func (event) JSONSchema() *jsonschema.Schema {
	s := &jsonschema.Schema{}
	const text = `{"oneOf":[{"$ref":"#/$defs/key-up"},
		{"type":"object","properties":{"on":{"const":"idle"}},"required":["on"]}],
		"$defs":{"key-up":{"type":"object","properties":{"on":{"const":"up"},"then":{"$ref":"#"}},"required":["on"]}}}`
	if err := s.UnmarshalJSON([]byte(text)); err != nil {
		panic(err)
	}
	return s
}

func TestUnionsAndRecursion(t *testing.T) {
	s := surface.New("disk", "1.0")
	got, err := tsgen.Module(surface.Expose(
		surface.NewProcedure[entry, []entry](s, "put", ""),
		surface.NewCell[event](s, "last", ""),
	))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"type Entry = File | Folder;",
		"interface File {\n  type: \"file\";\n  colour?: Colour | null;\n}",
		"interface Folder {\n  type: \"folder\";\n  entries: Entry[];\n  byInode: { [key: string]: Base };\n}",
		"put: { input: Entry; output: Entry[] };",
		"type Event = Key_up | {\n  on: \"idle\";\n};",
		"interface Key_up {\n  on: \"up\";\n  then?: Event;\n}",
		"last: Event;",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("missing:\n%s", want)
		}
	}
	if t.Failed() || strings.Contains(got, "unknown") || strings.Contains(got, "2") {
		t.Fatalf("generated:\n%s", got)
	}
}

package surfacemcp_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacemcp"
)

type (
	filter interface{ isFilter() }
	named  struct {
		Name  *string               `json:"name"`
		Limit surface.Optional[int] `json:"limit,omitzero"`
	}
	negated struct {
		Of filter `json:"of,omitzero"`
	}
)

func (named) isFilter()   {}
func (negated) isFilter() {}

func init() { surface.Union("is", map[string]filter{"named": named{}, "not": negated{}}) }

func TestARecursiveUnionIsATool(t *testing.T) {
	srv := surface.NewServer(surface.New("app", "1.0"))
	find := surface.NewProcedure[filter, filter](srv.Surface(), "find", "")
	find.Serve(srv, func(_ context.Context, in filter) (filter, error) { return in, nil })
	e := surface.Expose(find)
	face := mustNew(t, surfacemcp.Options{Name: "app", Expose: e})
	u := connect(t, overStdio(t, face, func() *surface.Client { return srv.Client(e, surface.Caller{}) }), withSessions)

	for input, want := range map[string]string{
		`{"value":{"is":"not","of":{"is":"named"}}}`: `{"value":{"is":"not","of":{"is":"named","name":null}}}`,
		`{"value":{"is":"not","of":null}}`:           `{"value":{"is":"not"}}`,
		`{"value":{"is":"named","limit":null}}`:      `{"value":{"is":"named","name":null,"limit":null}}`,
	} {
		if got, err := u.Call(t.Context(), "find", []byte(input)); string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", input, got, err, want)
		}
	}

	list, err := u.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	const union = `{"anyOf":[` +
		`{"additionalProperties":false,"properties":{"is":{"enum":["named"],"type":"string"},` +
		`"limit":{"anyOf":[{"type":"integer"},{"type":"null"}]},"name":{"type":"string"}},` +
		`"required":["is"],"type":"object"},` +
		`{"additionalProperties":false,"properties":{"is":{"enum":["not"],"type":"string"},` +
		`"of":{"$ref":"#/$defs/Filter"}},"required":["is"],"type":"object"}]}`
	const want = `{"$defs":{"Filter":` + union + `},"properties":{"value":` + union +
		`},"required":["value"],"type":"object"}`
	if got, _ := json.Marshal(list.Tools[0].InputSchema); string(got) != want {
		t.Errorf("the tool takes %s", got)
	}
}

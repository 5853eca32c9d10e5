package surfacecli_test

import (
	"context"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacecli"
)

type (
	action interface{ isAction() }
	say    struct {
		Value string `json:"value"`
	}
	repeat struct {
		Value int    `json:"value" jsonschema:"minimum=1"`
		Body  action `json:"body,omitzero" doc:"What to repeat."`
	}
	plan struct {
		Limit surface.Optional[int] `json:"limit,omitzero"`
		Next  *plan                 `json:"next,omitzero"`
	}
)

func (say) isAction()    {}
func (repeat) isAction() {}

func init() { surface.Union("do", map[string]action{"say": say{}, "repeat": repeat{}}) }

func echoing[T any](srv *surface.Server, name string) *surface.Procedure[T, T] {
	p := surface.NewProcedure[T, T](srv.Surface(), name, "")
	p.Serve(srv, func(_ context.Context, in T) (T, error) { return in, nil })
	return p
}

func TestUnionsRecursionAndNullOnACommandLine(t *testing.T) {
	srv := surface.NewServer(surface.New("app", "1.0"))
	e := surface.Expose(echoing[action](srv, "act"), echoing[plan](srv, "plan"))
	opts := surfacecli.Options{Name: "app", Expose: e, Endpoint: inMemory(srv, e)}
	for _, want := range []outcome{
		{`act --do say --value 007`, 0, `{"do":"say","value":"007"}`, ""},
		{`act --do repeat --value 007`, 0, `{"do":"repeat","value":7}`, ""},
		{`act --do repeat --value 2 --body {"do":"say","value":"a"}`, 0, `"body":{"do":"say","value":"a"}`, ""},
		{`act {"do":"say","value":"a"}`, 0, `{"do":"say","value":"a"}`, ""},
		{`act --value 1`, 2, "", "missing --do: choose from repeat, say"},
		{`act --do sing`, 2, "", "choose from repeat, say"},
		{`act --do say`, 2, "", "missing --value"},
		{`act --do say --value a --body {}`, 2, "", "--body does not go with --do say"},
		{`act --do repeat --value 2 --body {"do":"repeat","value":0}`, 2, "", `field "body.value"`},
		{`act {} --do say`, 2, "", "cannot be mixed"},
		{`act --help`, 0, "What to repeat. (do: repeat, say) (for repeat)", ""},
		{`plan`, 0, "{}\n", ""},
		{`plan --limit null --next {"limit":3}`, 0, `{"limit":null,"next":{"limit":3}}`, ""},
		{`plan --next soon`, 2, "", "expected a JSON object"},
		{`plan --help`, 0, "(fields: limit, next)", ""},
	} {
		code, stdout, stderr := run(t.Context(), surfacecli.Command(opts), "", strings.Fields(want.line)...)
		want.check(t, code, stdout, stderr)
	}
}

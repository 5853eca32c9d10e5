package conformance

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
)

type (
	figure interface{ isFigure() }
	circle struct {
		Radius float64 `json:"radius"`
	}
	cluster struct {
		Figures []figure `json:"figures"`
	}
	drawing struct {
		Figure figure                   `json:"figure"`
		Layer  int                      `json:"layer,omitzero" jsonschema:"default=1"`
		Label  surface.Optional[string] `json:"label,omitzero"`
	}
	tooWide struct {
		Most float64 `json:"most"`
	}
)

func (circle) isFigure()            {}
func (cluster) isFigure()           {}
func (*tooWide) Error() string      { return "too wide" }
func (*tooWide) RefusalTag() string { return "TooWide" }

func init() { surface.Union("kind", map[string]figure{"circle": circle{}, "cluster": cluster{}}) }

// canvas has a member of each kind, a sibling, and a procedure that is not exposed.
func canvas() http.Handler {
	s := surface.Refuses[*tooWide](surface.New("canvas", "1.0"))
	drawings := surface.NewCollection[drawing](s, "drawings", "Drawings by name.")
	draw := surface.NewProcedure[drawing, struct{}](s, "drawing.add", "Draw.")
	clearAll := surface.NewProcedure[struct{}, int](s, "clear", "Remove every drawing.")
	rings := surface.NewStream[circle, figure](s, "rings", "A circle.")
	drawn := surface.NewEvent[struct{}, figure](s, "drawn", "Each new figure.")
	surface.NewProcedure[struct{}, struct{}](s, "secret", "Not exposed.")
	printer := surface.New("printer", "1.0")
	ink := surface.NewCell[*int](printer, "ink", "What is left, if known.")

	srv := surface.NewServer(s)
	state := drawings.Serve(srv)
	drawn.Serve(srv)
	draw.Serve(srv, func(_ context.Context, d drawing) (struct{}, error) {
		if c, ok := d.Figure.(circle); ok && c.Radius > 9 {
			return struct{}{}, &tooWide{9}
		}
		state.Put("a/b", d)
		return struct{}{}, nil
	})
	clearAll.Serve(srv, func(context.Context, struct{}) (int, error) {
		state.Delete("a/b")
		return 1, nil
	})
	rings.Serve(srv, func(_ context.Context, c circle, send func(figure) error) error { return send(c) })
	sibling := surface.NewServer(printer)
	ink.Serve(sibling, new(7))
	srv.Mount("printer", sibling)
	return surfaceapp.Handler(srv, surfaceapp.Options{
		Expose: surface.Expose(drawings, draw, clearAll, rings, drawn, ink),
		Routes: map[string]http.Handler{httpapi.Path: httpapi.Handler(srv)},
	})
}

func TestAClientGeneratedFromOpenAPICallsEveryKindOfMember(t *testing.T) {
	t.Parallel()
	origin := serveTCP(t, canvas())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/rpc/openapi.json", nil)
	exampletest.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	exampletest.Check(t, err)
	defer response.Body.Close()
	document, err := io.ReadAll(response.Body)
	exampletest.Check(t, err)
	if strings.Contains(string(document), "secret") {
		t.Error("the document names a member that is not exposed")
	}
	client := exampletest.GeneratedClient(t, document, "testdata/canvas.ts")
	exampletest.Contains(t, exampletest.At(t, "node").Run(client, origin), "done")
}

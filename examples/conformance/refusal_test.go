package conformance

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
)

func TestTheCommandLineTellsBeingTurnedAwayFromSilence(t *testing.T) {
	t.Parallel()
	declare := func(version string) (*surface.Cell[int], *surface.Exposure) {
		load := surface.NewCell[int](surface.New("app", version), "load", "")
		return load, surface.Expose(load, surface.NewSet(load, ""))
	}
	load, served := declare("1.0")
	srv := surface.NewServer(load.Surface())
	load.Serve(srv, 0)
	origin := serveTCP(t, surfaceapp.Handler(srv, surfaceapp.Options{
		Expose: served,
		Policy: func(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
			if surfaceapp.BearerToken(r) != "right" {
				return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Message: "unknown token"}
			}
			return surface.Caller{}, nil
		},
	}))
	for _, c := range []struct{ token, version, code string }{
		{"wrong", "1.0", surface.CodeUnauthenticated},
		{"right", "2.0", surface.CodeIncompatible},
	} {
		for _, line := range []string{"get load", "get load --follow", "load_set 1"} {
			_, offered := declare(c.version)
			token := surfaceapp.WithToken(func(context.Context) (string, error) { return c.token, nil })
			endpoint := surfacecli.Fixed(origin, surfaceapp.Dial(origin, token))
			root := surfacecli.Command(surfacecli.Options{Name: "app", Expose: offered, Endpoint: endpoint})
			var output strings.Builder
			root.SetOut(&output)
			root.SetErr(&output)
			exit := surfacecli.Run(t.Context(), root, strings.Fields(line))
			var refusal struct{ Code string }
			err := json.Unmarshal([]byte(output.String()), &refusal)
			if exit != 1 || err != nil || refusal.Code != c.code {
				t.Errorf("%s, with %+v: exit %d, %s", line, c, exit, &output)
			}
		}
	}
}

package conformance

import (
	"context"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

type note struct {
	Text string `json:"text"`
}

type busy struct {
	Why string `json:"why"`
}

func (b busy) Error() string    { return b.Why }
func (busy) RefusalTag() string { return "Busy" }

func TestEffectsRPCClientCallsAGoServerAndReadsItsStreams(t *testing.T) {
	t.Parallel()
	tsx := exampletest.At(t, exampletest.NodeTool(t, "tsx"))
	type upTo struct {
		To int `json:"to"`
	}
	var (
		s     = surface.Refuses[busy](surface.New("interop", "1.0"))
		echo  = surface.NewProcedure[note, note](s, "note.echo", "")
		title = surface.NewCell[string](s, "title", "")
		set   = surface.NewSet(title, "")
		notes = surface.NewCollection[note](s, "notes", "")
		count = surface.NewStream[upTo, int](s, "count", "")
	)
	srv := surface.NewServer(s)
	title.Serve(srv, "first")
	notes.Serve(srv).Put("a", note{"tea"})
	echo.Serve(srv, func(_ context.Context, n note) (note, error) {
		if n.Text == "" {
			return n, busy{"lunch"}
		}
		return n, nil
	})
	count.Serve(srv, func(_ context.Context, in upTo, send func(int) error) (err error) {
		for i := 0; i < in.To && err == nil; i++ {
			err = send(i)
		}
		return err
	})
	origin := serveTCP(
		t,
		surfaceapp.Handler(srv, surfaceapp.Options{Expose: surface.Expose(echo, title, set, notes, count)}),
	)

	got := tsx.Run("clients/effect.ts", socketURL(origin))
	const want = `{"echo":{"text":"héllo\n"},"refusal":{"_tag":"Busy","why":"lunch"},"counted":100000,"inOrder":true,` +
		`"titles":["first","second"],"notes":[{"kind":"snapshot","entries":[["a",{"text":"tea"}]]}],` +
		`"hidden":"Error: unknown member \"surface/note/hidden\"","live":{}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

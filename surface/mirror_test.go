package surface_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/mirror"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestAMirrorOutlivesItsSourcesLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, origin := newServer()
		surface.Refuses[busy](s)
		cell, rows := surface.NewCell[int](s, "cell", ""), surface.NewCollection[int](s, "rows", "")
		state, items := cell.Serve(origin, 1), rows.Serve(origin)
		items.Put("old", 1)
		feed := surface.NewStream[string, []byte](s, "feed", "")
		feed.Serve(origin, func(ctx context.Context, in string, send func([]byte) error) error {
			defer func() { <-ctx.Done() }()
			return send([]byte(in))
		})
		refuse := action(origin, "refuse", func(context.Context) error { return busy{"lunch"} })
		e := surface.Expose(cell, rows, feed, refuse)
		wire := &cable{srv: origin, e: e, down: true}

		local := surface.NewServer(s)
		copied := mirror.New(local, wire.client(t), e)
		ctx, stop := context.WithCancel(t.Context())
		ran := async(func() error { return copied.Run(ctx) })
		c := surfacetest.NewClient(t, local, e)

		_, err := rows.Keys(t.Context(), c)
		wantCode(t, err, surface.Transport, surface.CodeNoAnswer) // not "empty"
		wantCode(t, call(t.Context(), c, refuse), surface.Transport, surface.CodeInterrupted)

		values, keys := surfacetest.Follow(
			t,
			cell.Watch(t.Context(), c),
		), surfacetest.Follow(
			t,
			rows.WatchKeys(t.Context(), c),
		)
		item := surfacetest.Follow(t, rows.WatchItem(t.Context(), c, "old"))
		wire.setDown(false)
		equal(t, values.Next(), 1)
		equal(t, keys.Next(), []string{"old"})
		equal(t, item.Next().Value, 1)
		wantCode(t, call(t.Context(), c, refuse), surface.Refused, "Busy")
		chunks := surfacetest.Follow(t, feed.Watch(t.Context(), c, "hi"))
		equal(t, string(chunks.Next()), "hi")

		wire.setDown(true)
		_, err = chunks.Rest()
		wantCode(t, err, surface.Transport, surface.CodeInterrupted)
		state.Set(2)
		items.Replace(map[string]int{"new": 2})
		wire.setDown(false)
		equal(t, values.Next(), 2)
		equal(t, keys.Next(), []string{"new"})
		equal(t, item.Next().Present, false)

		stop()
		check(t, <-ran)
		_, err = values.Rest()
		wantCode(t, err, surface.Transport, surface.CodeInterrupted)
	})
}

func TestAMemberThatTheSourceRefusesEndsTheMirror(t *testing.T) {
	s, origin := newServer()
	cell := surface.NewCell[int](s, "cell", "")
	err := mirror.New(surface.NewServer(s), surfacetest.NewClient(t, origin, nil), surface.Expose(cell)).Run(t.Context())
	wantCode(t, err, surface.Refused, surface.CodeUnknownMember)
	wantText(t, err, `mirror "cell"`)
}

func TestProjection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, origin := newServer()
		load, ticks, beeps := surface.NewCell[int](
			a,
			"load",
			"",
		), surface.NewStream[int, int](
			a,
			"ticks",
			"",
		), surface.NewEvent[none, int](
			a,
			"beeps",
			"",
		)
		state, emitter := load.Serve(origin, 1), beeps.Serve(origin)
		ticks.Serve(origin, func(_ context.Context, n int, send func(int) error) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = send(i)
			}
			return err
		})
		source := surfacetest.NewClient(t, origin, surface.Expose(load, ticks, beeps))

		b, srv := newServer()
		high, evenTicks, evenBeeps := surface.NewCell[bool](
			b,
			"high",
			"",
		), surface.NewStream[int, string](
			b,
			"ticks",
			"",
		), surface.NewEvent[none, string](
			b,
			"beeps",
			"",
		)
		even := func(n int) (string, bool) { return strconv.Itoa(n), n%2 == 0 }
		surface.ProjectCell(srv, high, source, load, func(n int) bool { return n > 5 })
		surface.ProjectStream(srv, evenTicks, source, ticks, even)
		surface.ProjectEvent(srv, evenBeeps, source, beeps, even)
		c := surfacetest.NewClient(t, srv, surface.Expose(high, evenTicks, evenBeeps))

		got, err := surfacetest.Follow(t, evenTicks.Watch(t.Context(), c, 4)).Rest()
		check(t, err)
		equal(t, got, []string{"0", "2"})
		highs, heard := surfacetest.Follow(
			t,
			high.Watch(t.Context(), c),
		), surfacetest.Follow(
			t,
			evenBeeps.Watch(t.Context(), c, none{}),
		)
		equal(t, highs.Next(), false)
		for _, n := range []int{3, 6} {
			synctest.Wait()
			state.Set(n)
			emitter.Emit(none{}, n)
		}
		equal(t, highs.Next(), true)
		equal(t, heard.Next(), "6")

		check(t, origin.Shutdown(t.Context()))
		_, err = highs.Rest()
		wantCode(t, err, surface.Transport, surface.CodeInterrupted)
	})
}

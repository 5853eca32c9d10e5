package surface_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"math"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestWritesCheckEqualityThenTheHookThenPublish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		title := surface.NewCell[string](s, "title", "")
		set := surface.NewSet(title, "")
		patch := surface.NewPatch(title, "", func(v, suffix string) (string, error) { return v + suffix, nil })
		state := title.Serve(srv, "a")
		state.SetEqual(strings.EqualFold)
		var hooked []string
		state.OnWrite(func(_ context.Context, next string) error {
			hooked = append(hooked, state.Get()+">"+next)
			if next == "bad" {
				return surface.Refuse("rude", "no")
			}
			return nil
		})
		c := surfacetest.NewClient(t, srv, surface.Expose(title, set, patch))
		values := surfacetest.Follow(t, title.Watch(t.Context(), c))
		equal(t, values.Next(), "a")

		_, err := set.Call(t.Context(), c, "A")
		check(t, err)
		_, err = set.Call(t.Context(), c, "bad")
		wantCode(t, err, surface.Refused, "rude")
		synctest.Wait()
		_, err = patch.Call(t.Context(), c, "b")
		check(t, err)
		equal(t, values.Next(), "ab")
		equal(t, hooked, []string{"a>bad", "a>ab"})
	})
}

func TestCollectionWritesAreGrantedOneByOne(t *testing.T) {
	s, srv := newServer()
	rows := surface.NewCollection[int](s, "rows", "")
	upsert, remove := surface.NewUpsert(rows, ""), surface.NewDelete(rows, "")
	items := rows.Serve(srv)
	items.OnWrite(func(_ context.Context, key string, next surface.Item[int]) error {
		if key == "pinned" && !next.Present {
			return surface.Refuse("pinned", "no")
		}
		return nil
	})
	writer := surfacetest.NewClient(t, srv, surface.Expose(rows, upsert))
	for _, key := range []string{"a", "pinned"} {
		_, err := upsert.Call(t.Context(), writer, surface.Entry[int]{Key: key, Value: 1})
		check(t, err)
	}
	_, err := remove.Call(t.Context(), writer, surface.Key{Key: "a"})
	wantCode(t, err, surface.Refused, surface.CodeUnknownMember)
	owner := surfacetest.NewClient(t, srv, surface.Expose(remove))
	_, err = remove.Call(t.Context(), owner, surface.Key{Key: "a"})
	check(t, err)
	_, err = remove.Call(t.Context(), owner, surface.Key{Key: "pinned"})
	wantCode(t, err, surface.Refused, "pinned")
	equal(t, items.All(), map[string]int{"pinned": 1})
}

func TestAValueWithoutJSONIsAFault(t *testing.T) {
	s, srv := newServer()
	ratio := surface.NewCell[float64](s, "ratio", "")
	ratio.Serve(srv, math.NaN())
	_, err := ratio.Get(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(ratio)))
	wantCode(t, err, surface.Fault, surface.CodeInternal)
}

func TestContractASlowReaderGetsTheLatestStateInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		cell, rows := surface.NewCell[int](s, "cell", ""), surface.NewCollection[int](s, "rows", "")
		state, items := cell.Serve(srv, 0), rows.Serve(srv)
		c := surfacetest.NewClient(t, srv, surface.Expose(cell, rows))
		values, deltas := surfacetest.Follow(t, cell.Watch(t.Context(), c)), surfacetest.Follow(t, rows.Watch(t.Context(), c))
		values.Next()
		deltas.Next()
		const last = 5000
		for n := 1; n <= last; n++ {
			state.Set(n)
			items.Put(strconv.Itoa(n), n)
			synctest.Wait()
		}
		steps, previous := 0, 0
		values.Until(func(n int) bool {
			equal(t, n > previous, true)
			steps, previous = steps+1, n
			return n == last
		})
		resync := deltas.Until(func(d surface.Delta[int]) bool { steps++; return d.Snapshot })
		equal(t, len(resync.Upserts), last)
		if steps > 24 {
			t.Errorf("%d stale items were kept", steps)
		}
	})
}

func TestEveryViewOfACollectionConverges(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s, srv := newServer()
		rows := surface.NewCollection[int](s, "rows", "")
		items, model := rows.Serve(srv), map[string]int{}
		c := srv.Client(surface.Expose(rows), surface.Caller{})
		defer c.Close()
		next, stop := iter.Pull2(rows.Watch(t.Context(), c))
		defer stop()
		got, key, value := map[string]int{}, rapid.SampledFrom([]string{"", "a", `"`, "é"}), rapid.IntRange(0, 2)
		marks := 0
		rt.Repeat(map[string]func(*rapid.T){
			"put":    func(rt *rapid.T) { k, v := key.Draw(rt, "k"), value.Draw(rt, "v"); items.Put(k, v); model[k] = v },
			"delete": func(rt *rapid.T) { k := key.Draw(rt, "k"); items.Delete(k); delete(model, k) },
			"replace": func(rt *rapid.T) {
				model = rapid.MapOf(key, value).Draw(rt, "all")
				items.Replace(model)
			},
			"read": func(rt *rapid.T) {
				marks++
				items.Put("mark", marks)
				for model["mark"] = marks; got["mark"] != marks; {
					d, err, _ := next()
					if err != nil {
						rt.Fatal(err)
					}
					d.Apply(got)
				}
				k := key.Draw(rt, "k")
				v, present, err := rows.Get(t.Context(), c, k)
				if want, ok := model[k]; !maps.Equal(got, model) || err != nil || v != want || present != ok {
					rt.Fatalf("deltas gave %v and get %v, %v, %v; want %v", got, v, present, err, model)
				}
			},
		})
	})
}

func TestLessonAnAbsentKeyWaitsAndSilenceIsNotAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		rows := surface.NewCollection[int](s, "rows", "")
		items := rows.Serve(srv)
		mute := surface.NewCollection[int](s, "mute", "", surface.NoKeys())
		mute.ServeItems(srv, func(ctx context.Context, _ string, _ func(int, bool) error) error { <-ctx.Done(); return nil })
		c := surfacetest.NewClient(t, srv, surface.Expose(rows, mute))

		item := surfacetest.Follow(t, rows.WatchItem(t.Context(), c, "k"))
		equal(t, item.Next(), surface.Item[int]{})
		items.Put("k", 0)
		equal(t, item.Next(), surface.Item[int]{Present: true})
		items.Delete("k")
		equal(t, item.Next(), surface.Item[int]{})

		_, _, err := mute.Get(t.Context(), c, "k")
		wantCode(t, err, surface.Transport, surface.CodeNoAnswer)
		_, err = mute.Keys(t.Context(), c)
		wantCode(t, err, surface.Refused, surface.CodeUnknownMember)
	})
}

func TestLessonKeysAnnounceAnItemThatCouldAlreadyBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		rows := surface.NewCollection[string](s, "rows", "")
		rows.ServeItems(srv, func(_ context.Context, key string, send func(string, bool) error) error {
			return send("stored "+key, true)
		})
		items := rows.Serve(srv)
		c := surfacetest.NewClient(t, srv, surface.Expose(rows))
		keys := surfacetest.Follow(t, rows.WatchKeys(t.Context(), c))
		equal(t, keys.Next(), []string{})
		v, _, err := rows.Get(t.Context(), c, "b")
		check(t, err)
		equal(t, v, "stored b")

		items.Put("b", v)
		equal(t, keys.Next(), []string{"b"})
		items.Put("b", "a new value is not a new key")
		synctest.Wait()
		items.Put("a", "")
		equal(t, keys.Next(), []string{"a", "b"})
	})
}

func TestLessonASnapshotReplacesWhatWasKeptAcrossAReconnect(t *testing.T) {
	s, srv := newServer()
	rows := surface.NewCollection[int](s, "rows", "")
	items := rows.Serve(srv)
	items.Put("old", 1)
	wire := &cable{srv: srv, e: surface.Expose(rows)}
	c := wire.client(t)
	deltas := surfacetest.Follow(
		t,
		surface.Resubscribe(t.Context(), func() iter.Seq2[surface.Delta[int], error] { return rows.Watch(t.Context(), c) }),
	)
	got := map[string]int{}
	deltas.Next().Apply(got)
	wire.setDown(true)
	items.Replace(map[string]int{"new": 2})
	wire.setDown(false)
	deltas.Next().Apply(got)
	equal(t, got, map[string]int{"new": 2})

	check(t, c.Close())
	_, err := deltas.Rest()
	wantCode(t, err, surface.Transport, surface.CodeClosed)
}

func TestEventsGoToTheirTopicAndASlowReaderIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, srv := newServer()
		said := surface.NewEvent[string, int](s, "said", "")
		emitter := said.Serve(srv)
		equal(t, emitter.Emit("a", -1), 0)
		c := surfacetest.NewClient(t, srv, surface.Expose(said), surface.Window(0))
		heard := surfacetest.Follow(t, said.Watch(t.Context(), c, "a"))
		synctest.Wait()
		equal(t, emitter.Emit("b", -2), 0)
		const emitted = 200000
		for n := range emitted {
			emitter.Emit("a", n)
		}
		got, err := heard.Rest()
		wantCode(t, err, surface.Refused, surface.CodeOverflow)
		equal(t, len(got) >= 4096 && len(got) < emitted, true)
		for i, n := range got {
			if n != i {
				t.Fatalf("occurrence %d is %d", i, n)
			}
		}
	})
}

func TestDerivedStateFollowsItsSources(t *testing.T) {
	s, srv := newServer()
	floor := surface.NewCell[int](s, "floor", "").Serve(srv, 2)
	all := surface.NewCollection[int](s, "all", "").Serve(srv)
	all.Replace(map[string]int{"a": 1, "b": 2, "c": 3})
	high := surface.NewCollection[int](s, "high", "")
	highItems := high.Derive(srv, func() map[string]int {
		m := all.All()
		maps.DeleteFunc(m, func(_ string, v int) bool { return v < floor.Get() })
		return m
	}, all, floor)
	count := surface.NewCell[int](s, "count", "").Derive(srv, func() int { return len(highItems.All()) }, highItems)
	equal(t, count.Get(), 2)

	deltas := surfacetest.Follow(t, high.Watch(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(high))))
	equal(t, len(deltas.Next().Upserts), 2)
	floor.Set(3)
	equal(t, count.Get(), 1)
	equal(t, deltas.Next(), surface.Delta[int]{Removes: []string{"b"}})
}

func TestUpdatesOfOneItemLoseNone(t *testing.T) {
	s, srv := newServer()
	votes := surface.NewCollection[int](s, "votes", "").Serve(srv)
	total := surface.NewCell[int](s, "total", "").Derive(srv, func() int { return votes.All()["a"] }, votes)
	var voters sync.WaitGroup
	for range 50 {
		voters.Go(func() {
			_, _ = votes.Update("a", func(n int, _ bool) (int, error) { runtime.Gosched(); return n + 1, nil })
		})
	}
	voters.Wait()
	_, err := votes.Update("b", func(int, bool) (int, error) { return 1, io.EOF })
	equal(t, errors.Is(err, io.EOF), true)
	equal(t, votes.All(), map[string]int{"a": 50})
	equal(t, total.Get(), 50)
}

package surface_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/mirror"
	"github.com/odu-ci/odu/surface/surfacetest"
)

type owned struct {
	Owner string `json:"owner"`
	N     int    `json:"n"`
}

func ownItems(ctx context.Context, _ string, item owned) bool {
	return item.Owner == surface.CallerFrom(ctx).User
}

func clientOf(t *testing.T, srv *surface.Server, e *surface.Exposure, user string) *surface.Client {
	c := srv.Client(e, surface.Caller{User: user})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// heard returns a function that gives what a subscription has yielded since its last call.
func heard[T any](subscription iter.Seq2[T, error]) func() []T {
	values := make(chan T, 100)
	go func() {
		for v, err := range subscription {
			if err == nil {
				values <- v
			}
		}
	}()
	return func() (all []T) {
		synctest.Wait()
		for len(values) > 0 {
			all = append(all, <-values)
		}
		return all
	}
}

// A reader with a view must hear exactly what it would of a collection that held only its own items.
func TestAViewCannotBeToldFromACollectionWithoutTheHiddenItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, shared := newServer()
		rows := surface.NewCollection[owned](s, "rows", "")
		all := rows.Serve(shared)
		rows.ServeView(shared, ownItems)
		private := surface.NewServer(s)
		mine := rows.Serve(private)

		transcript := func(srv *surface.Server) func() string {
			c := clientOf(t, srv, surface.Expose(rows), "me")
			deltas, keys := heard(rows.Watch(t.Context(), c)), heard(rows.WatchKeys(t.Context(), c))
			item := heard(rows.WatchItem(t.Context(), c, "0"))
			return func() string { return fmt.Sprint(deltas(), keys(), item()) }
		}
		viewed, expected := transcript(shared), transcript(private)
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			equal(t, viewed(), expected())
			next := all.All()
			for range 1 + random.IntN(3) {
				key := strconv.Itoa(random.IntN(4))
				next[key] = owned{[]string{"me", "other", "other"}[random.IntN(3)], random.IntN(2)}
				if random.IntN(4) == 0 {
					delete(next, key)
				}
			}
			all.Replace(next)
			maps.DeleteFunc(next, func(_ string, item owned) bool { return item.Owner != "me" })
			mine.Replace(next)
		}

		equal(t, viewed(), expected())

		// So many changes that the reader gets a new snapshot.
		flood := map[string]owned{"kept": {Owner: "me"}}
		for n := range 5000 {
			flood[strconv.Itoa(n)] = owned{Owner: "other"}
		}
		all.Replace(flood)
		wantText(t, viewed(), "[{true [{kept {me 0}}] []}] [[kept]]")
	})
}

func TestAViewGuardsWrites(t *testing.T) {
	s, srv := newServer()
	rows := surface.NewCollection[owned](s, "rows", "")
	upsert, remove := surface.NewUpsert(rows, ""), surface.NewDelete(rows, "")
	rows.ServeView(srv, ownItems)
	state := rows.Serve(srv)
	state.Put("theirs", owned{"other", 1})
	c := clientOf(t, srv, surface.Expose(upsert, remove), "me")
	write := func(key string, item owned) error {
		_, err := upsert.Call(t.Context(), c, surface.Entry[owned]{Key: key, Value: item})
		return err
	}

	check(t, write("mine", owned{"me", 1}))
	wantCode(t, write("theirs", owned{"me", 2}), surface.Refused, surface.CodeForbidden)
	wantCode(t, write("theirs", owned{"other", 1}), surface.Refused, surface.CodeForbidden) // a right guess
	wantCode(t, write("forged", owned{"other", 1}), surface.Refused, surface.CodeForbidden)
	for _, key := range []string{"theirs", "mine", "absent"} {
		_, err := remove.Call(t.Context(), c, surface.Key{Key: key})
		check(t, err)
	}
	equal(t, state.All(), map[string]owned{"theirs": {"other", 1}})
}

func TestAViewAppliesToHandlersOfItemsAndToMirrors(t *testing.T) {
	s, origin := newServer()
	rows := surface.NewCollection[owned](s, "rows", "")
	e := surface.Expose(rows)
	rows.Serve(origin).Replace(map[string]owned{"a": {Owner: "me"}, "b": {Owner: "other"}})
	local := surface.NewServer(s)
	rows.ServeView(local, ownItems)
	copied := mirror.New(local, surfacetest.NewClient(t, origin, e), e)
	async(func() error { return copied.Run(t.Context()) })

	c := clientOf(t, local, e, "me")
	keys, err := rows.Keys(t.Context(), c)
	check(t, err)
	equal(t, keys, []string{"a"})
	for _, key := range []string{"a", "b"} {
		_, present, err := rows.Get(t.Context(), c, key)
		check(t, err)
		equal(t, present, slices.Contains(keys, key))
	}
}

package surfacetest

import (
	"bytes"
	"errors"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/odu-ci/odu/surface"
)

// TestLink runs [TestFace] over a link, and then what only a Go client can
// show. For each subtest, connect serves a new server and returns a client of
// it, which TestLink closes; connect stops the rest in t.Cleanup.
func TestLink(t *testing.T, connect func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client) {
	open := func(t *testing.T, srv *surface.Server, e *surface.Exposure) *surface.Client {
		c := connect(t, srv, e)
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
	TestFace(t, func(t *testing.T, srv *surface.Server, e *surface.Exposure) Face { return ClientFace(open(t, srv, e)) })
	for _, check := range []struct {
		name string
		run  func(*testing.T, *fixture, *surface.Client)
	}{
		{"ErrorsHaveKindsAndTypes", errorsHaveKinds},
		{"ReservedMembersAndHeaders", reservedMembersAndHeaders},
		{"ConcurrentCallsGetTheirOwnAnswers", concurrentCalls},
		{"LargeValuesPassAndLargerAreRefused", largeValues},
		{"StreamsLoseNothingBehindAStalledOne", streamsLoseNothing},
		{"BytesArriveAsSent", bytesArriveAsSent},
		{"DeltasConverge", deltasConverge},
		{"ClosingCancelsHandlers", closingCancelsHandlers},
	} {
		t.Run(check.name, func(t *testing.T) {
			f := newFixture(t)
			check.run(t, f, open(t, f.srv, f.exposure.With(f.count, f.chunks)))
		})
	}
}

func wantError(t *testing.T, err error, kind surface.ErrorKind, code string) {
	t.Helper()
	if e, ok := errors.AsType[*surface.Error](err); !ok || e.Kind != kind || e.Code != code {
		t.Errorf("got %#v; want %s %s", err, kind, code)
	}
}

func errorsHaveKinds(t *testing.T, f *fixture, c *surface.Client) {
	_, err := f.refuse.Call(t.Context(), c, struct{}{})
	wantError(t, err, surface.Refused, "sold_out")
	if refusal, ok := errors.AsType[*soldOut](err); !ok || refusal.Left != 3 {
		t.Errorf("the refusal lost its type or its fields: %v", refusal)
	}
	_, err = f.fail.Call(t.Context(), c, struct{}{})
	wantError(t, err, surface.Fault, surface.CodeInternal)
	_, err = f.echo.Call(t.Context(), c, message{})
	wantError(t, err, surface.Refused, surface.CodeBadInput)
	_, denied := f.hidden.Call(t.Context(), c, struct{}{})
	wantError(t, denied, surface.Refused, surface.CodeUnknownMember)
	_, unknown := c.Call(t.Context(), "surface/test/absent", nil)
	wantShown(t, denied, strings.ReplaceAll(unknown.Error(), "absent", "hidden"))
}

func reservedMembersAndHeaders(t *testing.T, f *fixture, c *surface.Client) {
	out, err := c.Call(t.Context(), "surface/system/live", []byte("{}"))
	wantJSON(t, out, err, "{}")
	id, err := surface.Identify.Call(t.Context(), c, surface.Empty{})
	if err != nil || id.ProcessID != surface.ProcessID() {
		t.Errorf("identity: %+v, %v", id, err)
	}
	got, err := f.header.Call(surface.WithHeader(t.Context(), "Trace", "a\"\n"), c, struct{}{})
	if err != nil || got != "a\"\n" {
		t.Errorf("header: %q, %v", got, err)
	}
}

func concurrentCalls(t *testing.T, f *fixture, c *surface.Client) {
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			for n := 1; n <= 20; n++ {
				out, err := f.echo.Call(t.Context(), c, message{Text: strconv.Itoa(i), Count: n})
				if err != nil || out.Text != strconv.Itoa(i) || out.Count != n {
					t.Errorf("call %d of caller %d: %+v, %v", n, i, out, err)
				}
			}
		})
	}
	callers.Wait()
}

func largeValues(t *testing.T, f *fixture, c *surface.Client) {
	text := strings.Repeat("x", surface.MaxFrame)
	_, err := f.echo.Call(t.Context(), c, message{Text: text})
	wantError(t, err, surface.Refused, surface.CodeLimit)
	if out, err := f.echo.Call(t.Context(), c, message{Text: text[:3<<20]}); err != nil || out.Text != text[:3<<20] {
		t.Errorf("%d bytes came back, %v", len(out.Text), err)
	}
}

func streamsLoseNothing(t *testing.T, f *fixture, c *surface.Client) {
	const n = 10000
	stalled := Follow(t, f.count.Watch(t.Context(), c, n))
	for _, follower := range []*Follower[int]{Follow(t, f.count.Watch(t.Context(), c, n)), stalled} {
		items, err := follower.Rest()
		if err != nil || len(items) != n {
			t.Fatalf("%d items, %v", len(items), err)
		}
		for i, item := range items {
			if item != i {
				t.Fatalf("item %d is %d", i, item)
			}
		}
	}
}

func bytesArriveAsSent(t *testing.T, f *fixture, c *surface.Client) {
	sizes := []int{300, 0, 11, 2 << 20, 1, 4096}
	items, err := Follow(t, f.chunks.Watch(t.Context(), c, sizes)).Rest()
	if err != nil || len(items) != len(sizes) {
		t.Fatalf("%d items, %v", len(items), err)
	}
	for i, item := range items {
		if !bytes.Equal(item, everyByte(sizes[i])) {
			t.Errorf("item %d differs", i)
		}
	}
	untyped, _, err := c.Read(t.Context(), f.chunks.Tag("get"), []byte("[3]"))
	wantJSON(t, untyped, err, `"AAEC"`)
}

func deltasConverge(t *testing.T, f *fixture, c *surface.Client) {
	deltas := Follow(t, f.stock.Watch(t.Context(), c))
	got := map[string]message{}
	snapshot := deltas.Next()
	if snapshot.Apply(got); !snapshot.Snapshot || len(got) != 1 {
		t.Fatalf("opened with %+v", snapshot)
	}
	for i := range 3000 {
		f.stockItems.Put(strconv.Itoa(i%50), message{Text: "x", Count: i})
		f.stockItems.Delete(strconv.Itoa(i * 7 % 50))
	}
	f.stockItems.Put("last", message{Text: "x"})
	deltas.Until(func(d surface.Delta[message]) bool { d.Apply(got); return got["last"].Text != "" })
	if want := f.stockItems.All(); !maps.EqualFunc(got, want, func(a, b message) bool { return a.Count == b.Count }) {
		t.Errorf("got %v; want %v", got, want)
	}
}

func closingCancelsHandlers(t *testing.T, f *fixture, c *surface.Client) {
	ended := hang(t.Context(), ClientFace(c))
	handler := f.hung(t)
	_ = c.Close()
	wantError(t, receive(t, ended, "the call to end"), surface.Transport, surface.CodeClosed)
	receive(t, handler.Done(), "the handler to be cancelled")
}

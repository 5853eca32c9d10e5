package surface_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/mirror"
	"github.com/odu-ci/odu/surface/surfacetest"
)

func TestOnlyScanReusesTheMemoryOfItems(t *testing.T) {
	const n = 600 // several chunks' worth
	nth := func(i int) []byte { return bytes.Repeat([]byte{byte('a' + i%26)}, 4096) }
	type page struct {
		Text string   `json:"text"`
		Data []byte   `json:"data"`
		Odd  []string `json:"odd,omitzero"`
	}
	nthPage := func(i int) page { return page{string(nth(i)), nth(i), [][]string{nil, {"yes"}}[i%2]} }
	s, srv := newServer()
	raw, pages := serveItems(s, srv, "raw", n, nth), serveItems(s, srv, "pages", n, nthPage)
	c := surfacetest.NewClient(t, srv, surface.Expose(raw, pages))

	keptBytes, err := surfacetest.Follow(t, raw.Watch(t.Context(), c, none{})).Rest()
	check(t, err)
	keptPages, err := surfacetest.Follow(t, pages.Watch(t.Context(), c, none{})).Rest()
	check(t, err)
	i := 0
	for item, err := range raw.Scan(t.Context(), c, none{}) {
		check(t, err)
		if !bytes.Equal(item, nth(i)) || !bytes.Equal(keptBytes[i], nth(i)) || !reflect.DeepEqual(keptPages[i], nthPage(i)) {
			t.Fatalf("item %d was changed", i)
		}
		i++
	}
	equal(t, i, n)
}

func serveItems[T any](
	s *surface.Surface,
	srv *surface.Server,
	name string,
	n int,
	nth func(int) T,
) *surface.Stream[none, T] {
	stream := surface.NewStream[none, T](s, name, "")
	stream.Serve(srv, func(_ context.Context, _ none, send func(T) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = send(nth(i))
		}
		return err
	})
	return stream
}

func TestAnItemWithoutJSONSpoilsNoOther(t *testing.T) {
	s, srv := newServer()
	feed := surface.NewStream[none, []float64](s, "feed", "")
	feed.Serve(srv, func(_ context.Context, _ none, send func([]float64) error) error {
		if send([]float64{1, math.NaN()}) == nil {
			t.Error("NaN was sent")
		}
		return send([]float64{2})
	})
	items, err := surfacetest.Follow(
		t,
		feed.Watch(t.Context(), surfacetest.NewClient(t, srv, surface.Expose(feed)), none{}),
	).Rest()
	check(t, err)
	equal(t, items, [][]float64{{2}})
}

func TestUnencodedTextIsWhatJSONGives(t *testing.T) {
	type quoted string // only string itself travels unencoded
	texts := []string{
		"",
		"a\n\"b\"\\\x00",
		"é\u2028\ufffd😀",
		"\xff\xfe",
		"a\xe2\x82",
		"\xed\xa0\x80z",
		strings.Repeat("x", 300<<10),
	}
	s, origin := newServer()
	raw := serveItems(s, origin, "raw", len(texts), func(i int) string { return texts[i] })
	encoded := serveItems(s, origin, "encoded", len(texts), func(i int) quoted { return quoted(texts[i]) })
	e := surface.Expose(raw, encoded)
	direct, local := surfacetest.NewClient(t, origin, e), surface.NewServer(s)
	mirror.New(local, direct, e)

	want, err := surfacetest.Follow(t, encoded.Watch(t.Context(), direct, none{})).Rest()
	check(t, err)
	for _, c := range []*surface.Client{direct, surfacetest.NewClient(t, local, e)} {
		got, err := surfacetest.Follow(t, raw.Scan(t.Context(), c, none{})).Rest()
		check(t, err)
		if !slices.EqualFunc(got, want, func(a string, b quoted) bool { return a == string(b) }) {
			t.Errorf("got %.20q; want %.20q", got, want)
		}
	}
}

func TestTextIsUnencodedOnlyIfBothEndsAgree(t *testing.T) {
	s, srv := newServer()
	feed := serveItems(s, srv, "feed", 1, func(int) string { return "a\"\n" })
	for header, want := range map[string]string{
		"surface-text":  `{"_tag":"Bytes","requestId":1,"sizes":[3]}`,
		"surface-bytes": `{"_tag":"Chunk","requestId":1,"values":["a\"\n"]}`,
	} {
		p := newPeer(t, srv, surface.Expose(feed))
		p.send(`{"_tag":"Request","id":1,"tag":"surface/feed/get","headers":[["` + header + `","1"]]}`)
		p.expect(want)
	}

	near, far := net.Pipe()
	c := surface.NewClient(func(context.Context) (io.ReadWriteCloser, error) { return near, nil })
	defer c.Close()
	go func() { // as Kolu's server, which ignores the header
		_, _ = bufio.NewReader(far).ReadString('\n')
		io.WriteString(far, `{"_tag":"Chunk","requestId":0,"values":["a\"\n"]}`+"\n")
	}()
	equal(t, surfacetest.Follow(t, feed.Watch(t.Context(), c, none{})).Next(), "a\"\n")
}

package surfacetest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface"
)

// A Face drives one face as its user would. Values are JSON, without any
// wrapper of the face's own, and an error's text is all that the user is shown.
type Face interface {
	// Call runs a verb, such as test_echo, until it answers or ctx ends.
	Call(ctx context.Context, verb string, input []byte) ([]byte, error)
	// Read reads a cell, or with a key one item of a collection.
	Read(ctx context.Context, member, key string) (value []byte, present bool, err error)
	// Watch follows a cell until ctx ends.
	Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error]
}

// TestFace holds a face to what every face promises. For each subtest, start
// puts the face in front of a new server, and stops it in t.Cleanup.
func TestFace(t *testing.T, start func(t *testing.T, srv *surface.Server, e *surface.Exposure) Face) {
	for _, check := range []struct {
		name string
		run  func(*testing.T, *fixture, Face)
	}{
		{"AnswersKeepTextAndApplyDefaults", answersKeepText},
		{"BadInputNamesItsField", badInputNamesItsField},
		{"RefusalsKeepTheirFields", refusalsKeepTheirFields},
		{"FaultsHideTheirDetailAndFailOneCall", faultsHideTheirDetail},
		{"UnexposedMembersAreOutOfReach", unexposedMembersAreOutOfReach},
		{"InterceptorsDecide", interceptorsDecide},
		{"ReadsTellPresentFromAbsent", readsTellPresentFromAbsent},
		{"WatchOpensWithASnapshotAndKeepsOrder", watchKeepsOrder},
		{"CancellingReachesTheHandler", cancellingReachesTheHandler},
		{"ShutdownEndsEveryCall", shutdownEndsEveryCall},
	} {
		t.Run(check.name, func(t *testing.T) {
			f := newFixture(t)
			check.run(t, f, start(t, f.srv, f.exposure))
		})
	}
}

func receive[T any](t *testing.T, ch <-chan T, what string) (v T) {
	t.Helper()
	select {
	case v = <-ch:
	case <-time.After(Patience):
		t.Fatalf("timed out waiting for %s", what)
	}
	return v
}

func wantJSON(t *testing.T, got []byte, err error, want string) {
	t.Helper()
	a, b := jsontext.Value(got).Clone(), jsontext.Value(want)
	if err := errors.Join(err, a.Canonicalize(), b.Canonicalize()); err != nil || string(a) != string(b) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func wantShown(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that shows %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q does not show %q", err, part)
		}
	}
	if strings.Contains(err.Error(), secret) {
		t.Errorf("error %q shows what only the server may know", err)
	}
}

func answersKeepText(t *testing.T, _ *fixture, face Face) {
	const text = `"a\n\"b\" \\ <é> 世界 \u001b[0m"`
	out, err := face.Call(t.Context(), "test_echo", []byte("{\n\"text\": "+text+`, "tags": ["x,y"]}`))
	wantJSON(t, out, err, `{"text":`+text+`,"count":1,"tags":["x,y"]}`)
}

func badInputNamesItsField(t *testing.T, _ *fixture, face Face) {
	for input, field := range map[string]string{
		`{}`: "text", `{"text":3}`: "text", `{"text":"a","count":0}`: "count", `{"text":"a","colour":"red"}`: "colour",
	} {
		_, err := face.Call(t.Context(), "test_echo", []byte(input))
		wantShown(t, err, field)
	}
}

func refusalsKeepTheirFields(t *testing.T, _ *fixture, face Face) {
	_, err := face.Call(t.Context(), "test_refuse", []byte("{}"))
	wantShown(t, err, "SoldOut", "sold_out", "left")
}

func faultsHideTheirDetail(t *testing.T, f *fixture, face Face) {
	for _, verb := range []string{"test_fail", "test_crash"} {
		_, err := face.Call(t.Context(), verb, []byte("{}"))
		wantShown(t, err, "internal error")
	}
	answersKeepText(t, f, face)
}

func unexposedMembersAreOutOfReach(t *testing.T, f *fixture, face Face) {
	_, err := face.Call(t.Context(), "test_hidden", []byte("{}"))
	wantShown(t, err)
	_, err = face.Call(t.Context(), "counter_set", []byte("9"))
	wantShown(t, err)
	value, _, err := face.Read(t.Context(), "vault", "")
	wantShown(t, err)
	if f.forbidden.Load() != 0 || f.counterState.Get() != 7 || value != nil {
		t.Error("an unexposed member was reached")
	}
}

func interceptorsDecide(t *testing.T, f *fixture, face Face) {
	_, err := face.Call(t.Context(), "test_guarded", []byte("{}"))
	wantShown(t, err, "not_allowed", "only the owner may do this")
	if f.forbidden.Load() != 0 {
		t.Error("the handler ran although the interceptor refused")
	}
}

func readsTellPresentFromAbsent(t *testing.T, _ *fixture, face Face) {
	value, _, err := face.Read(t.Context(), "counter", "")
	wantJSON(t, value, err, "7")
	value, present, err := face.Read(t.Context(), "stock", "a/b c")
	if wantJSON(t, value, err, `{"text":"tea"}`); !present {
		t.Error("an item was not present")
	}
	if value, present, err := face.Read(t.Context(), "stock", "coffee"); present || err != nil {
		t.Errorf("an absent item read as %s, %v, %v", value, present, err)
	}
}

func watchKeepsOrder(t *testing.T, f *fixture, face Face) {
	values := Follow(t, face.Watch(t.Context(), "counter"))
	wantJSON(t, values.Next(), nil, "7")
	const final = 5000
	for n := 8; n <= final; n++ { // while nobody reads
		f.counterState.Set(n)
	}
	last := 7
	values.Until(func(value []byte) bool {
		n, err := strconv.Atoi(strings.TrimSpace(string(value)))
		if err != nil || n < last {
			t.Fatalf("got %s after %d", value, last)
		}
		last = n
		return n == final
	})
}

func hang(ctx context.Context, face Face) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := face.Call(ctx, "test_hang", []byte("{}"))
		ended <- err
	}()
	return ended
}

func cancellingReachesTheHandler(t *testing.T, f *fixture, face Face) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := hang(ctx, face)
	handler := f.hung(t)
	cancel()
	wantShown(t, receive(t, ended, "the call to end"))
	receive(t, handler.Done(), "the handler to be cancelled")
}

func shutdownEndsEveryCall(t *testing.T, f *fixture, face Face) {
	ended := hang(t.Context(), face)
	handler := f.hung(t)
	now, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.srv.Shutdown(now); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown returned %v with a call open", err)
	}
	wantShown(t, receive(t, ended, "the call to end"))
	receive(t, handler.Done(), "the handler to be cancelled")
	if len(f.hanging) != 0 {
		t.Error("the call was sent again")
	}
}

// ClientFace is the Go client as a [Face], for comparing other faces with it.
// It takes a verb's first underscore for the dot of its procedure's name.
func ClientFace(c *surface.Client) Face { return clientFace{c} }

type clientFace struct{ client *surface.Client }

func shown(err error) error {
	if e, ok := errors.AsType[*surface.Error](err); ok {
		return fmt.Errorf("%w: %s", err, e.JSON())
	}
	return err
}

func (f clientFace) Call(ctx context.Context, verb string, input []byte) ([]byte, error) {
	out, err := f.client.Call(ctx, "surface/"+strings.Replace(verb, "_", "/", 1), input)
	return out, shown(err)
}

func (f clientFace) Read(ctx context.Context, member, key string) (value []byte, present bool, err error) {
	var input []byte
	if key != "" {
		if input, err = json.Marshal(surface.Key{Key: key}); err != nil {
			return nil, false, err
		}
	}
	value, present, err = f.client.Read(ctx, "surface/"+member+"/get", input)
	return value, present, shown(err)
}

func (f clientFace) Watch(ctx context.Context, cell string) iter.Seq2[[]byte, error] {
	return f.client.Stream(ctx, "surface/"+cell+"/get", nil)
}

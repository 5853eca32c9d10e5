// Package surfacetest helps to test surfaces, and the links and faces that carry them.
//
// An app tests its handlers through [NewClient], which encodes, validates and
// enforces the exposure as a real link does:
//
//	client := surfacetest.NewClient(t, srv, Public)
//	loads := surfacetest.Follow(t, Load.Watch(t.Context(), client))
//	first := loads.Next()
//
// The author of a link runs [TestLink], and the author of a face [TestFace].
package surfacetest

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/odu-ci/odu/surface"
)

// Patience is how long a helper waits before it fails the test.
const Patience = 60 * time.Second

// NewClient returns an in-memory client of srv, which is closed when the test
// ends. It fails the test if srv cannot serve e.
func NewClient(t testing.TB, srv *surface.Server, e *surface.Exposure, opts ...surface.ClientOption) *surface.Client {
	t.Helper()
	if err := srv.Check(e); err != nil {
		t.Fatal(err)
	}
	c := srv.Client(e, surface.Caller{}, opts...)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// A Follower reads a subscription step by step, on the test's goroutine.
type Follower[T any] struct {
	t     testing.TB
	steps chan step[T]
}

type step[T any] struct {
	value T
	err   error
}

// Follow subscribes now, and stays at most one item ahead of the test. Give the
// subscription a context that ends with the test, such as t.Context().
func Follow[T any](t testing.TB, subscription iter.Seq2[T, error]) *Follower[T] {
	f := &Follower[T]{t, make(chan step[T])}
	ctx := t.Context()
	go func() {
		defer close(f.steps)
		for v, err := range subscription {
			select {
			case f.steps <- step[T]{v, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

// Next returns the next item. It fails the test if the subscription ends instead.
func (f *Follower[T]) Next() T {
	f.t.Helper()
	return f.Until(func(T) bool { return true })
}

// Until returns the first item that ok accepts, skipping those before it.
func (f *Follower[T]) Until(ok func(T) bool) T {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for {
		s, open := f.step(ctx)
		if !open || s.err != nil {
			f.t.Fatalf("the subscription ended, with error %v", s.err)
		}
		if ok(s.value) {
			return s.value
		}
	}
}

// Rest waits for the subscription to end, and returns its remaining items and its error.
func (f *Follower[T]) Rest() (items []T, err error) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for {
		s, open := f.step(ctx)
		if !open || s.err != nil {
			return items, s.err
		}
		items = append(items, s.value)
	}
}

func (f *Follower[T]) step(ctx context.Context) (s step[T], open bool) {
	f.t.Helper()
	select {
	case s, open = <-f.steps:
	case <-ctx.Done():
		f.t.Fatal("timed out waiting for the subscription")
	}
	return s, open
}

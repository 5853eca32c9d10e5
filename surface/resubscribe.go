package surface

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Resubscribe yields from open(), and opens it again after each [Transport]
// error, waiting from 50 ms up to 5 s. Each time starts with a fresh snapshot,
// which replaces whatever the reader holds. It also dials again when the link's
// credential expires, since the [Dialer] may have a new one.
//
// It ends as the subscription does otherwise, or when ctx ends, the client is
// closed, or a dial is refused or fails with a [Permanent] error.
func Resubscribe[T any](ctx context.Context, open func() iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		pause := backoff.ExponentialBackOff{
			InitialInterval:     50 * time.Millisecond,
			RandomizationFactor: 0.2,
			Multiplier:          2,
			MaxInterval:         5 * time.Second,
		}
		var zero T
		for {
			err := visitAll(open(), func(v T) bool {
				pause.Reset()
				return yield(v, nil)
			})
			if err == nil {
				return
			}
			if !worthRedialling(err) {
				yield(zero, err)
				return
			}
			select {
			case <-time.After(pause.NextBackOff()):
			case <-ctx.Done():
				yield(zero, ctx.Err())
				return
			}
		}
	}
}

// visitAll returns the subscription's error, or nil if it ends or visit returns false.
func visitAll[T any](subscription iter.Seq2[T, error], visit func(T) bool) error {
	for v, err := range subscription {
		if err != nil || !visit(v) {
			return err
		}
	}
	return nil
}

func worthRedialling(err error) bool {
	if _, final := errors.AsType[permanent](err); final {
		return false
	}
	expired := withCode(err, CodeUnauthenticated)
	return IsTransport(err) || expired != nil && expired.framework
}

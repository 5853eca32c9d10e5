package tools

import (
	"context"
	"iter"
)

func mapped[A, B any](source iter.Seq2[A, error], convert func(A) (B, error)) iter.Seq2[B, error] {
	return func(yield func(B, error) bool) {
		for a, err := range source {
			var b B
			if err == nil {
				b, err = convert(a)
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// switching yields from open(key) for the latest of keys, and none for the key "".
func switching[T any](ctx context.Context, keys func(context.Context) iter.Seq2[string, error],
	none T, open func(context.Context, string) iter.Seq2[T, error]) iter.Seq2[T, error] {
	type turn struct {
		ctx context.Context
		end context.CancelFunc // called when the key changes
		key string
		err error
	}
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		turns := make(chan turn)
		go func() {
			defer close(turns)
			last := turn{end: func() {}}
			for key, err := range keys(ctx) {
				if err == nil && last.ctx != nil && key == last.key {
					continue
				}
				last.end()
				last = turn{key: key, err: err}
				last.ctx, last.end = context.WithCancel(ctx)
				select {
				case turns <- last:
				case <-ctx.Done():
					return
				}
			}
		}()
		for t := range turns {
			if t.err != nil || t.key == "" {
				if !yield(none, t.err) || t.err != nil {
					return
				}
				continue
			}
			for v, err := range open(t.ctx, t.key) {
				if t.ctx.Err() != nil {
					break
				}
				if !yield(v, err) || err != nil {
					return
				}
			}
		}
	}
}

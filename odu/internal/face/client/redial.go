// Package client holds what Odu's own faces do with the service surface beyond
// single calls: finding a run, and waiting and watching across a restart of the
// service. It reaches runs only through package api.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

const (
	// patience is how long a service that was there may stay away, as it does
	// during an upgrade.
	patience = 20 * time.Second
	// maxLosses ends a call that loses its link every time.
	maxLosses  = 20
	shortPause = 20 * time.Millisecond
)

// outage paces the redials of one call. A service that was never reached is not
// waited for.
type outage struct {
	since  time.Time
	losses int
	pause  *backoff.ExponentialBackOff
}

// retry reports, after a pause, whether the call that gave err should be repeated.
func (o *outage) retry(ctx context.Context, err error) bool {
	failure, ok := errors.AsType[*surface.Error](err)
	if !ok || failure.Kind != surface.Transport || failure.Code == surface.CodeClosed || ctx.Err() != nil {
		return false
	}
	if o.pause == nil {
		if failure.Code == surface.CodeUnreachable {
			return false
		}
		o.pause = backoff.NewExponentialBackOff()
		o.pause.InitialInterval, o.pause.MaxInterval = shortPause, time.Second
	}
	if failure.Code != surface.CodeUnreachable { // the service was there until now
		o.since = time.Now()
		o.losses++
	}
	if o.losses > maxLosses || time.Since(o.since) >= patience {
		return false
	}
	return sleep(ctx, o.pause.NextBackOff())
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Call calls a procedure, again if the link is lost. The procedure must only
// read, or its input must hold a request id.
func Call[In, Out any](ctx context.Context, c *surface.Client, p *surface.Procedure[In, Out], in In) (Out, error) {
	return poll(ctx, countdown(0), func(int64) (Out, bool, error) {
		out, err := p.Call(ctx, c, in)
		return out, false, err
	})
}

// NewRequest gives the request id that the caller chose, else a new one.
func NewRequest(chosen string) api.Request {
	if chosen == "" {
		chosen = rand.Text()
	}
	return api.Request{RequestID: chosen}
}

// Wait is run_wait. When the link is lost it redials, and goes on with the same
// cursor and what is left of the deadline.
func Wait(ctx context.Context, c *surface.Client, in api.WaitInput) (api.Attention, error) {
	left := countdown(api.DefaultDeadlineMs)
	if in.DeadlineMs != nil {
		left = countdown(*in.DeadlineMs)
	}
	return poll(ctx, left, func(ms int64) (api.Attention, bool, error) {
		in.DeadlineMs = &ms
		out, err := api.RunWait.Call(ctx, c, in)
		return out, out.Reason == api.ReasonStillRunning && !out.HasMore, err
	})
}

// ReadLog is log_read. When the link is lost it redials, and waits for what is
// left of WaitMs.
func ReadLog(ctx context.Context, c *surface.Client, in api.LogInput) (api.LogPage, error) {
	return poll(ctx, countdown(in.WaitMs), func(ms int64) (api.LogPage, bool, error) {
		in.WaitMs = ms
		page, err := api.LogRead.Call(ctx, c, in)
		return page, page.Open && page.NextOffset == page.Offset, err
	})
}

// poll repeats a waiting call until it has news or its time is up. A service
// that is about to stop answers early, with no news.
func poll[T any](
	ctx context.Context, left func() int64, call func(ms int64) (out T, noNews bool, err error),
) (T, error) {
	var o outage
	for {
		out, noNews, err := call(left())
		if o.retry(ctx, err) {
			continue
		}
		if err != nil || !noNews || left() <= 0 || !sleep(ctx, shortPause) {
			return out, err
		}
	}
}

// countdown gives a function that says how many of the milliseconds are left.
// It leaves a negative number as it is, for the service to refuse.
func countdown(ms int64) func() int64 {
	start := time.Now()
	return func() int64 { return max(ms-time.Since(start).Milliseconds(), min(ms, 0)) }
}

// Frames follows a run's nodes up to the frame that says Done. When the link is
// lost it redials, and goes on from a new snapshot.
func Frames(ctx context.Context, c *surface.Client, runID string) iter.Seq2[api.NodesFrame, error] {
	return func(yield func(api.NodesFrame, error) bool) {
		var o outage
		for {
			failure := errors.New("the service stopped reporting on the run before it ended")
			for frame, err := range api.Nodes.Watch(ctx, c, api.NodesInput{RunID: runID}) {
				if err != nil {
					failure = err
					break
				}
				if !yield(frame, nil) || frame.Done {
					return
				}
				o = outage{}
			}
			if !o.retry(ctx, failure) {
				yield(api.NodesFrame{}, cmp.Or(ctx.Err(), failure))
				return
			}
		}
	}
}

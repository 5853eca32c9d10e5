package peer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odu-ci/odu/bench/internal/report"
)

const (
	hello       = "hello"
	chunkSize   = 4096
	inFlight    = 64
	cellReaders = 100

	// Crowd is how many subscribe to one collection, each as a user of its own.
	Crowd = 1000
	// OwnViews is the variant in which each of them has a view.
	OwnViews = "one for each user"
)

func measure(work string, dial func() (Client, error), length time.Duration) ([]float64, error) {
	c, err := dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	echo := func() error {
		answer, err := c.Echo(ctx, hello)
		if err == nil && answer != hello {
			err = fmt.Errorf("the echo was %q", answer)
		}
		return err
	}
	if err := echo(); err != nil { // connecting is not part of any work
		return nil, err
	}
	switch work {
	case "latency":
		return latency(length, echo)
	case "calls":
		return rate(length, inFlight, echo)
	case "items", "distant":
		return drain(ctx, length, len(hello), 1, c.(Streamer).Items)
	case "text":
		return drain(ctx, length, chunkSize, chunkSize, c.(Streamer).Texts)
	case "records":
		return drain(ctx, length, chunkSize, chunkSize, c.(Streamer).Items)
	case "chunks":
		return drain(ctx, length, chunkSize, chunkSize, c.(Streamer).Chunks)
	case "cell":
		return fanOut(ctx, length, cellReaders, c.(Watcher), func() (Client, error) { return c, nil })
	case "cellLinks":
		return fanOut(ctx, length, cellReaders, c.(Watcher), dial)
	case "crowd":
		return fanOut(ctx, length, Crowd, c.(Watcher), dial)
	}
	return nil, errors.New("no such work")
}

// latency gives the median and the 99th percentile of call, in seconds.
func latency(length time.Duration, call func() error) ([]float64, error) {
	var times []float64
	for start, end := time.Now(), time.Now().Add(length); start.Before(end); start = time.Now() {
		if err := call(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start).Seconds())
	}
	return []float64{report.Median(times), report.Quantile(times, 0.99)}, nil
}

// rate repeats step in several goroutines, and gives steps a second.
func rate(length time.Duration, goroutines int, step func() error) ([]float64, error) {
	start := time.Now()
	var steps atomic.Int64
	var running sync.WaitGroup
	errs := make([]error, goroutines)
	for i := range errs {
		running.Go(func() {
			for errs[i] == nil && time.Since(start) < length {
				errs[i] = step()
				steps.Add(1)
			}
		})
	}
	running.Wait()
	return []float64{float64(steps.Load()) / time.Since(start).Seconds()}, errors.Join(errs...)
}

// drain reads a stream, and gives weight a second, from the moment of subscribing.
func drain(
	ctx context.Context, length time.Duration, size, weight int, read func(context.Context, int, func(int) bool) error,
) ([]float64, error) {
	start, items := time.Now(), 0
	var over atomic.Bool
	time.AfterFunc(length, func() { over.Store(true) })
	err := read(ctx, size, func(got int) bool {
		items++
		return got == size && !over.Load()
	})
	if err == nil && !over.Load() {
		err = fmt.Errorf("item %d was the last, or had the wrong size", items)
	}
	return []float64{float64(items*weight) / time.Since(start).Seconds()}, err
}

// fanOut gives changes a second. Every subscriber sees one before the next is
// made, so no side gains by skipping values.
func fanOut(
	ctx context.Context, length time.Duration, subscribers int64, writer Watcher, dial func() (Client, error),
) ([]float64, error) {
	value := 0
	if err := writer.Set(ctx, value); err != nil {
		return nil, err
	}
	var arrivals atomic.Int64
	seen := make(chan error, subscribers+1)
	for range subscribers {
		reader, err := dial()
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		go func() {
			seen <- reader.(Watcher).Watch(ctx, func() {
				if arrivals.Add(1)%subscribers == 0 {
					seen <- nil
				}
			})
		}()
	}
	if err := <-seen; err != nil {
		return nil, err
	}
	return rate(length, 1, func() error {
		value++
		if err := writer.Set(ctx, value); err != nil {
			return err
		}
		return <-seen
	})
}

package registry

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// InParallel calls do for each number below n, on every core, and gives the
// first error. A goroutine for each call would cost a tenth of reading a run.
func InParallel(n int, do func(i int) error) error {
	var workers errgroup.Group
	var taken atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

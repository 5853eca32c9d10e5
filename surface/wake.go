package surface

import (
	"context"
	"sync"
)

// join adds member to groups[name] until the returned function is called.
func join[T comparable](mu *sync.Mutex, groups map[string]map[T]struct{}, name string, member T) (leave func()) {
	mu.Lock()
	defer mu.Unlock()
	if groups[name] == nil {
		groups[name] = map[T]struct{}{}
	}
	groups[name][member] = struct{}{}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		delete(groups[name], member)
		if len(groups[name]) == 0 {
			delete(groups, name)
		}
	}
}

// wakeUp leaves a token in a channel with room for one, unless one is there already.
func wakeUp(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func await(ctx context.Context, ch <-chan struct{}) error {
	select {
	case <-ch:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

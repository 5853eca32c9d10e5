package registry

import "sync"

// keyedMutex is a mutex for each key. Its zero value is ready for use.
type keyedMutex struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed at the unlock
}

func (k *keyedMutex) lock(key string) (unlock func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.held[key] != nil {
		unlocked := k.held[key]
		k.mu.Unlock()
		<-unlocked
		k.mu.Lock()
	}
	if k.held == nil {
		k.held = map[string]chan struct{}{}
	}
	k.held[key] = make(chan struct{})
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		close(k.held[key])
		delete(k.held, key)
	}
}

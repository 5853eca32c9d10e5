// Package handoff passes a value between goroutines without waking a thread.
//
// A send on a channel wakes an idle thread in case there is work for two. When
// the sender is about to wait there is not, and the waking costs more than a
// round trip on loopback. A goroutine that waits on a pipe is instead found by
// the sender's own thread, as soon as that has nothing else to run.
//
// That suits only a process with little to do: a busy one polls last, and no
// other thread polls while the receiver computes, until the runtime's next tick.
package handoff

import (
	"context"
	"os"
	"sync"
)

// A Slot has at most one receiver at a time. Its zero value is ready, and it is
// safe for concurrent use. It keeps a pipe open from its first use on.
type Slot[T any] struct {
	mu         sync.Mutex
	r, w       *os.File
	owner      any // nil while there is no receiver
	full, over bool
	value      T
}

// Reserve reports whether the caller has become the receiver, who must call
// Receive. It gets only a value for owner, which is a pointer.
func (s *Slot[T]) Reserve(owner any) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != nil {
		return false
	}
	if s.r == nil {
		var err error
		if s.r, s.w, err = os.Pipe(); err != nil {
			return false
		}
	}
	s.owner = owner
	return true
}

// Offer gives v to owner's receiver, and reports whether there was one without
// a value. Another's receiver is sent away, so that owner can have the slot.
func (s *Slot[T]) Offer(owner any, v T) bool {
	s.mu.Lock()
	waiting := s.owner != nil && !s.over
	taken := waiting && s.owner == owner
	if taken {
		s.value, s.full = v, true
	}
	s.over = s.over || waiting
	s.mu.Unlock()
	if waiting {
		s.ring()
	}
	return taken
}

func (s *Slot[T]) ring() {
	_, _ = s.w.Write([]byte{0}) // the pipe is never closed, and each Receive drains it
}

// Receive waits for an Offer until ctx ends, and frees the slot. A value that
// Offer accepted is always received.
func (s *Slot[T]) Receive(ctx context.Context) (v T, ok bool) {
	defer context.AfterFunc(ctx, s.ring)()
	for over := false; !over; {
		var rings [16]byte // some may be late ones for an earlier receiver
		_, err := s.r.Read(rings[:])
		s.mu.Lock()
		if over = s.over || ctx.Err() != nil || err != nil; over {
			v, s.value = s.value, v
			ok, s.full, s.over, s.owner = s.full, false, false, nil
		}
		s.mu.Unlock()
	}
	return v, ok
}

package slots

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/fleet/watchlock"
	"github.com/odu-ci/odu/surface/remote"
)

// maxTries is how often a host is tried while its faults are of the passing kind.
const maxTries = 3

// A search is one request's wait for a slot.
//
// At the head of the queue it takes a permit for a host and tries that host.
// Hosts are tried one at a time, but one that other users fill is left waiting
// on its leases while the search goes on. The first to yield a slot wins.
type search struct {
	*Broker
	Request
	reserving bool // the slot is only to be kept, and needs no lane's worker

	watcher    *watchlock.Watcher
	queue      queue
	served     bool // it has been at the head, and need not queue again
	position   int
	candidates []*candidate
	loan       candidate  // the checkout's hold; its Host is set once it has been lent
	trying     *candidate // the one whose first answer is awaited
	outcomes   chan outcome
	tries      sync.WaitGroup

	mu   sync.Mutex
	over bool // nothing more may be narrated
}

type candidate struct {
	hosts.Host
	engaged bool // being tried, or waiting on its leases
	holders []api.SlotHolder
	tries   int
	retryAt time.Time
	err     error
}

func (c *candidate) due() bool {
	return !c.engaged && c.tries < maxTries && !time.Now().Before(c.retryAt)
}

// An outcome is news from a try: a slot, a fault, or neither when it has to wait.
type outcome struct {
	from    *candidate
	slot    *Slot
	err     error
	holders []api.SlotHolder
}

func (b *Broker) newSearch(req Request) *search {
	s := &search{Broker: b, Request: req, watcher: watchlock.NewWatcher(), outcomes: make(chan outcome)}
	s.queue.dir = b.Dir("queues", ShortHash(slices.Sorted(slices.Values(req.Pool.Names()))...))
	for _, host := range req.Pool {
		s.candidates = append(s.candidates, &candidate{Host: host})
	}
	return s
}

func (s *search) narrate(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Narrate != nil && !s.over {
		fmt.Fprintf(s.Narrate, format+"\n", args...)
	}
}

func (s *search) run(ctx context.Context) (_ *Slot, err error) {
	ctx, cancel := context.WithCancel(ctx) // ends the tries that lose
	defer func() {
		cancel()
		s.queue.leave()
		s.watcher.Close()
		if err != nil {
			s.tries.Wait() // the process may be about to exit, and must leave no job in a scheduler's queue
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.over = true
	}()
	if err := os.MkdirAll(s.Dir("slots"), 0o700); err != nil {
		return nil, err
	}
	for {
		if s.trying == nil {
			if err := s.advance(ctx); err != nil {
				return nil, err
			}
		}
		select {
		case o := <-s.outcomes:
			if o.slot != nil {
				s.setPosition(0, nil)
				return o.slot, nil
			}
			s.note(o)
		case <-s.watcher.Changed():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// A busyFunc is how a try says that it has to wait, and for whom. It then goes on waiting.
type busyFunc func([]api.SlotHolder)

// try runs attempt in the background.
func (s *search) try(ctx context.Context, c *candidate, attempt func(context.Context, busyFunc) (*Slot, error)) {
	s.trying, c.engaged, c.holders = c, true, nil
	tell := func(o outcome) {
		select {
		case s.outcomes <- o:
		case <-ctx.Done():
			if o.slot != nil {
				o.slot.Release()
			}
		}
	}
	s.tries.Go(func() {
		slot, err := attempt(ctx, func(holders []api.SlotHolder) { tell(outcome{from: c, holders: holders}) })
		tell(outcome{from: c, slot: slot, err: err})
	})
}

func (s *search) note(o outcome) {
	c := o.from
	if s.trying == c {
		s.trying = nil
	}
	c.holders = o.holders
	if o.err == nil {
		return
	}
	s.narrate("%v", o.err)
	c.engaged, c.err = false, o.err
	c.tries++
	if fault, ok := errors.AsType[*remote.Fault](o.err); s.NoWait || (ok && fault.Permanent) {
		c.tries = maxTries
	}
	if c.tries < maxTries {
		pause := time.Duration(c.tries) * time.Second
		c.retryAt = time.Now().Add(pause)
		s.watcher.WakeAfter(pause)
	} else if i := s.Pool.Index(c.Name); c == &s.loan && i >= 0 {
		// It is the held host that fails, and to queue for it would be to wait for our own hold.
		s.candidates[i].tries, s.candidates[i].err = maxTries, o.err
	}
}

// advance starts the next try, or makes sure that the search is woken when there can be one.
func (s *search) advance(ctx context.Context) error {
	if !slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.tries < maxTries }) {
		var faults []string
		for _, c := range s.candidates {
			faults = append(faults, c.err.Error())
		}
		return fmt.Errorf("no host for %s can be used: %s", s.Platform, strings.Join(faults, "; "))
	}
	if s.Lender != nil && s.loan.due() && s.Lender.Holds(s.Platform) {
		s.loan.Host = hosts.Host{}
		s.try(ctx, &s.loan, s.borrow)
		return nil
	}
	ahead := 0
	if !s.served {
		var err error
		ahead, err = s.queue.ahead(s.watcher)
		if err != nil {
			return err
		}
	}
	if ahead == 0 {
		started, err := s.tryNext(ctx)
		if started || err != nil {
			return err
		}
	}
	if s.NoWait {
		holders := s.holders()
		if s.Behind != nil {
			s.Behind(holders)
		}
		return fmt.Errorf("%w on %s, by %s", ErrBusy, s.poolName(), Describe(holders))
	}
	if !s.served && s.queue.ticket == nil {
		if err := s.queue.join(); err != nil {
			return err
		}
		return s.advance(ctx) // the line may have moved meanwhile
	}
	if holders := s.holders(); ahead > 0 || len(holders) > 0 { // else it only waits to try again
		s.setPosition(ahead+1, holders)
	}
	return nil
}

// tryNext takes the best permit that is free, and tries its host.
func (s *search) tryNext(ctx context.Context) (started bool, err error) {
	var taken []string
	for c, slot := range s.slotsInOrder {
		path := s.permitPath(c.Host, slot)
		permit, err := watchlock.Try(path)
		if err != nil {
			return false, err
		}
		if permit == nil {
			taken = append(taken, path)
			continue
		}
		_ = lease.WriteHolder(permit.File(), s.holder()) // only for others to read
		s.served = true
		s.queue.leave()
		s.setPosition(0, nil)
		s.try(ctx, c, func(ctx context.Context, busy busyFunc) (*Slot, error) {
			return s.occupy(ctx, &Slot{Host: c.Host, permit: permit}, true, busy)
		})
		return true, nil
	}
	for _, path := range taken {
		s.watcher.WatchHeld(path)
	}
	return false, nil
}

// slotsInOrder yields every host's first slot before any second, so that lanes
// spread over the hosts. Hosts that have failed or are to be avoided come last.
func (s *search) slotsInOrder(yield func(*candidate, int) bool) {
	var preferred, avoided []*candidate
	most := 0
	for _, c := range s.candidates {
		most = max(most, c.Slots)
		if c.tries > 0 || slices.Contains(s.Avoid, c.Name) {
			avoided = append(avoided, c)
		} else {
			preferred = append(preferred, c)
		}
	}
	for _, group := range [][]*candidate{preferred, avoided} {
		for slot := range most {
			for _, c := range group {
				if slot < c.Slots && c.due() && !yield(c, slot) {
					return
				}
			}
		}
	}
}

func (s *search) poolName() string { return strings.Join(s.Pool.Names(), ", ") }

// holders lists who is in the way: other users on the hosts that were asked, else this user's own runs.
func (s *search) holders() []api.SlotHolder {
	var holders []api.SlotHolder
	for _, c := range s.candidates {
		if c.engaged {
			holders = append(holders, c.holders...)
		} else {
			holders = append(holders, s.permitHolders(c.Host)...)
		}
	}
	return holders
}

func (s *search) setPosition(position int, holders []api.SlotHolder) {
	if s.Behind != nil && position > 0 {
		s.Behind(holders)
	}
	if position == s.position {
		return
	}
	s.position = position
	if position > 0 {
		s.narrate("number %d in the queue for %s, held by %s", position, s.poolName(), Describe(holders))
	}
	if s.queue.ticket != nil {
		s.queue.ticket.Notify()
	}
	if s.Queued != nil {
		s.Queued(position)
	}
}

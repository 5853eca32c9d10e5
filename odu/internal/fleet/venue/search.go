package venue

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
	"github.com/odu-ci/odu/odu/internal/fleet/lease"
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
	// forHold wants the slot without a lane's worker, and never borrows.
	forHold bool
	// behind, if set, is told who is in the way whenever that is looked at.
	behind func([]api.SlotHolder)

	watcher  *watcher
	queue    queue
	served   bool // it has been at the head, and need not queue again
	position int
	hosts    []*candidate
	loan     candidate  // the checkout's hold; its Host is set once it has been lent
	trying   *candidate // the one whose first answer is awaited
	outcomes chan outcome
	tries    sync.WaitGroup

	mu   sync.Mutex
	over bool // nothing more may be narrated
}

type candidate struct {
	Host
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

func (b *Broker) search(req Request) *search {
	s := &search{Broker: b, Request: req, watcher: newWatcher(), outcomes: make(chan outcome)}
	s.queue.dir = b.dir("queues", shortHash(slices.Sorted(slices.Values(req.Pool.Names()))...))
	for _, host := range req.Pool {
		s.hosts = append(s.hosts, &candidate{Host: host})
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
		s.watcher.close()
		if err != nil {
			s.tries.Wait() // the process may be about to exit, and must leave no job in a scheduler's queue
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.over = true
	}()
	if err := os.MkdirAll(s.dir("slots"), 0o700); err != nil {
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
		case <-s.watcher.changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// try runs attempt in the background. It may call busy, and then goes on waiting.
func (s *search) try(ctx context.Context, c *candidate, attempt func(ctx context.Context, busy func([]api.SlotHolder)) (*Slot, error)) {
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
	if c.holders = o.holders; o.err == nil {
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
		time.AfterFunc(pause, func() { signal(s.watcher.changed) })
	} else if i := s.Pool.index(c.Name); c == &s.loan && i >= 0 {
		// It is the held host that fails, and to queue for it would be to wait for our own hold.
		s.hosts[i].tries, s.hosts[i].err = maxTries, o.err
	}
}

// advance starts the next try, or makes sure that the search is woken when there can be one.
func (s *search) advance(ctx context.Context) error {
	if !slices.ContainsFunc(s.hosts, func(c *candidate) bool { return c.tries < maxTries }) {
		var faults []string
		for _, c := range s.hosts {
			faults = append(faults, c.err.Error())
		}
		return fmt.Errorf("no host for %s can be used: %s", s.Platform, strings.Join(faults, "; "))
	}
	if !s.forHold && s.loan.due() && s.hasHold(s.Platform) {
		s.loan.Host = Host{}
		s.try(ctx, &s.loan, s.borrow)
		return nil
	}
	ahead := 0
	if !s.served {
		var err error
		if ahead, err = s.queue.ahead(s.watcher); err != nil {
			return err
		}
	}
	if ahead == 0 {
		if started, err := s.tryNext(ctx); started || err != nil {
			return err
		}
	}
	if s.NoWait {
		return fmt.Errorf("%w on %s, by %s", ErrBusy, strings.Join(s.Pool.Names(), ", "), describe(s.holders()))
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

// tryNext takes the best free permit. Slots fill breadth first, so that lanes spread over the hosts.
func (s *search) tryNext(ctx context.Context) (started bool, err error) {
	var taken []string
	for _, avoided := range []bool{false, true} {
		for slot, more := 0, true; more; slot++ {
			more = false
			for _, c := range s.hosts {
				if !c.due() || slot >= c.Slots || (c.tries > 0 || slices.Contains(s.Avoid, c.Name)) != avoided {
					continue
				}
				more = true
				path := s.permitPath(c.Host, slot)
				permit, err := tryPost(path)
				if err != nil {
					return false, err
				} else if permit == nil {
					taken = append(taken, path)
					continue
				}
				_ = lease.WriteHolder(permit.lock.File(), s.holder()) // only for others to read
				s.served = true
				s.queue.leave()
				s.setPosition(0, nil)
				s.try(ctx, c, func(ctx context.Context, busy func([]api.SlotHolder)) (*Slot, error) {
					return s.occupy(ctx, &Slot{Host: c.Host, permit: permit}, true, busy)
				})
				return true, nil
			}
		}
	}
	for _, path := range taken {
		s.watcher.watchLocked(path)
	}
	return false, nil
}

// holders lists who is in the way: other users on the hosts that were asked, else this user's own runs.
func (s *search) holders() []api.SlotHolder {
	var holders []api.SlotHolder
	for _, c := range s.hosts {
		if c.engaged {
			holders = append(holders, c.holders...)
		} else {
			holders = append(holders, s.permitHolders(c.Host)...)
		}
	}
	return holders
}

func (b *Broker) permitHolders(host Host) []api.SlotHolder {
	// Asking the bell takes no lock, so it never makes a free slot look taken.
	w := newWatcher()
	defer w.close()
	var holders []api.SlotHolder
	for slot := range host.Slots {
		if path := b.permitPath(host, slot); w.watch(path) {
			holders = append(holders, lease.ReadHolder(path))
		}
	}
	return holders
}

func (s *search) setPosition(position int, holders []api.SlotHolder) {
	if s.behind != nil && position > 0 {
		s.behind(holders)
	}
	if position == s.position {
		return
	}
	s.position = position
	if position > 0 {
		s.narrate("number %d in the queue for %s, held by %s", position, strings.Join(s.Pool.Names(), ", "), describe(holders))
	}
	if s.queue.ticket != nil {
		s.queue.ticket.ring()
	}
	if s.Queued != nil {
		s.Queued(position)
	}
}

package venue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A waiter asks for a slot of this machine, with no worker on it.
type waiter struct {
	position atomic.Int32
	slot     atomic.Pointer[Slot]
	giveUp   context.CancelFunc
}

func wait(t *testing.T, b *Broker, pool Pool) *waiter {
	ctx, cancel := context.WithCancel(t.Context())
	w := &waiter{giveUp: cancel}
	done := make(chan struct{})
	go func() {
		defer close(done)
		slot, _ := b.search(Request{Pool: pool, Queued: func(p int) { w.position.Store(int32(p)) }}).run(ctx)
		w.slot.Store(slot)
	}()
	t.Cleanup(func() {
		if <-done; w.served() {
			w.slot.Load().Release()
		}
	})
	return w
}

func (w *waiter) served() bool { return w.slot.Load() != nil }

func (w *waiter) at(position int) func() bool {
	return func() bool { return int(w.position.Load()) == position }
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestRunsAreServedInOrderAndToldTheirPlace(t *testing.T) {
	b, pool := &Broker{State: t.TempDir(), Label: "abc1234#1"}, Pool{{Name: localhost, Slots: 1}}
	first := wait(t, b, pool)
	eventually(t, "the first is served", first.served)
	var line []*waiter
	for i := range 4 {
		line = append(line, wait(t, b, pool))
		eventually(t, fmt.Sprint("one is number ", i+1), line[i].at(i+1))
	}
	if _, err := b.search(Request{Pool: pool, NoWait: true}).run(t.Context()); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "abc1234#1") {
		t.Errorf("without waiting: %v", err)
	}
	line[1].giveUp()
	eventually(t, "the last moves up", line[3].at(3))
	for _, next := range []*waiter{line[0], line[2], line[3]} {
		if next.served() {
			t.Fatal("two hold one slot")
		}
		first.slot.Load().Release()
		eventually(t, "the next is served", next.served)
		first = next
	}
}

func TestACrowdNeverHoldsMoreThanTheSlots(t *testing.T) {
	b, pool := &Broker{State: t.TempDir()}, Pool{{Name: localhost, Slots: 3}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var holding atomic.Int32
	var crowd sync.WaitGroup
	for range 12 {
		crowd.Go(func() {
			for range 8 {
				slot, err := b.search(Request{Pool: pool}).run(ctx)
				if err != nil {
					t.Error(err)
					return
				}
				if n := holding.Add(1); n > 3 {
					t.Errorf("%d hold 3 slots", n)
				}
				time.Sleep(time.Millisecond)
				holding.Add(-1)
				slot.Release()
			}
		})
	}
	crowd.Wait()
}

func TestSlotsFillBreadthFirstAndAnAvoidedHostComesLast(t *testing.T) {
	b := &Broker{State: t.TempDir()}
	pool := Pool{{Name: "a", Slots: 2, Exec: []string{"unused"}}, {Name: "b", Slots: 2, Exec: []string{"unused"}}, {Name: "c", Slots: 1, Exec: []string{"unused"}}}
	order := ""
	for range 5 {
		s := b.search(Request{Pool: pool, NoWait: true, Avoid: []string{"c"}})
		s.forHold = true // which starts nothing on an exec host
		slot, err := s.run(t.Context())
		must(t, err)
		defer slot.Release()
		order += slot.Host.Name
	}
	if order != "ababc" {
		t.Error(order)
	}
}

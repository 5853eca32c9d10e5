package slots

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
)

func newBroker(t *testing.T) *Broker {
	return &Broker{Setting: Setting{State: t.TempDir()}, Label: "abc1234#1"}
}

// A waiter asks for a slot of this machine, with no worker on it.
type waiter struct {
	position atomic.Int32
	slot     atomic.Pointer[Slot]
	giveUp   context.CancelFunc
}

func wait(t *testing.T, b *Broker, pool hosts.Pool) *waiter {
	ctx, cancel := context.WithCancel(t.Context())
	w := &waiter{giveUp: cancel}
	done := make(chan struct{})
	go func() {
		defer close(done)
		slot, _ := b.Reserve(ctx, Request{Pool: pool, Queued: func(p int) { w.position.Store(int32(p)) }})
		w.slot.Store(slot)
	}()
	t.Cleanup(func() {
		<-done
		if w.served() {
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
	b, pool := newBroker(t), hosts.Pool{{Name: "localhost", Slots: 1}}
	first := wait(t, b, pool)
	eventually(t, "the first is served", first.served)
	var line []*waiter
	for i := range 4 {
		line = append(line, wait(t, b, pool))
		eventually(t, fmt.Sprint("one is number ", i+1), line[i].at(i+1))
	}
	_, err := b.Reserve(t.Context(), Request{Pool: pool, NoWait: true})
	if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "abc1234#1") {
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
	b, pool := newBroker(t), hosts.Pool{{Name: "localhost", Slots: 3}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var holding atomic.Int32
	var crowd sync.WaitGroup
	for range 12 {
		crowd.Go(func() {
			for range 8 {
				slot, err := b.Reserve(ctx, Request{Pool: pool})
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
	b := newBroker(t)
	unused := []string{"unused"} // a reservation starts nothing on an exec host
	pool := hosts.Pool{
		{Name: "a", Slots: 2, Exec: unused}, {Name: "b", Slots: 2, Exec: unused}, {Name: "c", Slots: 1, Exec: unused},
	}
	order := ""
	for range 5 {
		slot, err := b.Reserve(t.Context(), Request{Pool: pool, NoWait: true, Avoid: []string{"c"}})
		if err != nil {
			t.Fatal(err)
		}
		defer slot.Release()
		order += slot.Host.Name
	}
	if order != "ababc" {
		t.Error(order)
	}
}

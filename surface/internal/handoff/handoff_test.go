package handoff

import (
	"context"
	"testing"
)

func TestASlotHasOneReceiverAndOneValue(t *testing.T) {
	var s Slot[int]
	if s.Offer(1) {
		t.Fatal("a value was accepted for nobody")
	}
	if !s.Reserve() || s.Reserve() || !s.Offer(2) || s.Offer(3) {
		t.Fatal("want one receiver, and one value for it")
	}
	if v, ok := s.Receive(t.Context()); v != 2 || !ok {
		t.Fatalf("got %d, %v", v, ok)
	}
	if s.Offer(4) || !s.Reserve() {
		t.Fatal("the slot was not freed")
	}
}

func TestAValueIsReceivedExactlyIfItWasAccepted(t *testing.T) {
	var s Slot[int]
	for i := range 2000 {
		ctx, cancel := context.WithCancel(t.Context())
		racing := i%2 == 0 // and its late ring must not end the next turn
		if !s.Reserve() {
			t.Fatal("the slot was not freed")
		}
		accepted := make(chan bool)
		go func() { accepted <- s.Offer(i) }()
		if racing {
			go cancel()
		}
		v, ok := s.Receive(ctx)
		if ok != <-accepted || ok && v != i || !ok && !racing {
			t.Fatalf("turn %d got %d, %v", i, v, ok)
		}
		cancel()
	}
}

package handoff

import (
	"context"
	"testing"
)

func TestASlotHasOneReceiverAndOneValue(t *testing.T) {
	var s Slot[int]
	if s.Offer(t, 1) {
		t.Fatal("a value was accepted for nobody")
	}
	if !s.Reserve(t) || s.Reserve(t) || !s.Offer(t, 2) || s.Offer(t, 3) {
		t.Fatal("want one receiver, and one value for it")
	}
	if v, ok := s.Receive(t.Context()); v != 2 || !ok {
		t.Fatalf("got %d, %v", v, ok)
	}
	if s.Offer(t, 4) || !s.Reserve(t) {
		t.Fatal("the slot was not freed")
	}
}

func TestAValueIsReceivedExactlyIfItWasAccepted(t *testing.T) {
	var s Slot[int]
	for i := range 2000 {
		ctx, cancel := context.WithCancel(t.Context())
		racing := i%2 == 0 // and its late ring must not end the next turn
		if !s.Reserve(t) {
			t.Fatal("the slot was not freed")
		}
		accepted := make(chan bool)
		go func() { accepted <- s.Offer(t, i) }()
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

func TestAnOfferForAnotherOwnerOnlyFreesTheSlot(t *testing.T) {
	var s Slot[int]
	other := new(int)
	if !s.Reserve(t) || s.Offer(other, 1) || s.Offer(t, 2) {
		t.Fatal("want a receiver that is sent away")
	}
	if v, ok := s.Receive(t.Context()); ok || !s.Reserve(other) {
		t.Fatalf("got %d, %v", v, ok)
	}
}

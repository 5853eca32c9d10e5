// Package lease holds a remote host's slots. It is a sibling of the remote
// worker's surface, and locks the same files as the TypeScript Odu, so that
// different users' machines and both programs can share one host.
//
// A lease lasts as long as its worker. The worker ends when its link closes or
// goes silent, so a lease frees itself when its holder vanishes.
package lease

import (
	"context"
	"iter"
	"os"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

const key = "lease"

var (
	leases = surface.New(key, "1.0")
	take   = surface.NewStream[Claim, State](leases, "take", "Take the first slot that is or becomes free.")
	list   = surface.NewProcedure[Slots, State](leases, "slots.list", "Say who holds the slots.", surface.ReadOnly())
)

// Slots names a host's lock files: Lock, Lock.1, Lock.2 and so on.
type Slots struct {
	Lock  string `json:"lock"`
	Count int    `json:"count" jsonschema:"minimum=1,maximum=1024"`
}

// A Claim asks for one of the slots.
type Claim struct {
	Slots  Slots          `json:"slots"`
	Holder api.SlotHolder `json:"holder"` // its time is set when the slot is taken
}

// State is the answer to a claim.
type State struct {
	Held    bool             `json:"held"`
	Slot    int              `json:"slot"`    // when held
	Holders []api.SlotHolder `json:"holders"` // when not
}

// Mount adds leases to a worker's server, and returns their members.
// keep must hold a locked file open until the worker's recipes are dead.
func Mount(srv *surface.Server, keep func(*os.File)) []surface.Grant {
	sibling := surface.NewServer(leases)
	list.Serve(sibling, func(_ context.Context, slots Slots) (State, error) {
		holders, err := slots.holders()
		return State{Holders: holders}, refusal(err)
	})
	take.Serve(sibling, func(ctx context.Context, claim Claim, send func(State) error) error {
		busy := func(holders []api.SlotHolder) error { return send(State{Holders: holders}) }
		slot, file, err := claim.Slots.take(ctx, busy)
		if err != nil {
			return refusal(err)
		}
		keep(file)
		writeHolder(claim.Slots.path(slot), claim.Holder)
		return send(State{Held: true, Slot: slot})
	})
	srv.Mount(key, sibling)
	return []surface.Grant{take, list}
}

// refusal lets the caller, who is the same user, read the cause.
func refusal(err error) error {
	if err == nil {
		return nil
	}
	return surface.Refuse("lease_failed", "cannot lock a slot: %v; ODU_LEASE_LOCK names another path", err)
}

// Take claims a slot of the worker behind client. It yields the holders if all
// are taken, and ends after the state that says Held.
func Take(ctx context.Context, client *surface.Client, claim Claim) iter.Seq2[State, error] {
	return take.Watch(ctx, client.Sibling(key), claim)
}

// Holders says who holds the slots on the host of the worker behind client.
func Holders(ctx context.Context, client *surface.Client, slots Slots) ([]api.SlotHolder, error) {
	state, err := list.Call(ctx, client.Sibling(key), slots)
	return state.Holders, err
}

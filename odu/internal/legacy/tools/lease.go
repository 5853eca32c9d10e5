package tools

import (
	"context"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

type releaseInput struct {
	Platforms []string `json:"platforms,omitzero" doc:"By default all."`
	inCheckout
}

type leaseInput struct {
	NoWait bool `json:"no_wait,omitzero" doc:"Answer busy instead of queueing."`
	releaseInput
}

type leaseAnswer struct {
	OK      bool          `json:"ok"`
	Results []leaseResult `json:"results"`
}

// leaseResult is api.Hold, with null for what is not known.
type leaseResult struct {
	Platform      string          `json:"platform"`
	Status        api.HoldStatus  `json:"status"`
	Host          *string         `json:"host"`
	HolderPID     int             `json:"holderPid,omitzero"`
	WaitingBehind *api.SlotHolder `json:"waitingBehind"`
	Message       string          `json:"message"`
}

func (s Set) lease(ctx context.Context, c *surface.Client, in leaseInput) (leaseAnswer, error) {
	hold := api.HoldInput{Checkout: s.dir(in.inCheckout), Platforms: in.Platforms, NoWait: in.NoWait}
	holds, err := api.VenueHold.Call(ctx, c, hold)
	out := leaseAnswer{OK: holds.OK}
	for _, h := range holds.Results {
		result := leaseResult{
			Platform: h.Platform, Status: h.Status, HolderPID: h.HolderPID,
			WaitingBehind: h.WaitingBehind, Message: h.Message,
		}
		if h.Host != "" {
			result.Host = &h.Host
		}
		out.Results = append(out.Results, result)
	}
	return out, err
}

type releaseAnswer struct {
	OK   bool `json:"ok"`
	Code int  `json:"code" doc:"Always 0: a failure is a tool error."`
	api.Released
}

func (s Set) release(ctx context.Context, c *surface.Client, in releaseInput) (releaseAnswer, error) {
	release := api.ReleaseInput{Checkout: s.dir(in.inCheckout), Platforms: in.Platforms}
	released, err := api.VenueRelease.Call(ctx, c, release)
	return releaseAnswer{OK: true, Released: released}, err
}

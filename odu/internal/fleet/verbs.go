// Package fleet answers the verbs about hosts. Its subpackages decide where a lane runs, and when:
// hosts reads the hosts file, slots queues for a host and starts the worker there, jobs limits the
// recipes that run at once, and hold keeps a slot between runs.
package fleet

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hold"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/fleet/slots"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

const (
	// holdPatience is how long venue_hold waits for a host before it answers "waiting".
	holdPatience = 10 * time.Second
	// probePatience keeps venue_probe within the time that MCP clients allow a call.
	probePatience = 45 * time.Second
)

// Verbs answers venue_probe, venue_hold and venue_release.
type Verbs struct {
	State, Self, Install string // as in [slots.Setting]
	// Env is the environment for a request about a checkout, which may be "".
	Env func(ctx context.Context, checkout string) environ.Env
}

// Serve binds the three verbs.
func (v Verbs) Serve(srv *surface.Server) {
	api.VenueProbe.Serve(srv, v.probe)
	api.VenueHold.Serve(srv, v.hold)
	api.VenueRelease.Serve(srv, v.release)
}

func (v Verbs) setting(ctx context.Context, checkout string) slots.Setting {
	return slots.Setting{State: v.State, Self: v.Self, Install: v.Install, Env: v.Env(ctx, checkout)}
}

// holds names the checkout as its runs do, by its root. If git cannot find that, the path stands for it.
func (v Verbs) holds(ctx context.Context, path string) (hold.Checkout, error) {
	if !filepath.IsAbs(path) {
		return hold.Checkout{}, api.Refuse(api.BadInput, "checkout must be an absolute path, not %q", path)
	}
	path = filepath.Clean(path)
	holds := hold.Checkout{Setting: v.setting(ctx, path), Root: path}
	found, err := checkout.Inspect(ctx, holds.Env, path)
	if err == nil {
		holds.Root = found.Root
	}
	return holds, err
}

func (v Verbs) probe(ctx context.Context, in api.ProbeInput) (api.Venues, error) {
	broker := &slots.Broker{Setting: v.setting(ctx, "")}
	file, err := hosts.Load(broker.Env, in.HostsFile)
	if err != nil {
		return api.Venues{}, err
	}
	if len(in.Platforms) == 0 {
		in.Platforms = file.Platforms()
	}
	out := api.Venues{HostsSource: file.Source}
	var all hosts.Pool
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(in.Platforms))) {
		pool, err := file.Pool(platform)
		if err != nil {
			return api.Venues{}, err
		}
		for _, host := range pool {
			all = append(all, host)
			out.Hosts = append(out.Hosts, api.Venue{Platform: platform, Host: host.Name, Slots: host.Slots})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	var probes sync.WaitGroup
	for i, host := range all {
		probes.Go(func() { probeHost(ctx, broker, host, &out.Hosts[i]) })
	}
	probes.Wait()
	return out, nil
}

func probeHost(ctx context.Context, broker *slots.Broker, host hosts.Host, venue *api.Venue) {
	err := host.CanServe(venue.Platform)
	if err == nil {
		venue.Holders, err = broker.Holders(ctx, venue.Platform, host)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		venue.State, venue.Detail = api.VenueUnreachable, "no answer in "+probePatience.String()
	case err != nil:
		venue.State, venue.Detail = api.VenueUnreachable, err.Error()
	case len(venue.Holders) >= host.Slots:
		venue.State = api.VenueBusy
	case host.Exec != nil:
		venue.State = api.VenueUnprobed
	default:
		venue.State = api.VenueFree
	}
}

func (v Verbs) hold(ctx context.Context, in api.HoldInput) (api.Holds, error) {
	holds, err := v.holds(ctx, in.Checkout)
	if err != nil {
		return api.Holds{}, err
	}
	file, err := hosts.Load(holds.Env, in.HostsFile)
	if err != nil {
		return api.Holds{}, err
	}
	pools, err := file.Pools(in.Platforms, nil)
	if err != nil {
		return api.Holds{}, err
	}
	patience := holdPatience
	if in.NoWait {
		patience = probePatience
	}
	results := make([]api.Hold, len(pools))
	var holding sync.WaitGroup
	for i, platform := range slices.Sorted(maps.Keys(pools)) {
		holding.Go(func() {
			request := slots.Request{Platform: platform, Pool: pools[platform], NoWait: in.NoWait}
			result, err := holds.Take(ctx, request, patience)
			if err != nil {
				result = api.Hold{Platform: platform, Status: api.HoldFailed, Message: err.Error()}
			}
			results[i] = result
		})
	}
	holding.Wait()
	return api.Holds{OK: !slices.ContainsFunc(results, hold.Ended), Results: results}, nil
}

func (v Verbs) release(ctx context.Context, in api.ReleaseInput) (api.Released, error) {
	holds, err := v.holds(ctx, in.Checkout)
	if holds.Root == "" { // a checkout that is gone may still have holds
		return api.Released{}, err
	}
	for _, platform := range in.Platforms {
		if err := hosts.CheckPlatform(platform); err != nil {
			return api.Released{}, api.Refuse(api.BadInput, "%v", err)
		}
	}
	platforms, err := holds.Release(ctx, in.Platforms)
	return api.Released{Platforms: platforms}, err
}

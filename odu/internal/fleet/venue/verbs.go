package venue

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

const (
	// holdPatience is how long venue_hold waits for a host before it answers "waiting".
	holdPatience = 10 * time.Second
	// probePatience keeps venue_probe within the time that MCP clients allow a call.
	probePatience = 45 * time.Second
)

// Verbs answers venue_probe, venue_hold and venue_release.
type Verbs struct {
	State, Self, Install string // as in [Broker]
	// Env is the environment for a request about a checkout, which may be "".
	Env func(ctx context.Context, checkout string) environ.Env
}

// Serve binds the three verbs.
func (v Verbs) Serve(srv *surface.Server) {
	api.VenueProbe.Serve(srv, v.probe)
	api.VenueHold.Serve(srv, v.hold)
	api.VenueRelease.Serve(srv, v.release)
}

func (v Verbs) broker(ctx context.Context, checkout string) *Broker {
	return &Broker{State: v.State, Self: v.Self, Install: v.Install, Env: v.Env(ctx, checkout), Checkout: checkout}
}

// checkoutBroker names the checkout as its runs do, by its root.
func (v Verbs) checkoutBroker(ctx context.Context, checkout string) (*Broker, error) {
	if !filepath.IsAbs(checkout) {
		return nil, api.Refuse(api.BadInput, "checkout must be an absolute path, not %q", checkout)
	}
	b := v.broker(ctx, filepath.Clean(checkout))
	found, err := workspace.Inspect(ctx, b.Env, checkout)
	if err == nil {
		b.Checkout = found.Root
	}
	return b, err
}

func (v Verbs) probe(ctx context.Context, in api.ProbeInput) (api.Venues, error) {
	b := v.broker(ctx, "")
	hosts, err := Load(b.Env, in.HostsFile)
	if err != nil {
		return api.Venues{}, err
	}
	if len(in.Platforms) == 0 {
		in.Platforms = hosts.Platforms()
	}
	out := api.Venues{HostsSource: hosts.Source}
	var pool Pool
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(in.Platforms))) {
		if hosts.pools[platform] == nil {
			_, err := hosts.usable(platform, nil)
			return api.Venues{}, err
		}
		for _, host := range hosts.pools[platform] {
			pool = append(pool, host)
			out.Hosts = append(out.Hosts, api.Venue{Platform: platform, Host: host.Name, Slots: host.Slots})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	var probes sync.WaitGroup
	for i, host := range pool {
		probes.Go(func() { b.probe(ctx, hosts, host, &out.Hosts[i]) })
	}
	probes.Wait()
	return out, nil
}

func (b *Broker) probe(ctx context.Context, hosts *Hosts, host Host, venue *api.Venue) {
	_, err := hosts.usable(venue.Platform, Pool{host})
	if err == nil {
		venue.Holders, err = b.holders(ctx, venue.Platform, host)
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

func (b *Broker) holders(ctx context.Context, platform string, host Host) ([]api.SlotHolder, error) {
	if host.Local() || host.Exec != nil {
		return b.permitHolders(host), nil
	}
	link, _, err := b.connect(ctx, platform, host, func(string, ...any) {}, func() {})
	if err != nil {
		return nil, err
	}
	defer link.Close()
	return lease.Holders(ctx, link.Client(), b.leases(host))
}

func (v Verbs) hold(ctx context.Context, in api.HoldInput) (api.Holds, error) {
	b, err := v.checkoutBroker(ctx, in.Checkout)
	if err != nil {
		return api.Holds{}, err
	}
	hosts, err := Load(b.Env, in.HostsFile)
	if err != nil {
		return api.Holds{}, err
	}
	pools, err := hosts.Pools(in.Platforms, nil)
	if err != nil {
		return api.Holds{}, err
	}
	results := make([]api.Hold, len(pools))
	var holding sync.WaitGroup
	for i, platform := range slices.Sorted(maps.Keys(pools)) {
		holding.Go(func() {
			var err error
			if results[i], err = b.hold(ctx, platform, pools[platform], in.NoWait); err != nil {
				results[i] = api.Hold{Platform: platform, Status: api.HoldFailed, Message: err.Error()}
			}
		})
	}
	holding.Wait()
	return api.Holds{OK: !slices.ContainsFunc(results, ended), Results: results}, nil
}

func ended(h api.Hold) bool { return h.Status == api.HoldBusy || h.Status == api.HoldFailed }

func (b *Broker) hold(ctx context.Context, platform string, pool Pool, noWait bool) (api.Hold, error) {
	home, err := surfacedaemon.OpenHome(b.holdDir(platform))
	if err != nil {
		return api.Hold{}, err
	}
	s := &supervisor.Supervisor{Home: home, Want: holdIdentity(), Command: func() (supervisor.Spec, error) {
		spec, err := json.Marshal(holdSpec{Home: home.Dir, State: b.State, Install: b.Install, Platform: platform, Pool: pool, NoWait: noWait})
		return supervisor.Spec{Path: b.Self, Args: []string{HoldCommand, string(spec)}, Env: b.Env, Unit: "odu-hold"}, err
	}}
	status, err := s.Ensure(ctx)
	if err != nil {
		return api.Hold{}, err
	}
	client := surface.NewClient(surface.DialUnix(home.Socket))
	defer client.Close()
	patience := holdPatience
	if noWait {
		patience = probePatience
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	hold := api.Hold{Platform: platform, Status: api.HoldWaiting, HolderPID: status.PID, Message: "still connecting"}
	for state, err := range holdKeep.Watch(waiting, client, struct{}{}) {
		if err != nil && waiting.Err() == nil {
			return api.Hold{}, err
		}
		if err == nil && state.Status != "" {
			hold = state
			break
		}
	}
	if ended(hold) {
		hold.HolderPID = 0
		_, err = s.Stop(ctx) // so that the next call starts afresh
	} else if hold.Status == api.HoldHeld && !status.Started {
		hold.Status = api.HoldAlready
	}
	return hold, err
}

func (v Verbs) release(ctx context.Context, in api.ReleaseInput) (out api.Released, err error) {
	b, err := v.checkoutBroker(ctx, in.Checkout)
	if b == nil { // a checkout that is gone may still have holds
		return out, err
	}
	for _, platform := range in.Platforms {
		if err := checkPlatform(platform); err != nil {
			return out, api.Refuse(api.BadInput, "%v", err)
		}
	}
	entries, _ := os.ReadDir(b.dir("holds")) // no folder, no holds
	for _, entry := range entries {
		platform, ours := strings.CutPrefix(entry.Name(), filepath.Base(b.holdDir("")))
		if !ours || (len(in.Platforms) > 0 && !slices.Contains(in.Platforms, platform)) {
			continue
		}
		home, err := surfacedaemon.OpenHome(b.holdDir(platform))
		if err != nil {
			return out, err
		}
		stopped, err := (&supervisor.Supervisor{Home: home}).Stop(ctx)
		if stopped || errors.As(err, new(*surfacedaemon.DrainRefused)) {
			out.Platforms = append(out.Platforms, platform)
		} else if err != nil {
			return out, err
		}
	}
	return out, nil
}

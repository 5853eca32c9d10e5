package main

import (
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/mirror"
	"github.com/odu-ci/odu/surface/remote"
	"github.com/odu-ci/odu/surface/stdio"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacecli"
)

// agent is this program on one of the machines, to which the dialer has copied it.
func agent(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	srv, err := monitor.NewServer(ctx)
	if err != nil {
		return err
	}
	return stdio.Serve(ctx, srv, monitor.Public)
}

func serve(ctx context.Context, machines map[string]string) error {
	if len(machines) == 0 {
		return surfacecli.Usagef("set FLEET_HOSTS to ssh destinations, separated by spaces")
	}
	l, err := surfaceapp.Listen(origin)
	if err != nil {
		return err
	}
	srv := surface.NewServer(fleet)
	states := hosts.Serve(srv)
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for key, name := range machines {
		source := surface.NewClient(remote.Dialer(remote.Config{
			Host: name, Agent: remote.Agent{Name: "fleet-top", Args: []string{"agent"}, Find: remote.Self},
		}), surface.Heartbeat(15*time.Second, 45*time.Second))
		local := surface.NewServer(monitor.Top)
		copied := mirror.New(local, source, monitor.Public)
		srv.Mount(key, local)
		states.Put(key, host{State: surface.Idle})
		following.Go(func() { follow(ctx, copied, source, func(h host) { states.Put(key, h) }) })
	}
	return surfaceapp.Serve(ctx, surfaceapp.Handler(srv, surfaceapp.Options{Expose: public}), l)
}

// follow keeps one mirror current until ctx ends or its machine fails for good, as when it refuses the key.
func follow(ctx context.Context, copied *mirror.Mirror, source *surface.Client, report func(host)) {
	var watching sync.WaitGroup
	watching.Go(func() {
		for status := range source.WatchStatus(ctx) {
			if status.State != surface.Closed {
				report(describe(status.State, status.Err))
			}
		}
	})
	err := copied.Run(ctx)
	_ = source.Close() // it waits for the agent to exit, and cannot fail
	watching.Wait()
	report(describe(surface.Closed, err))
}

func describe(state surface.ClientState, err error) host {
	if err != nil {
		return host{state, err.Error()}
	}
	return host{State: state}
}

package venue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/lease"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/worker"
	"github.com/odu-ci/odu/surface/remote"
)

const runner = "odu-runner"

// maxLogins is how many connections to one host are set up at once. By default
// sshd starts to drop them at 10, which would cost a sharded run some slots.
const maxLogins = 8

// schedulerPatience is how long an exec host's command may take to start before
// the host counts as busy. The job may be queued behind this run's own lanes.
const schedulerPatience = 15 * time.Second

// occupy completes a slot whose permit, or loan, is in hand. For a remote host
// that means a worker there and, if leased is set, one of the host's leases.
// It releases the slot when it fails.
func (s *search) occupy(ctx context.Context, slot *Slot, leased bool, busy func([]api.SlotHolder)) (_ *Slot, err error) {
	host := slot.Host
	// A hold that sat in a scheduler's allocation would only keep its own runs out of it.
	if host.Local() || (s.forHold && host.Exec != nil) {
		return slot, nil
	}
	defer func() {
		if err != nil {
			slot.Release()
		}
	}()
	started := func() {}
	if host.Exec != nil {
		queued := time.AfterFunc(schedulerPatience, func() { busy([]api.SlotHolder{{Holder: "other jobs", Run: host.Exec[0]}}) })
		started = func() { queued.Stop() }
	}
	defer started()
	if slot.Link, slot.cut, err = s.connect(ctx, s.Platform, host, s.narrate, started); err != nil {
		return nil, err
	} else if !leased {
		return slot, nil
	}
	claim := lease.Claim{Slots: s.leases(host), Holder: s.holder()}
	for state, err := range lease.Take(ctx, slot.Link.Client(), claim) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", host.Name, err)
		}
		if state.Held {
			s.narrate("%s: holding slot %d of %d", host.Name, state.Slot+1, host.Slots)
			return slot, nil
		}
		busy(state.Holders)
	}
	return nil, fmt.Errorf("%s: the worker gave no slot", host.Name)
}

func (b *Broker) leases(host Host) lease.Slots {
	return lease.Slots{Lock: cmp.Or(b.Env.Get("ODU_LEASE_LOCK"), "/tmp/odu.lease"), Count: host.Slots}
}

// connect starts a worker on a remote host, and calls reached when its shell
// has answered. cut ends the link without waiting for the worker.
func (b *Broker) connect(ctx context.Context, platform string, host Host, narrate func(string, ...any), reached func()) (link *worker.Link, cut func(error), err error) {
	if host.Exec == nil {
		found, _ := b.logins.LoadOrStore(host.Name, make(chan struct{}, maxLogins))
		logins := found.(chan struct{})
		select {
		case logins <- struct{}{}:
			defer func() { <-logins }()
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
	conn, err := remote.Connect(ctx, remote.Config{
		Host: host.Name, Command: host.Exec,
		// ssh's SendEnv and srun would pass these on.
		Env: b.Env.WithoutGit().Without("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
		Agent: remote.Agent{Name: runner, Args: worker.RemoteArgs, Find: func(p remote.Platform) (remote.Binary, error) {
			reached()
			actual := platformOf(p.OS, p.Arch)
			if actual != platform && host.Wrap == nil {
				return remote.Binary{}, fmt.Errorf("it is %s and cannot stand for %s: list it under its own platform", actual, platform)
			}
			return b.workerFor(actual, p), nil
		}},
		Report: func(e remote.Event) {
			phases := map[remote.Phase]string{remote.Probing: "connecting", remote.Provisioning: "installing the worker", remote.Connected: "connected"}
			if line := cmp.Or(e.Line, phases[e.Phase]); line != "" {
				narrate("%s: %s", host.Name, line)
			}
		},
	})
	if fault, ok := errors.AsType[*remote.Fault](err); ok && fault.Permanent && fault.Phase == remote.Connecting {
		return nil, nil, fmt.Errorf("%w (a worker that is copied to another system must be built with CGO_ENABLED=0)", err)
	} else if err != nil {
		return nil, nil, err
	}
	return worker.NewLink(conn), conn.Abort, nil
}

// workerFor chooses the worker's executable for a platform.
func (b *Broker) workerFor(platform string, p remote.Platform) remote.Binary {
	if platform == LocalPlatform() {
		id, _ := build.FileID(b.Self) // without one the content is hashed, or the same error is reported
		return remote.Binary{Path: b.Self, ID: id, Args: []string{worker.Command}}
	}
	path := filepath.Join(b.Install, runner+"-"+platform)
	if id, err := build.FileID(path); err == nil {
		return remote.Binary{Path: path, ID: id}
	}
	return remote.Binary{Missing: fmt.Sprintf("it is %s, so in a clone of this version of Odu run `CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./odu/cmd/odu-runner`",
		platform, p.OS, p.Arch, path)}
}

package slots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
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

// occupy completes a slot whose permit, or loan, is in hand. For a remote host that means a worker
// there and, with needsLease, one of the host's leases. It releases the slot when it fails.
func (s *search) occupy(ctx context.Context, slot *Slot, needsLease bool, busy busyFunc) (*Slot, error) {
	// A hold that sat in a scheduler's allocation would only keep its own runs out of it.
	if slot.Host.Local() || (s.reserving && slot.Host.Exec != nil) {
		return slot, nil
	}
	err := s.startWorker(ctx, slot, busy)
	if err == nil && needsLease {
		err = s.takeLease(ctx, slot, busy)
	}
	if err != nil {
		slot.Release()
		return nil, err
	}
	return slot, nil
}

func (s *search) startWorker(ctx context.Context, slot *Slot, busy busyFunc) error {
	host := slot.Host
	reached := func() {}
	if host.Exec != nil {
		otherJobs := []api.SlotHolder{{Holder: "other jobs", Run: host.Exec[0]}}
		queued := time.AfterFunc(schedulerPatience, func() { busy(otherJobs) })
		defer queued.Stop()
		reached = func() { queued.Stop() }
	}
	conn, err := s.connect(ctx, s.Platform, host, s.narrate, reached)
	if err != nil {
		return err
	}
	slot.Link, slot.abort = worker.NewLink(conn), conn.Abort
	return nil
}

func (s *search) takeLease(ctx context.Context, slot *Slot, busy busyFunc) error {
	host := slot.Host
	claim := lease.Claim{Slots: s.leases(host), Holder: s.holder()}
	for state, err := range lease.Take(ctx, slot.Link.Client(), claim) {
		if err != nil {
			return fmt.Errorf("%s: %w", host.Name, err)
		}
		if state.Held {
			s.narrate("%s: holding slot %d of %d", host.Name, state.Slot+1, host.Slots)
			return nil
		}
		busy(state.Holders)
	}
	return fmt.Errorf("%s: the worker gave no slot", host.Name)
}

func (b *Broker) leases(host hosts.Host) lease.Slots {
	return lease.Slots{Lock: cmp.Or(b.Env.Get("ODU_LEASE_LOCK"), "/tmp/odu.lease"), Count: host.Slots}
}

// githubTokens stay here, where ssh's SendEnv and srun would pass them on.
var githubTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}

var phaseWords = map[remote.Phase]string{
	remote.Probing: "connecting", remote.Provisioning: "installing the worker", remote.Connected: "connected",
}

// connect starts a worker on a remote host, and calls reached when its shell has answered.
func (b *Broker) connect(
	ctx context.Context, platform string, host hosts.Host, narrate func(string, ...any), reached func(),
) (*remote.Conn, error) {
	if host.Exec == nil {
		found, _ := b.logins.LoadOrStore(host.Name, make(chan struct{}, maxLogins))
		logins := found.(chan struct{})
		select {
		case logins <- struct{}{}:
			defer func() { <-logins }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	find := func(p remote.Platform) (remote.Binary, error) {
		reached()
		actual := hosts.PlatformOf(p.OS, p.Arch)
		if actual != platform && host.Wrap == nil {
			const message = "it is %s and cannot stand for %s: list it under its own platform"
			return remote.Binary{}, fmt.Errorf(message, actual, platform)
		}
		return b.workerFor(actual, p), nil
	}
	conn, err := remote.Connect(ctx, remote.Config{
		Host:    host.Name,
		Command: b.asCaller(host.Exec),
		Env:     b.Env.WithoutGit().Without(githubTokens...),
		Agent:   remote.Agent{Name: runner, Args: worker.RemoteArgs, Find: find},
		Report: func(e remote.Event) {
			if line := cmp.Or(e.Line, phaseWords[e.Phase]); line != "" {
				narrate("%s: %s", host.Name, line)
			}
		},
	})
	if errors.Is(err, remote.ErrNoKeyAgent) {
		const hint = "an MCP client may give `odu mcp` only the variables that its settings name, " +
			"such as Codex's env_vars"
		return nil, fmt.Errorf("%w: %s", err, hint)
	}
	return conn, err
}

// workerFor chooses the worker's executable for a platform.
func (b *Broker) workerFor(platform string, p remote.Platform) remote.Binary {
	if platform == hosts.LocalPlatform() {
		id, _ := build.FileID(b.Self) // without one the content is hashed, or the same error is reported
		return remote.Binary{Path: b.Self, ID: id, Args: []string{worker.Command}}
	}
	path := filepath.Join(b.Install, runner+"-"+platform)
	if id, err := build.FileID(path); err == nil {
		return remote.Binary{Path: path, ID: id}
	}
	command := fmt.Sprintf("CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./odu/cmd/odu-runner", p.OS, p.Arch, path)
	advice := fmt.Sprintf("it is %s, so in a clone of this version of Odu run `%s`", platform, command)
	return remote.Binary{Missing: advice}
}

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/odu-ci/odu/surfacedaemon"
)

// Upgrade replaces the daemon, whatever its version, by a new one from Command,
// or starts one. Clients of the old one lose their link and dial the new one.
// The old one stays if it refuses to drain or if Command fails.
func (s *Supervisor) Upgrade(ctx context.Context) (Status, error) {
	spec, err := s.Command()
	if err != nil {
		return Status{}, err
	}
	unlock, err := s.launchLock(ctx)
	if err != nil {
		return Status{}, err
	}
	defer unlock()
	if _, err := s.Stop(ctx); err != nil {
		return Status{}, err
	}
	return s.converge(ctx, func() (Spec, error) { return spec, nil }, true)
}

func (s *Supervisor) launchLock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	pause := newPause()
	for {
		unlock, err := s.tryLaunchLock()
		if unlock != nil || err != nil {
			return unlock, err
		}
		if err := pause(ctx); err != nil {
			return nil, fmt.Errorf("another process is starting the daemon of %s: %w", s.Home.Dir, err)
		}
	}
}

// Stop ends the daemon, and reports whether there was one. It returns when the
// daemon has given up its lock. It asks for a drain, and respects a refusal. A
// daemon that does not answer or exit gets SIGTERM and then SIGKILL, each after
// a sixth of Patience.
func (s *Supervisor) Stop(ctx context.Context) (stopped bool, err error) {
	pid, held, err := s.Home.Holder()
	if err != nil || !held {
		return false, err
	}
	drain := func(ctx context.Context) error {
		client := s.client()
		defer client.Close()
		// After any other failure, the daemon is exiting already or needs a signal.
		err := surfacedaemon.AskDrain(ctx, client)
		if refusal, ok := errors.AsType[*surfacedaemon.DrainRefused](err); ok {
			return refusal
		}
		return nil
	}
	signal := func(sig syscall.Signal) func(context.Context) error {
		return func(context.Context) error {
			if pid <= 0 {
				return fmt.Errorf("%w, and runs in another container: stop it there", ErrSilent)
			}
			if err := syscall.Kill(pid, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
				return err
			}
			return nil
		}
	}
	for _, step := range []func(context.Context) error{drain, signal(syscall.SIGTERM), signal(syscall.SIGKILL)} {
		gone, err := s.tryToEnd(ctx, pid, step)
		if gone || err != nil {
			return gone, err
		}
	}
	return false, fmt.Errorf("the daemon (pid %d) survived SIGKILL", pid)
}

// tryToEnd takes one step and reports whether pid has given up the lock. After
// false, the kernel has only just named pid as the holder, so it is safe to signal.
func (s *Supervisor) tryToEnd(parent context.Context, pid int, step func(context.Context) error) (bool, error) {
	ctx, cancel := context.WithTimeout(parent, s.patience()/6)
	defer cancel()
	if err := step(ctx); err != nil {
		return false, err
	}
	pause := newPause()
	for {
		expired := pause(ctx) != nil
		holder, held, err := s.Home.Holder()
		switch {
		case err != nil:
			return false, err
		case !held || holder != pid:
			return true, nil
		case expired:
			return false, parent.Err()
		}
	}
}

// Package supervisor starts, reuses, upgrades and stops the daemon of a
// [surfacedaemon.Home], from any number of processes at once.
//
//	s := &supervisor.Supervisor{Home: home, Want: identity, Command: func() (supervisor.Spec, error) {
//		self, err := os.Executable()
//		return supervisor.Spec{Path: self, Args: []string{"daemon"}, Env: os.Environ()}, err
//	}}
//	status, err := s.Ensure(ctx)
//
// A running daemon is replaced only by [Supervisor.Upgrade]. The only process
// that is ever signalled is the one that the kernel names as the lock's holder.
// [Spawn] also serves for any other process that must outlive its parent.
package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/internal/startup"
)

// A Supervisor looks after one home. It keeps no state, so its methods may run concurrently.
type Supervisor struct {
	Home surfacedaemon.Home
	// Want is this program's identity, to compare with the daemon's.
	Want surfacedaemon.Identity
	// Command describes a process that calls [surfacedaemon.Run]. It is asked only
	// when one is to be started. The supervisor supplies Log and Files.
	Command func() (Spec, error)
	// Dial reaches the home's socket. The default suits a daemon that serves it
	// with [surface.Server.Serve]; one that serves HTTP needs surfaceapp.DialSocket.
	Dial surface.Dialer
	// Patience is how long a daemon may take to start, answer or exit. Default: a minute.
	Patience time.Duration
}

// Status describes the daemon that is now ready.
type Status struct {
	surfacedaemon.Hello
	Started    bool // by this call
	OtherBuild bool // it is compatible, but not this program's build
}

// IncompatibleError says that the running daemon cannot serve this program.
type IncompatibleError struct {
	Want    surfacedaemon.Identity
	Running surfacedaemon.Hello
}

func (e *IncompatibleError) Error() string {
	return fmt.Sprintf("the running daemon (pid %d) speaks version %s, and this program needs %s",
		e.Running.PID, e.Running.SurfaceVersion, e.Want.SurfaceVersion)
}

// ErrSilent is in the error about a daemon that holds its home and does not
// answer. [Supervisor.Stop] and [Supervisor.Upgrade] end such a daemon.
var ErrSilent = errors.New("the daemon does not answer")

func (s *Supervisor) patience() time.Duration { return cmp.Or(s.Patience, time.Minute) }

func (s *Supervisor) client() *surface.Client {
	if s.Dial == nil {
		return surface.NewClient(surface.DialUnix(s.Home.Socket))
	}
	return surface.NewClient(s.Dial)
}

// observe looks at the home once, and changes nothing. A daemon that has not
// answered when ctx ends is reported as held, with no hello.
func (s *Supervisor) observe(ctx context.Context) (seen observation, err error) {
	client := s.client()
	defer client.Close()
	hello, err := surfacedaemon.AskHello(ctx, client)
	if err == nil {
		seen.Hello = &hello
	}
	seen.PID, seen.Held, err = s.Home.Holder()
	return seen, err
}

// Ensure returns once a compatible daemon has answered, starting one if none
// runs. It fails with the daemon's own words if that cannot start, with an
// [IncompatibleError], or with [ErrSilent].
func (s *Supervisor) Ensure(ctx context.Context) (Status, error) {
	return s.converge(ctx, s.Command, false)
}

const (
	maxStarts       = 3
	maxForeignLooks = 3
)

// converge observes, decides and acts until there is a ready daemon or a refusal.
// Launching says that the caller holds the launch lock.
func (s *Supervisor) converge(parent context.Context, command func() (Spec, error), launching bool) (Status, error) {
	ctx, cancel := context.WithTimeout(parent, s.patience())
	defer cancel()
	starts, foreignLooks := 0, 0
	pause := newPause()
	for {
		seen, err := s.observe(ctx)
		if err != nil {
			return Status{}, err
		}
		next := decide(s.Want, seen)
		switch {
		case next == adopt || next == otherBuild:
			return Status{Hello: *seen.Hello, Started: starts > 0, OtherBuild: next == otherBuild}, nil
		case next == incompatible:
			return Status{}, &IncompatibleError{Want: s.Want, Running: *seen.Hello}
		case next == stranger:
			// A daemon may exit after it has answered and before the lock is read. It then seems foreign, but only once.
			foreignLooks++
			if foreignLooks == maxForeignLooks {
				return Status{}, fmt.Errorf(
					"process %d answers on %s but is not the daemon of %s: stop it, or remove that socket",
					seen.Hello.PID, s.Home.Socket, s.Home.Dir)
			}
		case next == vacant && !launching:
			unlock, err := s.tryLaunchLock()
			if err != nil {
				return Status{}, err
			}
			if unlock != nil {
				launching = true
				defer unlock()
				continue // another launcher may have finished since the look
			}
		case next == vacant && starts == maxStarts:
			return Status{}, fmt.Errorf("the daemon keeps exiting; see %s", s.Home.Log())
		case next == vacant:
			starts++
			if err := s.start(ctx, command); err != nil {
				return Status{}, err
			}
			continue
		}
		if err := pause(ctx); err != nil {
			return Status{}, cmp.Or(parent.Err(), s.timedOut(seen))
		}
	}
}

func (s *Supervisor) timedOut(last observation) error {
	if last.Held {
		return fmt.Errorf("%w (pid %d); see %s", ErrSilent, last.PID, s.Home.Log())
	}
	return fmt.Errorf("another process is starting the daemon of %s and has not finished", s.Home.Dir)
}

// maxLog is the size at which a daemon's log is set aside, once, at its next start.
const maxLog = 1 << 20

// start spawns the daemon and waits for its report.
func (s *Supervisor) start(ctx context.Context, command func() (Spec, error)) error {
	spec, err := command()
	if err != nil {
		return err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()
	spec.Log = s.Home.Log()
	spec.Files = []*os.File{reporter}
	spec.Env = append(slices.Clone(spec.Env), startup.Env)
	if info, err := os.Stat(spec.Log); err == nil && info.Size() > maxLog {
		_ = os.Rename(spec.Log, spec.Log+".old") // else it grows on
	}
	if err := errors.Join(Spawn(ctx, spec), reporter.Close()); err != nil {
		return err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = reports.Close() }) // wakes the read
	defer stopWatching()
	report, err := io.ReadAll(reports)
	switch {
	case err != nil:
		return fmt.Errorf("the daemon did not become ready (%w); see %s", cmp.Or(ctx.Err(), err), spec.Log)
	case len(report) == 0:
		return fmt.Errorf("the daemon exited before it was ready; see %s", spec.Log)
	case string(report) != startup.Ready:
		return errors.New(string(report))
	}
	return nil
}

// tryLaunchLock returns a nil unlock when another supervisor is at work. The
// home's lock alone would keep daemons single; this one saves spawning the losers,
// and keeps an old client from restarting its own build in mid-upgrade.
func (s *Supervisor) tryLaunchLock() (unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(s.Home.Dir, "launch.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() } // nothing was written
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return unlock, nil
	}
	unlock()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// newPause returns a sleep that grows with each call, for the moments in which
// another process is starting or stopping the daemon.
func newPause() func(context.Context) error {
	delays := backoff.ExponentialBackOff{
		InitialInterval: 2 * time.Millisecond,
		Multiplier:      1.5,
		MaxInterval:     100 * time.Millisecond,
	}
	return func(ctx context.Context) error {
		select {
		case <-ctx.Done():
		case <-time.After(delays.NextBackOff()):
		}
		return ctx.Err()
	}
}

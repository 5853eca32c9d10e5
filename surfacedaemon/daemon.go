// Package surfacedaemon turns a surface's server into a per-user daemon: one
// process for each private home, found through a unix socket, which says what
// it is and ends when asked. Package supervisor is the other side, which
// commands use to start, reuse, upgrade and stop it.
//
//	home, err := surfacedaemon.UserHome("top")
//	...
//	config := surfacedaemon.Config{Home: home, Identity: surfacedaemon.Identity{SurfaceVersion: "1.0"}}
//	err = surfacedaemon.Run(ctx, config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
//		exposure := d.Mount(srv, Public)
//		d.Ready()
//		return srv.Serve(ctx, d.Listener(), exposure)
//	})
package surfacedaemon

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/odu-ci/odu/surfacedaemon/internal/startup"
)

// Config describes a daemon.
type Config struct {
	Home     Home
	Identity Identity
	Lifetime Lifetime
	// Drain, if set, is asked before a supervisor stops or replaces the daemon:
	// the place to save what a successor needs. If it returns an error, the
	// supervisor is told that text and the daemon lives on.
	Drain func(context.Context) error
}

// A Daemon is the running daemon, as its own code sees it. Its methods may be
// called concurrently, until the function given to [Run] returns.
type Daemon struct {
	home     Home
	hello    Hello
	drain    func(context.Context) error
	listener net.Listener
	idle     idleTimer
	stop     context.CancelCauseFunc
	ready    func()
}

// Run claims the home, listens on its socket and calls serve, which should
// call [Daemon.Ready] and then serve [Daemon.Listener] until its context ends.
// That happens on SIGINT or SIGTERM, on a drain, at the end of the [Lifetime],
// when the home is deleted, and with ctx; [context.Cause] says which.
//
// Run returns serve's error, or [ErrRunning]. An error before Ready is also
// passed to the supervisor that started the process, for its user to read.
func Run(ctx context.Context, config Config, serve func(context.Context, *Daemon) error) error {
	report := startup.Reporter()
	err := run(ctx, config, serve, report)
	if err == nil || errors.Is(err, ErrRunning) {
		report(startup.Ready)
	} else {
		report(err.Error())
	}
	return err
}

func run(ctx context.Context, config Config, serve func(context.Context, *Daemon) error, report func(string)) error {
	// From the moment the lock names this process, SIGTERM must end it in order.
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals) // a second signal kills
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	home := config.Home
	lock, err := home.claim()
	if err != nil {
		return err
	}
	defer lock.release()
	listener, socket, err := listen(home.Socket)
	if err != nil {
		return err
	}

	d := &Daemon{home: home, drain: config.Drain, stop: stop}
	d.hello = Hello{
		Identity:       config.Identity,
		StateRoot:      home.Dir,
		ControlVersion: controlVersion,
		StartedAt:      time.Now().UnixMilli(),
		PID:            os.Getpid(),
	}
	d.idle.after = config.Lifetime.Idle
	d.idle.fire = func() { stop(errors.New("it was idle")) }
	d.listener = privateListener{d.Track(listener)}
	started := d.Busy()
	d.ready = func() {
		report(startup.Ready)
		started()
	}
	stopWatching := d.watchHome(lock.info, socket)
	defer stopWatching()
	defer func() {
		_ = listener.Close() // serve has usually closed it
		// If the home was deleted, the path may be a successor's by now.
		if isAt(socket, home.Socket) {
			_ = os.Remove(home.Socket) // else the next daemon does
		}
	}()
	if pid := config.Lifetime.Process; pid != 0 {
		if err := d.watchProcess(ctx, pid); err != nil {
			return err
		}
	}
	err = serve(ctx, d)
	if ctx.Err() != nil {
		slog.Info("daemon stopped", "because", context.Cause(ctx))
		if errors.Is(err, context.Canceled) {
			return nil
		}
	}
	return err
}

// listen binds the socket. Whatever is at the path is stale, since the caller holds the lock.
func listen(path string) (net.Listener, fs.FileInfo, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, nil, err
	}
	listener.SetUnlinkOnClose(false)
	info, err := os.Lstat(path)
	if err := errors.Join(err, os.Chmod(path, 0o600)); err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	return listener, info, nil
}

type privateListener struct{ net.Listener }

// Private tells [surface.Server.Serve] that only this user can connect.
func (privateListener) Private() bool { return true }

// Listener is the home's socket. Clients that connect before it is served wait.
func (d *Daemon) Listener() net.Listener { return d.listener }

// Ready tells the supervisor that the start succeeded, and starts the idle
// time. Call it once everything that can fail, such as binding a port, is done.
func (d *Daemon) Ready() { d.ready() }

// Hello is what the daemon tells a supervisor about itself.
func (d *Daemon) Hello() Hello { return d.hello }

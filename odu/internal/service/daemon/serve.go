package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon"
)

// Command is the hidden command that runs [Serve]. Its one argument is the install folder.
const Command = "__service"

// The private socket's upgrade answer says what serves, so that a command needs
// no call of its own to learn whether it may go on.
const (
	protocolHeader = "Odu-Protocol"
	buildHeader    = "Odu-Build"
)

// drainGrace is how long calls in progress get when the service ends.
const drainGrace = 2 * time.Second

// Process is what the service's parts need to know about their process.
type Process struct {
	Identity api.Identity
	Folders  state.Folders
	Env      environ.Env // already cut down by [ServiceEnv]
	Self     string      // the pinned executable
	Install  string      // see [Install]
}

// App is what the service serves.
type App struct {
	// Server has every member of api.Private bound.
	Server *surface.Server
	// Routes are served beside the WebSocket, under the same access policy.
	Routes map[string]http.Handler
	// Draining, if set, is called when the service is to end, while clients are still connected.
	Draining func()
}

// Serve is the service process. It claims the home, binds the socket and the
// port, calls open, and serves until it is stopped or ctx ends. Clients wait
// while open runs, so that is the place to reconcile; its context lasts until
// nothing is served. Serve cuts this process's environment down to [ServiceEnv].
//
// It returns [surfacedaemon.ErrRunning] when the user has a service already.
func Serve(
	ctx context.Context, env environ.Env, install string, open func(context.Context, Process) (App, error),
) error {
	env = ServiceEnv(env)
	folders, home, err := openHome(env)
	if err != nil {
		return err
	}
	origin, err := Origin(env)
	if err != nil {
		return err
	}
	access, err := accessPolicy(env)
	if err != nil {
		return err
	}
	config := surfacedaemon.Config{Home: home, Identity: identity(origin)}
	return surfacedaemon.Run(ctx, config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
		port, err := surfaceapp.Listen(origin)
		if err != nil {
			return listenError(origin, err)
		}
		defer port.Close()
		self, err := Pin(folders)
		if err != nil {
			return err
		}
		if err := adoptEnv(env); err != nil {
			return err
		}
		alive, end := context.WithCancel(context.WithoutCancel(ctx))
		defer end()
		hello := d.Hello()
		app, err := open(alive, Process{
			Identity: api.Identity{
				PID: hello.PID, StartedAt: hello.StartedAt, Home: home.Dir, Origin: origin,
				ProtocolVersion: api.ProtocolVersion, StorageVersion: api.StorageVersion,
			},
			Folders: folders, Env: env, Self: self, Install: install,
		})
		if err != nil {
			return err
		}
		handler := surfaceapp.Handler(app.Server, surfaceapp.Options{
			Expose: api.Public, PrivateExpose: d.Mount(app.Server, api.Private), Routes: app.Routes,
			Policy: access.Policy, AllowedOrigins: access.AllowedOrigins,
		})
		serving, stopServing := context.WithCancel(alive)
		defer stopServing()
		defer context.AfterFunc(ctx, func() {
			defer stopServing()
			app.drain(alive)
		})()
		d.Ready()
		go prunePins(folders)
		return surfaceapp.Serve(serving, identified(handler), port, d.Listener())
	})
}

func (app App) drain(ctx context.Context) {
	if app.Draining != nil {
		app.Draining()
	}
	ctx, cancel := context.WithTimeout(ctx, drainGrace)
	defer cancel()
	_ = app.Server.Shutdown(ctx) // a call that is cut off can be repeated, by its receipt or cursor
}

func identified(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if surfaceapp.Private(r) {
			w.Header().Set(protocolHeader, api.ProtocolVersion)
			w.Header().Set(buildHeader, build.ID())
		}
		next.ServeHTTP(w, r)
	})
}

func adoptEnv(env environ.Env) error {
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

func listenError(origin string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("the port of %s is in use by another program, "+
			"or by an Odu with another user or state folder: "+
			"stop that program, or set ODU_WEB_ORIGIN to a free loopback port, "+
			"or add --no-service to work without the service", origin)
	}
	return fmt.Errorf("cannot listen on %s: %w; set ODU_WEB_ORIGIN to another loopback address or port", origin, err)
}

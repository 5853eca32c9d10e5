package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/build"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/traits"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

// Status describes the service that a command found or started.
type Status struct {
	Origin string // where it really listens
	PID    int
	Notes  []string // for stderr: how it differs from what this command would have started
}

func newSupervisor(env environ.Env) (*supervisor.Supervisor, error) {
	folders, home, err := openHome(env)
	if err != nil {
		return nil, err
	}
	return &supervisor.Supervisor{
		Home: home, Want: identity(""), Dial: surfaceapp.DialSocket(home.Socket),
		Command: func() (supervisor.Spec, error) {
			// Checked here so that an upgrade with a mistyped setting stops nothing.
			if _, err := checkSettings(env); err != nil {
				return supervisor.Spec{}, err
			}
			self, err := Pin(folders)
			return supervisor.Spec{
				Path: self, Args: []string{Command, Install()}, Env: ServiceEnv(env), Unit: "odu-service",
			}, err
		},
	}, nil
}

// checkSettings gives the origin that a new service would listen on, or all that is wrong with its settings.
func checkSettings(env environ.Env) (origin string, err error) {
	origin, badOrigin := Origin(env)
	_, badPolicy := accessPolicy(env)
	return origin, errors.Join(badOrigin, badPolicy)
}

// Ensure returns once the user's service is ready, starting it if need be. It
// never replaces a running one.
func Ensure(ctx context.Context, env environ.Env) (Status, error) {
	return converge(ctx, env, (*supervisor.Supervisor).Ensure)
}

// Upgrade replaces the service by this build, with env's settings. Runs go on.
func Upgrade(ctx context.Context, env environ.Env) (Status, error) {
	return converge(ctx, env, (*supervisor.Supervisor).Upgrade)
}

func converge(
	ctx context.Context, env environ.Env, how func(*supervisor.Supervisor, context.Context) (supervisor.Status, error),
) (Status, error) {
	origin, err := Origin(env)
	if err != nil {
		return Status{}, err
	}
	s, err := newSupervisor(env)
	if err != nil {
		return Status{}, err
	}
	found, err := how(s, ctx)
	if err != nil {
		return Status{}, withWayOut(err)
	}
	status := Status{Origin: found.Origin, PID: found.PID}
	if found.OtherBuild {
		status.Notes = append(status.Notes, otherBuildNote(found.BuildID))
	}
	if found.Origin != origin && env.Get("ODU_WEB_ORIGIN") != "" {
		status.Notes = append(status.Notes, fmt.Sprintf("the running service listens on %s, not on %s; "+
			"`odu web --upgrade` moves it, and runs go on", found.Origin, origin))
	}
	return status, nil
}

// Stop ends the service, and reports whether one was running. Runs go on.
func Stop(ctx context.Context, env environ.Env) (stopped bool, err error) {
	s, err := newSupervisor(env)
	if err != nil {
		return false, err
	}
	return s.Stop(ctx)
}

// Check looks at the service without starting it. It returns nil and no error
// when none runs and one could be started; an error says what is in the way.
func Check(ctx context.Context, env environ.Env) (*Status, error) {
	s, err := newSupervisor(env)
	if err != nil {
		return nil, err
	}
	if _, held, err := s.Home.Holder(); err != nil {
		return nil, err
	} else if held {
		ensureWithoutStarting := func(s *supervisor.Supervisor, ctx context.Context) (supervisor.Status, error) {
			s.Patience = 10 * time.Second
			s.Command = func() (supervisor.Spec, error) {
				return supervisor.Spec{}, errors.New("the service has just stopped")
			}
			return s.Ensure(ctx)
		}
		status, err := converge(ctx, env, ensureWithoutStarting)
		if err != nil {
			return nil, err
		}
		return &status, nil
	}
	origin, err := checkSettings(env)
	if err != nil {
		return nil, err
	}
	port, err := surfaceapp.Listen(origin)
	if err != nil {
		return nil, listenError(origin, err)
	}
	return nil, port.Close()
}

func otherBuildNote(running string) string {
	return fmt.Sprintf("the running service is another build (%s) than this odu (%s); "+
		"`odu web --upgrade` replaces it, and runs go on", running, build.ID())
}

func withWayOut(err error) error {
	if skew, ok := errors.AsType[*supervisor.IncompatibleError](err); ok {
		return fmt.Errorf("incompatible service: %w; run `odu web --upgrade` to replace it with this build "+
			"(runs go on), or use the odu that started it", skew)
	}
	if errors.Is(err, supervisor.ErrSilent) {
		return fmt.Errorf("%w; run `odu web --upgrade` to replace it (runs go on)", err)
	}
	return err
}

// Connect returns a client of the service at origin, which it only dials, or,
// when origin is "", of the user's own service, which it starts whenever it is
// found missing. Only the latter is sent env. Nothing is dialled before the
// first call. notify, which may be nil, is told once if the builds differ.
func Connect(env environ.Env, origin string, notify func(note string)) (*surface.Client, error) {
	if origin != "" {
		u, err := surfaceapp.ParseOrigin(origin)
		if err != nil {
			return nil, err
		}
		return surface.NewClient(surfaceapp.Dial(u.String())), nil
	}
	var noted sync.Once
	check := surfaceapp.CheckHandshake(func(h http.Header) error {
		if !supervisor.Compatible(api.ProtocolVersion, h.Get(protocolHeader)) {
			return errors.New("the service was replaced by an incompatible one")
		}
		if running := h.Get(buildHeader); notify != nil && running != build.ID() {
			noted.Do(func() { notify(otherBuildNote(running)) })
		}
		return nil
	})
	return surface.NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
		_, home, err := openHome(env)
		if err != nil {
			return nil, err
		}
		dial := surfaceapp.DialSocket(home.Socket, check)
		// The warm path is this one dial. Whatever else is the matter, Ensure finds and names it.
		quick, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if conn, err := dial(quick); err == nil {
			return conn, nil
		}
		if _, err := Ensure(ctx, env); errors.As(err, new(*supervisor.IncompatibleError)) {
			return nil, surface.Permanent(err)
		} else if err != nil {
			return nil, err
		}
		return dial(ctx)
	}, surface.ClientHeader(api.EnvHeader, traits.Attach(env).Encode())), nil
}

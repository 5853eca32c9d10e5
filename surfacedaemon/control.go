package surfacedaemon

import (
	"context"
	"errors"

	"github.com/odu-ci/odu/surface"
)

// The control sibling never changes, so that any supervisor can identify and
// stop any daemon, whatever has become of the app's own surface.
const (
	controlKey     = "control"
	controlVersion = "1.0"
)

var (
	control = surface.Refuses[*DrainRefused](surface.New(controlKey, controlVersion))
	hello   = surface.NewProcedure[struct{}, Hello](control, "core.hello", "Say which daemon this is.", surface.ReadOnly())
	drain   = surface.NewProcedure[struct{}, struct{}](control, "core.drain", "Finish up and exit.")
)

// Identity is what a program says of itself, as a daemon or as a client of one.
type Identity struct {
	// SurfaceVersion is the "major.minor" version of the app's surface.
	SurfaceVersion string `json:"surfaceVersion"`
	Commit         string `json:"commit,omitzero"`
	// BuildID differs between any two builds. Without one, builds are not compared.
	BuildID string `json:"buildId,omitzero"`
	// Origin is where the daemon serves HTTP, if it does.
	Origin string `json:"origin,omitzero"`
}

// Hello describes a running daemon.
type Hello struct {
	Identity
	StateRoot      string `json:"stateRoot"`
	ControlVersion string `json:"controlCoreVersion"`
	StartedAt      int64  `json:"startedAt"` // epoch milliseconds
	PID            int    `json:"pid"`
}

// DrainRefused is the answer of a daemon whose [Config.Drain] failed. It lives on.
type DrainRefused struct {
	Message string `json:"message"`
}

func (e *DrainRefused) Error() string { return "the daemon refuses to stop: " + e.Message }

// RefusalTag implements [surface.Refusal].
func (*DrainRefused) RefusalTag() string { return "DrainRefused" }

// Mount adds the control sibling to srv, once, and returns exposure widened by
// it. Serve that on [Daemon.Listener] alone: it lets a caller stop the daemon.
func (d *Daemon) Mount(srv *surface.Server, exposure *surface.Exposure) *surface.Exposure {
	sibling := surface.NewServer(control)
	hello.Serve(sibling, func(context.Context, struct{}) (Hello, error) { return d.hello, nil })
	drain.Serve(sibling, func(ctx context.Context, _ struct{}) (struct{}, error) {
		if d.drain != nil {
			if err := d.drain(ctx); err != nil {
				return struct{}{}, &DrainRefused{Message: err.Error()}
			}
		}
		d.stop(errors.New("it was asked to stop"))
		return struct{}{}, nil
	})
	srv.Mount(controlKey, sibling)
	return exposure.With(hello, drain)
}

// AskHello asks the daemon behind client what it is.
func AskHello(ctx context.Context, client *surface.Client) (Hello, error) {
	return hello.Call(ctx, client.Sibling(controlKey), struct{}{})
}

// AskDrain asks the daemon behind client to exit, and does not wait for that.
// One that obeys may drop the link before it answers; only a [DrainRefused] means no.
func AskDrain(ctx context.Context, client *surface.Client) error {
	_, err := drain.Call(ctx, client.Sibling(controlKey), struct{}{})
	return err
}

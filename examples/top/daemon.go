package main

import (
	"context"
	"embed"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

//go:embed page/dist
var built embed.FS

// A daemon is the user's one server, from inside and from outside.
type daemon struct{ supervisor.Supervisor }

func newDaemon() (*daemon, error) {
	home, err := surfacedaemon.UserHome("surface-top")
	return &daemon{supervisor.Supervisor{
		Home: home,
		Want: surfacedaemon.Identity{SurfaceVersion: monitor.Top.Version()},
		Dial: surfaceapp.DialSocket(home.Socket),
		Command: func() (supervisor.Spec, error) {
			self, err := os.Executable()
			return supervisor.Spec{Path: self, Args: []string{"daemon"}, Env: os.Environ()}, err
		},
	}}, err
}

// dial starts the daemon if need be, so a client that outlives one gets the next.
func (d *daemon) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if _, err := d.Ensure(ctx); err != nil {
		return nil, err
	}
	return d.Dial(ctx)
}

// run is the daemon's process: commands reach it on its socket, and the page on a free port.
func (d *daemon) run(cmd *cobra.Command, _ []string) error {
	page, err := fs.Sub(built, "page/dist")
	if err != nil {
		return err
	}
	web, err := surfaceapp.Listen("http://127.0.0.1:0")
	if err != nil {
		return err
	}
	config := surfacedaemon.Config{
		Home:     d.Home,
		Identity: d.Want,
		Lifetime: surfacedaemon.Lifetime{Idle: 10 * time.Minute},
	}
	config.Identity.Origin = "http://" + web.Addr().String()
	err = surfacedaemon.Run(cmd.Context(), config, func(ctx context.Context, self *surfacedaemon.Daemon) error {
		srv, err := monitor.NewServer(ctx)
		if err != nil {
			return err
		}
		handler := surfaceapp.Handler(srv, surfaceapp.Options{
			Expose:        monitor.Public,
			PrivateExpose: self.Mount(srv, monitor.Public), // only the socket may stop the daemon
			Routes:        map[string]http.Handler{"/": surfaceapp.Shell(page, "")},
		})
		self.Ready()
		return surfaceapp.Serve(ctx, handler, self.Listener(), self.Track(web))
	})
	if errors.Is(err, surfacedaemon.ErrRunning) {
		return nil
	}
	return err
}

package supervisor_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
	"github.com/odu-ci/odu/surfacedaemon/supervisor"
)

var (
	counter  = surface.New("counter", "1.0")
	count    = surface.NewCell[int](counter, "count", "How many so far.")
	identity = surfacedaemon.Identity{SurfaceVersion: "1.0"}
)

// serve is what the program does when it is started as "PROGRAM serve DIR".
func serve(ctx context.Context, dir string) error {
	home, err := surfacedaemon.OpenHome(dir)
	if err != nil {
		return err
	}
	config := surfacedaemon.Config{Home: home, Identity: identity}
	return surfacedaemon.Run(ctx, config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
		srv := surface.NewServer(counter)
		count.Serve(srv, 7)
		exposure := d.Mount(srv, surface.Expose(count))
		d.Ready()
		return srv.Serve(ctx, d.Listener(), exposure)
	})
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "counter") // a real program has surfacedaemon.UserHome
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	home, err := surfacedaemon.OpenHome(dir)
	if err != nil {
		log.Fatal(err)
	}

	s := &supervisor.Supervisor{Home: home, Want: identity, Command: func() (supervisor.Spec, error) {
		self, err := os.Executable()
		return supervisor.Spec{Path: self, Args: []string{"serve", home.Dir}}, err
	}}
	status, err := s.Ensure(ctx)
	if err != nil {
		log.Fatal(err)
	}
	client := surface.NewClient(surface.DialUnix(home.Socket))
	defer client.Close()

	fmt.Println("started:", status.Started)
	fmt.Println(count.Get(ctx, client))
	fmt.Println(s.Stop(ctx))
	// Output:
	// started: true
	// 7 <nil>
	// true <nil>
}

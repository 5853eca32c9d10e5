package surfacedaemon_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
)

// This daemon ends by itself, since nobody connects. The example of package
// supervisor starts one as a process of its own, and calls it.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "app") // a real program has surfacedaemon.UserHome
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	home, err := surfacedaemon.OpenHome(dir)
	if err != nil {
		log.Fatal(err)
	}
	config := surfacedaemon.Config{Home: home, Lifetime: surfacedaemon.Lifetime{Idle: time.Millisecond}}
	err = surfacedaemon.Run(context.Background(), config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
		srv := surface.NewServer(surface.New("app", "1.0"))
		exposure := d.Mount(srv, nil)
		d.Ready()
		defer func() { fmt.Println("ending because", context.Cause(ctx)) }()
		return srv.Serve(ctx, d.Listener(), exposure)
	})
	fmt.Println(err)
	// Output:
	// ending because it was idle
	// <nil>
}

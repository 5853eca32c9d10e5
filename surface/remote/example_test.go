package remote_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/remote"
	"github.com/odu-ci/odu/surface/stdio"
)

var (
	counter = surface.New("counter", "1.0")
	count   = surface.NewCell[int](counter, "count", "How many so far.")
)

// serve is what the program does when it is started as "PROGRAM serve".
func serve() {
	srv := surface.NewServer(counter)
	count.Serve(srv, 7)
	if err := stdio.Serve(context.Background(), srv, surface.Expose(count)); err != nil {
		log.Fatal(err)
	}
}

func Example() {
	config := remote.Config{
		Host:  "ci-1",
		Agent: remote.Agent{Name: "counter", Args: []string{"serve"}, Find: remote.Self},
	}

	// In place of ssh, this example uses a command that stays on this machine.
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	config.Command = []string{"env", "HOME=" + home}

	client := surface.NewClient(remote.Dialer(config), surface.Heartbeat(15*time.Second, 45*time.Second))
	defer client.Close()
	fmt.Println(count.Get(context.Background(), client))
	// Output: 7 <nil>
}

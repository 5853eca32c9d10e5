package conformance

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfacedaemon"
)

// runDaemon serves until the test ends or fault gets an error.
func runDaemon(t *testing.T, fault <-chan error) (home surfacedaemon.Home, ended <-chan error) {
	home, err := surfacedaemon.OpenHome(shortDir(t))
	exampletest.Check(t, err)
	ready, result := make(chan error, 2), make(chan error, 1)
	config := surfacedaemon.Config{Home: home, Identity: surfacedaemon.Identity{SurfaceVersion: "99.0"}}
	go func() {
		result <- surfacedaemon.Run(t.Context(), config, func(ctx context.Context, d *surfacedaemon.Daemon) error {
			srv := surface.NewServer(surface.New("future", "99.0"))
			e, served := d.Mount(srv, nil), make(chan error, 1)
			go func() { served <- srv.Serve(ctx, d.Listener(), e) }()
			d.Ready()
			ready <- nil
			select {
			case err := <-served:
				return err
			case err := <-fault:
				return err
			}
		})
		ready <- errors.New("the daemon ended")
	}()
	exampletest.Check(t, <-ready)
	return home, result
}

// Every supervisor ever built sends these bytes, so they must never change.
func TestLessonTheControlFramesAreFrozen(t *testing.T) {
	home, ended := runDaemon(t, nil)
	conn, err := net.Dial("unix", home.Socket)
	exampletest.Check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, `{"_tag":"Request","id":0,"tag":"surface/control/core/hello","payload":null,"headers":[]}`)
	line, err := bufio.NewReader(conn).ReadString('\n')
	exampletest.Check(t, err)
	exampletest.Contains(t, line, `{"_tag":"Exit","requestId":0,"exit":{"_tag":"Success","value":{`,
		`"surfaceVersion":"99.0"`, `"controlCoreVersion":"1.0"`, `"stateRoot":`, `"startedAt":`, `"pid":`)
	fmt.Fprintln(conn, `{"_tag":"Request","id":1,"tag":"surface/control/core/drain","payload":null,"headers":[]}`)
	exampletest.Check(t, <-ended)
}

func TestLessonADaemonWhoseWorkFailsLetsGoOfItsHome(t *testing.T) {
	fault, broken := make(chan error, 1), errors.New("broken")
	home, ended := runDaemon(t, fault)
	fault <- broken
	if err := <-ended; !errors.Is(err, broken) {
		t.Errorf("it ended with %v", err)
	}
	if _, held, err := home.Holder(); held || err != nil {
		t.Errorf("the gate is held: %v, %v", held, err)
	}
	if _, err := net.Dial("unix", home.Socket); err == nil {
		t.Error("the socket still answers")
	}
}

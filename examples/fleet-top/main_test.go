package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surface/remote/remotetest"
	"github.com/odu-ci/odu/surface/surfacetest"
	"github.com/odu-ci/odu/surfaceapp"
)

func TestMachinesAreMirroredThroughLostLinks(t *testing.T) {
	sshd := remotetest.StartSSHD(t) // every name leads to it
	origin := "http://" + exampletest.FreeAddr(t)
	program := exampletest.Build(
		t,
		"fleet-top",
		"PATH="+sshd.Path(),
		"FLEET_ORIGIN="+origin,
		"FLEET_HOSTS=build-1 build-2.example.net",
	)
	stop := program.Start("serve")
	for _, key := range []string{"build-1", "build-2-example-net"} {
		program.Await(`"connected"`, "get", "hosts", key)
	}
	program.FollowReadme()

	client := surface.NewClient(surfaceapp.Dial(origin))
	defer client.Close()
	seen := map[string]monitor.Process{}
	changes := surfacetest.Follow(t, monitor.Processes.Watch(t.Context(), client.Sibling("build-1")))
	until := func(pid string, present bool) {
		changes.Until(func(d surface.Delta[monitor.Process]) bool {
			d.Apply(seen)
			return (seen[pid].PID != 0) == present
		})
	}
	until("1", true)
	if n := len(sshd.Clients()); n != 2 {
		t.Errorf("%d ssh commands for two machines", n)
	}
	cut := func(ssh int) { exampletest.Check(t, syscall.Kill(ssh, syscall.SIGTERM)) }
	for _, ssh := range sshd.Clients() {
		cut(ssh)
	}
	exampletest.Eventually(t, "both to be dialled again", func() bool { return len(sshd.Clients()) == 4 })
	pid, ended := exampletest.Sleeper(t)
	until(pid, true) // on the subscription from before the cut
	program.Run("build-2-example-net", "proc_kill", "--pid", pid)
	exampletest.Contains(t, ended(), "terminated")
	until(pid, false)

	exampletest.Check(t, os.Truncate(sshd.AuthorizedKeys, 0))
	cut(sshd.Clients()[2])
	states := map[string]host{}
	surfacetest.Follow(t, hosts.Watch(t.Context(), client)).Until(func(d surface.Delta[host]) bool {
		d.Apply(states)
		return states["build-1"].State == surface.Closed || states["build-2-example-net"].State == surface.Closed
	})
	exampletest.Contains(t, fmt.Sprint(states), "Permission denied", "{connected }")

	stop()
	for _, ssh := range sshd.Clients() {
		if syscall.Kill(ssh, 0) == nil {
			t.Errorf("ssh %d outlived the server", ssh)
		}
	}
}

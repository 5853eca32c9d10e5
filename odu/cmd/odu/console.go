package main

import (
	"context"
	"os"
	"os/exec"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/console"
	"github.com/odu-ci/odu/odu/internal/face/console/script"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/service/receipts"
	"github.com/odu-ci/odu/surface"
)

const (
	checkerRole = "__console-checker"
	scriptRole  = "__console-script"
)

func serveConsole(srv *surface.Server, p daemon.Process, requests *receipts.Store) *console.Console {
	// The time zone is all that JavaScript takes from its surroundings.
	env := p.Env.Filter(func(name string) bool { return name == "HOME" || name == "TZ" })
	as := func(role string) func() *exec.Cmd {
		return func() *exec.Cmd {
			cmd := env.Command(context.Background(), p.Self, role)
			cmd.Dir, cmd.Stderr = "/", os.Stderr
			return cmd
		}
	}
	return console.Serve(srv, console.Config{
		Config: script.Config{Global: "odu", Expose: api.Scriptable, Checker: as(checkerRole), Runner: as(scriptRole)},
		Dir:    p.Folders.Console(), Receipts: requests, Headers: []string{api.EnvHeader},
	})
}

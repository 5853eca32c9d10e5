package main

import (
	"context"

	"github.com/odu-ci/odu/odu/internal/coordinator/shell"
	"github.com/odu-ci/odu/odu/internal/face/cli"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/traits"
)

// openShell is the work of odu shell, which needs the user's terminal and so cannot be the service's.
func openShell(ctx context.Context, env environ.Env, r cli.ShellRequest) (int, error) {
	folders, err := state.Dirs(env)
	if err != nil {
		return 0, err
	}
	self, err := daemon.Pin(folders)
	if err != nil {
		return 0, err
	}
	return shell.Open(ctx, shell.Request{
		RunID: r.RunID, Node: r.Node, Program: r.Program, Narrate: r.Narrate,
		Env: traits.Attach(env.WithoutGit()), Folders: folders, Self: self, Install: daemon.Install(),
	})
}

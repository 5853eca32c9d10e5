// Command odu runs a justfile's recipes as CI. The one executable is also the
// service, each run's coordinator and each lane's worker.
package main

import (
	"context"
	"os"

	"github.com/odu-ci/odu/odu/internal/coordinator"
	"github.com/odu-ci/odu/odu/internal/face/cli"
	"github.com/odu-ci/odu/odu/internal/face/console/script"
	"github.com/odu-ci/odu/odu/internal/fleet/hold"
	"github.com/odu-ci/odu/odu/internal/legacy/cifolder"
	"github.com/odu-ci/odu/odu/internal/service/daemon"
	"github.com/odu-ci/odu/odu/internal/service/launcher"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker"
)

// roles are the hidden commands by which Odu starts its own processes.
var roles = map[string]func(args []string) int{
	worker.Command:      worker.Main,
	coordinator.Command: func([]string) int { return coordinator.Main(openCopies) },
	checkerRole:         func([]string) int { return script.CheckerMain() },
	scriptRole:          func([]string) int { return script.RunnerMain() },
	daemon.Command:      serviceMain,
	hold.Command:        hold.Main,
}

func openCopies(env environ.Env, m *run.Manifest) coordinator.Copies {
	return cifolder.NewWriter(env, m)
}

func main() {
	args := os.Args[1:]
	if len(args) > 0 && roles[args[0]] != nil {
		os.Exit(roles[args[0]](args[1:]))
	}
	ports := cli.Ports{Embed: embed, Serve: serveHere, Shell: openShell, Hosts: launcher.Hosts}
	os.Exit(cli.Main(context.Background(), args, ports))
}

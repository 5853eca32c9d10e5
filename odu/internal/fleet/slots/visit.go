package slots

import (
	"context"
	"os/exec"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker"
	"github.com/odu-ci/odu/surface/remote"
)

// Visit starts a worker on this machine or an ssh host for a shell or a question.
// It takes no slot, so no run waits for it.
func (b *Broker) Visit(ctx context.Context, platform string, host hosts.Host) (*worker.Link, error) {
	if host.Local() {
		return worker.Start(b.Self, environ.Current(), b.RunLock)
	}
	conn, err := b.connect(ctx, platform, host, func(string, ...any) {}, func() {})
	if err != nil {
		return nil, err
	}
	return worker.NewLink(conn), nil
}

// Attended prepares argv to run on a host that was visited, with the person's terminal if they have one.
func (b *Broker) Attended(host hosts.Host, argv []string, terminal bool) *exec.Cmd {
	env := b.Env.Without(githubTokens...)
	if !host.Local() {
		env = remote.SSHEnv(env, runner)
		tty := "-T"
		if terminal {
			tty = "-t"
		}
		argv = []string{
			"ssh", tty, "-o", "LogLevel=ERROR", "-o", "ControlMaster=no", "-o", "RemoteCommand=none",
			"-o", "ClearAllForwardings=yes", "--", host.Name, api.CommandLine(argv...),
		}
	}
	// No context ends it: Ctrl-C is for the program itself.
	return env.Command(context.Background(), argv[0], argv[1:]...)
}

// Package remote reaches a surface on another machine, through the real ssh or
// any other command that can run "sh -c SCRIPT" there. The machine needs only a
// POSIX shell and its usual tools: the program that serves, the agent, is
// copied there when it is missing.
//
// The agent calls [stdio.Serve], and exits when that returns:
//
//	client := surface.NewClient(remote.Dialer(remote.Config{
//		Host:  "ci-1",
//		Agent: remote.Agent{Name: "top", Args: []string{"agent"}, Find: remote.Self},
//	}), surface.Heartbeat(15*time.Second, 45*time.Second))
//
// Each connection is one command, whether or not the agent has to be installed.
// It asks for the platform, installs the agent under ~/.cache/NAME/agents by the
// hash of its content, and runs it in the user's login environment. Whatever
// the shells print on the way is skipped.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/odu-ci/odu/surface"
)

// Config says where and how to run an agent.
type Config struct {
	// Host is ssh's destination, as in "user@name" or "ssh://name:2222"; the user's
	// ssh configuration applies. With Command it only names the machine in messages.
	Host string
	// Command replaces ssh. "sh", "-c" and a script are appended to it, and its
	// stdin and stdout must reach that shell unchanged. It may take any time to
	// start, as a scheduler's queue does. If it passes its environment on, as srun
	// does, the variables that still have these values are unset before the agent starts.
	Command []string
	// Env is the environment of ssh or Command, and gives the PATH in which to
	// find it. Nil means this process's.
	Env   []string
	Agent Agent
	// Report, if set, is told of progress, one event at a time. It must not block.
	Report func(Event)
}

// A Phase is a stage in the life of a connection.
type Phase string

// The phases, in order. Provisioning is skipped when the agent is there already.
const (
	Probing      Phase = "probing"
	Provisioning Phase = "provisioning"
	Connecting   Phase = "connecting"
	Connected    Phase = "connected"
	Disconnected Phase = "disconnected"
	Failed       Phase = "failed"
)

// An Event is the start of a phase, or a line that the command wrote to stderr during it.
type Event struct {
	Phase Phase
	Line  string // "" at the start of the phase; the other machine's text otherwise
}

// A Fault is a failure to connect.
type Fault struct {
	Host  string
	Phase Phase
	// Permanent says that trying again is pointless until somebody acts: a refused
	// key, an unknown host key, no agent for the platform. Otherwise the network or
	// the scheduler is likely to recover.
	Permanent bool
	Err       error
}

func (f *Fault) Error() string { return f.Host + ": " + f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// Dialer connects anew for each link. [surface.Resubscribe] retries passing
// faults through it, and gives up at a permanent one.
func Dialer(config Config) surface.Dialer {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		conn, err := Connect(ctx, config)
		if fault, ok := errors.AsType[*Fault](err); ok && fault.Permanent {
			return nil, surface.Permanent(err)
		} else if err != nil {
			return nil, err
		}
		return conn, nil
	}
}

// CheckHost refuses a name that is not a plain ssh destination, above all one
// that ssh, or a ProxyCommand that it is pasted into, could take for an option.
func CheckHost(name string) error {
	rest, url := strings.CutPrefix(name, "ssh://")
	machine := rest[strings.LastIndexByte(rest, '@')+1:]
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') &&
			!strings.ContainsRune("._-@:%+[]", r)
	}
	switch {
	case machine == "" || len(name) > 512 || strings.HasPrefix(rest, "@") || strings.ContainsFunc(rest, odd):
		return fmt.Errorf(
			"%.80q is not a host: write NAME, USER@NAME or ssh://USER@NAME:PORT, and put any options in ~/.ssh/config",
			name,
		)
	case rest[0] == '-' || strings.HasPrefix(strings.TrimPrefix(machine, "["), "-"):
		return fmt.Errorf("%q is not a host, since it starts like an option: put options in ~/.ssh/config", name)
	case !url && strings.Count(machine, ":") == 1:
		return fmt.Errorf("ssh would take all of %q for a name: write ssh://%s", name, name)
	}
	return nil
}

// argv is the whole local command.
func (c Config) argv() ([]string, error) {
	if len(c.Command) > 0 {
		return slices.Concat(c.Command, []string{"sh", "-c", valuesScript + probeScript}), nil
	}
	return []string{
		"ssh", "-T", "-e", "none",
		"-o", "BatchMode=yes", // nobody is there to answer a prompt
		"-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=4",
		// It may share a master's connection. As the master, its end would cut everyone else's.
		"-o", "ControlMaster=no",
		// What people set up for their own logins would break this one.
		"-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes",
		"--", c.Host, "sh -c " + quote(probeScript),
	}, CheckHost(c.Host)
}

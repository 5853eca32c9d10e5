package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// ErrNoKeyAgent is in the fault of a login that was refused while ssh had no way to reach an ssh agent.
var ErrNoKeyAgent = errors.New("SSH_AUTH_SOCK is not set, so ssh could not use the keys of an ssh agent")

const profileAdvice = "check the login profile there, such as ~/.bash_profile, ~/.profile or ~/.zprofile: " +
	"it may exit, wait or exec another program only in an interactive shell"

// fault ends the command and explains a failed handshake.
func (c *Conn) fault(err error) *Fault {
	fault := &Fault{Host: c.config.Host, Phase: c.log.current()}
	defer c.Abort(err)
	if known, ok := errors.AsType[permanentError](err); ok {
		fault.Permanent, fault.Err = true, known.error
		return fault
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		fault.Err = fmt.Errorf("no progress in %v while %s%s", patience, fault.Phase, c.log.lastWords())
		if c.step == stepStart {
			fault.Err = fmt.Errorf("%w; %s", fault.Err, profileAdvice)
		}
		return fault
	}
	_ = c.Close() // the pipe broke, and the command's end says why
	var advice error
	fault.Permanent, advice = c.judgeExit()
	fault.Err = c.Err()
	if advice != nil {
		fault.Err = fmt.Errorf("%w; %w", fault.Err, advice)
	}
	return fault
}

// judgeExit says whether a command that ended before the agent greeted will do so
// again, and what to do about it, if that can be told.
func (c *Conn) judgeExit() (permanent bool, advice error) {
	code, viaSSH := c.cmd.ProcessState.ExitCode(), len(c.config.Command) == 0
	switch {
	case viaSSH && code == 255:
		advice = c.sshAdvice()
		return advice != nil, advice
	case code < 0 || code > 128: // killed, here or there
		return false, nil
	case !viaSSH && c.Platform == (Platform{}): // a scheduler or daemon that may come back
		return false, nil
	case c.step == stepStart:
		return true, errors.New("its login shell ended early; " + profileAdvice)
	case c.step == stepRun && (code == 126 || code == 127 || strings.Contains(c.log.all(), "GLIBC_")):
		return true, errors.New("the system cannot run the agent: it must be built with CGO_ENABLED=0, " +
			"and ~/.cache there must allow programs")
	default: // the machine was reached, and could not install or run the agent
		return true, nil
	}
}

// sshAdvice returns the way out of a fault that ssh will meet every time, or nil.
// ssh exits 255 for every fault of its own, so only its words tell them apart.
func (c *Conn) sshAdvice() error {
	host, stderr := c.config.Host, c.log.all()
	if strings.Contains(stderr, "Permission denied (") {
		return loginAdvice(host, getenv(c.cmd.Env, "SSH_AUTH_SOCK"))
	}
	for _, known := range [][2]string{
		{"HOST IDENTIFICATION HAS CHANGED", "find out why its host key changed, then correct ~/.ssh/known_hosts"},
		{"Host key verification failed", "run `ssh " + host + "` once, and check and accept its key"},
		{"Too many authentication failures", "name its key with IdentityFile and IdentitiesOnly in ~/.ssh/config"},
		{"Unable to negotiate", "allow an algorithm that it offers in ~/.ssh/config"},
		{"bad configuration option", "correct the ssh configuration"},
		{"Bad owner or permissions", "correct the ssh configuration"},
	} {
		if strings.Contains(stderr, known[0]) {
			return errors.New(known[1])
		}
	}
	return nil
}

func loginAdvice(host, keyAgent string) error {
	advice := "make `ssh " + host + " true` work without a prompt, with a key or an ssh agent"
	if keyAgent == "" {
		return fmt.Errorf("%s. %w", advice, ErrNoKeyAgent)
	}
	if _, err := os.Stat(keyAgent); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s. SSH_AUTH_SOCK names %s, which is gone", advice, keyAgent)
	}
	return errors.New(advice)
}

package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surface/stdio"
)

// child is the process of a worker on this machine.
type child struct {
	cmd *exec.Cmd
	// lastWords gets the start of its standard error when that ends. Its guardian
	// shares it, so the end says that the recipes are dead.
	lastWords chan []byte
}

// Start starts a worker on this machine. self is the odu binary, and env the worker's own
// environment: recipes get that of the lane's Spec. The worker holds the run's lock too,
// for as long as it can write to the run's logs.
func Start(self string, env environ.Env, runLock *filelock.Lock) (*Link, error) {
	cmd := exec.Command(self, Command, localFlag)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", env, []*os.File{runLock.File()}
	// Its own session has no terminal, and is spared by signals to ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the worker: %w", err)
	}
	c := &child{cmd: cmd, lastWords: make(chan []byte, 1)}
	go func() {
		said, _ := io.ReadAll(io.LimitReader(stderr, 4096)) // a panic names its cause first
		_, _ = io.Copy(io.Discard, stderr)
		c.lastWords <- said
	}()
	l := &Link{child: c}
	l.connect(stdio.Pipes(stdout, stdin), func() error { return c.wait(l.closing.Load()) })
	return l, nil
}

// wait returns once the worker's recipes are dead, with what went wrong. asked says that it was told to end.
func (c *child) wait(asked bool) error {
	said := <-c.lastWords
	if asked && len(said) == 0 {
		go c.cmd.Wait() //nolint:errcheck // no verdict need wait while the kernel frees its memory
		return nil
	}
	if err := c.cmd.Wait(); err != nil {
		return errors.New(strings.TrimSpace(text(err.Error() + "\n" + string(said))))
	}
	return nil
}

func (c *child) resume() {
	_ = c.cmd.Process.Signal(syscall.SIGCONT) // it may have exited
}

package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// exitGrace is how long an agent has to clean up once its input is closed.
	exitGrace = 10 * time.Second
	// termGrace is how long the command has after SIGTERM, in which srun cancels its job.
	termGrace = 2 * time.Second
)

// A Conn is the link to a running agent. One goroutine may read while another
// writes, and its other methods may be called at any time.
type Conn struct {
	// Platform is the machine's.
	Platform Platform

	config        Config
	cmd           *exec.Cmd
	stdin, stdout *os.File
	reader        *bufio.Reader
	log           *progress
	exited        chan struct{}
	step          string // the last that the remote shell reported

	mu  sync.Mutex
	err error
}

func start(config Config) (*Conn, error) {
	argv, err := config.argv()
	if err != nil {
		return nil, err
	}
	env := config.Env
	if env == nil {
		env = os.Environ()
	}
	path, err := lookPath(argv[0], env)
	if err != nil {
		return nil, err
	}
	if len(config.Command) > 0 {
		env = commandEnv(env)
	} else {
		env = SSHEnv(env, config.Agent.Name)
	}
	c := &Conn{config: config, log: &progress{report: config.Report}, exited: make(chan struct{})}
	c.cmd = &exec.Cmd{
		Path: path, Args: argv, Env: env, Stderr: c.log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // no terminal to prompt on, and a group to signal
		WaitDelay:   time.Second,                        // an ssh control master keeps stderr open
	}
	// Our own pipes, since exec's have no deadlines and close before all is read.
	in, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	stdout, out, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer out.Close()
	c.cmd.Stdin, c.cmd.Stdout = in, out
	c.stdin, c.stdout, c.reader = stdin, stdout, bufio.NewReader(stdout)
	c.log.enter(Probing)
	if err := c.cmd.Start(); err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	go c.wait()
	return c, nil
}

// lookPath searches the PATH of env, where exec would search this process's.
func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return exec.LookPath(name)
	}
	dirs := getenv(env, "PATH")
	for _, dir := range filepath.SplitList(dirs) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q is not on this machine's PATH (%s)", name, dirs)
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (c *Conn) wait() {
	_ = c.cmd.Wait() // the state says it
	c.log.flush()
	c.setErr(fmt.Errorf("%s ended with %s%s", filepath.Base(c.cmd.Args[0]), c.cmd.ProcessState, c.log.lastWords()))
	if c.log.current() == Connected {
		c.log.enter(Disconnected)
	}
	close(c.exited)
	// Something that it started may hold the pipe, and must not keep a reader waiting.
	_ = c.stdout.SetReadDeadline(time.Now().Add(termGrace)) // fails only when closed
}

func (c *Conn) setErr(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
}

// Err says why the link ended, with the command's last words. It is nil until then.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Read reads from the agent. At the end of the link its error is [Conn.Err], if that is known.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	if err != nil && c.endsWithin(termGrace) {
		err = c.Err()
	}
	return n, err
}

func (c *Conn) Write(p []byte) (int, error) { return c.stdin.Write(p) }

// CloseWrite closes the agent's input, which asks it to exit.
func (c *Conn) CloseWrite() error { return c.stdin.Close() }

// Close closes the agent's input and waits for it to exit, for 10 seconds at most.
func (c *Conn) Close() error {
	_ = c.CloseWrite() // may have been done
	// Nobody may be reading any more, and an agent that cannot write cannot exit.
	go func() { _, _ = io.Copy(io.Discard, c.stdout) }()
	if !c.endsWithin(exitGrace) {
		c.Abort(errors.New("the agent did not exit"))
	}
	_ = c.stdout.Close() // it was only read
	return nil
}

// Abort ends the command without waiting for the agent, as for a link that no
// longer answers. cause becomes [Conn.Err].
func (c *Conn) Abort(cause error) {
	c.setErr(cause)
	_ = c.CloseWrite() // may have been done
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-c.exited: // its process id may be another's by now
		default:
			_ = syscall.Kill(-c.cmd.Process.Pid, sig) // it may just have gone
			c.endsWithin(termGrace)
		}
	}
	<-c.exited
	_ = c.stdout.Close() // it was only read
}

func (c *Conn) endsWithin(d time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(d):
		return false
	}
}

package script

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A parent and its child exchange lines of JSON over the child's standard input and output.

// maxLine bounds what a child can make its parent hold.
const maxLine = 32 << 20

// The exits by which a child says that it met a limit.
const (
	exitCPU    = 70
	exitMemory = 71
)

var (
	errCPU    = errors.New("out of processor time")
	errMemory = errors.New("out of memory")
)

// lenient lets half of a surrogate pair, which JavaScript allows in a string, become U+FFFD.
var lenient = jsontext.AllowInvalidUTF8(true)

// child is the parent's end. One goroutine may receive while others send or stop.
type child struct {
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Scanner
	sending sync.Mutex
	wait    func() error
}

func startChild(cmd *exec.Cmd) (*child, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	// Ctrl-C at the parent's terminal is for the parent to act on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, in: in, out: bufio.NewScanner(out), wait: sync.OnceValue(cmd.Wait)}
	c.out.Buffer(nil, maxLine)
	return c, nil
}

// send has no error: it fails only when the child has gone, and receive says why.
func (c *child) send(message any) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = writeLine(c.in, message)
}

func (c *child) receive(message any) error {
	if c.out.Scan() && c.out.Err() == nil && json.Unmarshal(c.out.Bytes(), message, lenient) == nil {
		return nil
	}
	if err := c.out.Err(); errors.Is(err, bufio.ErrTooLong) {
		return err
	}
	// A line that does not parse was cut off by the child's end.
	c.stop()
	switch c.cmd.ProcessState.ExitCode() {
	case exitCPU:
		return errCPU
	case exitMemory:
		return errMemory
	}
	return fmt.Errorf("its process ended with %v", c.cmd.ProcessState)
}

func (c *child) stop() {
	_ = c.cmd.Process.Kill() // it may have ended by itself
	_ = c.wait()
}

func writeLine(w io.Writer, message any) error {
	line, err := json.Marshal(message, lenient)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// fromParent is the child's end. The process exits when its input closes, so it
// never outlives its parent, whatever it is computing. The parent has at most
// parallelCalls answers on their way, so the reader never stops reading.
func fromParent() <-chan string {
	lines := make(chan string, parallelCalls+1)
	go func() {
		in := bufio.NewReader(os.Stdin)
		for {
			line, err := in.ReadString('\n')
			if err != nil {
				os.Exit(0)
			}
			lines <- line
		}
	}()
	return lines
}

// limitCPU ends this process once it has computed for that much longer, unless
// lift is called first. A busy machine does not count against it.
func limitCPU(allowed time.Duration) (lift func()) {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	lifted := make(chan struct{})
	end := used() + allowed
	go func() {
		for left := allowed; left > 0; left = end - used() {
			select {
			case <-lifted:
				return
			case <-time.After(max(left, 50*time.Millisecond)):
			}
		}
		os.Exit(exitCPU)
	}()
	return func() { close(lifted) }
}

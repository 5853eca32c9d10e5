package script

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed" // for the compiler
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"modernc.org/quickjs"
)

//go:embed dist/checker.js.gz
var checkerSource []byte

const (
	// A type can be a program that never ends, so a check has limits too.
	checkCPU    = 10 * time.Second
	checkMemory = 512 << 20
	// checkerIdle is how long the checker is kept warm after a check.
	checkerIdle = 15 * time.Minute
)

type checkRequest struct {
	Code         string   `json:"code"`
	Declarations []string `json:"declarations"`
}

// checked is Checked in js/checker.ts.
type checked struct {
	Diagnostics []Diagnostic `json:"diagnostics"`
	JS          string       `json:"js"`
	Lines       []int        `json:"lines"`
}

// scriptLine is the script's line for a line of JS, or 0 if there is none.
func (c checked) scriptLine(line int) int {
	switch {
	case len(c.Lines) == 0:
		return line
	case line < 1 || line > len(c.Lines):
		return 0
	}
	return c.Lines[line-1]
}

// checker sends checks to its process one at a time, and starts that process when there is none.
type checker struct {
	command func() *exec.Cmd
	tasks   chan *checkTask
	end     context.CancelFunc
	ended   chan struct{}
}

type checkTask struct {
	request checkRequest
	answer  checked
	err     chan error
}

func newChecker(command func() *exec.Cmd) *checker {
	ctx, end := context.WithCancel(context.Background())
	c := &checker{command: command, tasks: make(chan *checkTask), end: end, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		for {
			select {
			case <-ctx.Done():
				return
			case first := <-c.tasks:
				c.keepWarm(ctx, first)
			}
		}
	}()
	return c
}

func (c *checker) close() {
	c.end()
	<-c.ended
}

// keepWarm is the life of one process, from its first task until it is idle or fails.
func (c *checker) keepWarm(ctx context.Context, task *checkTask) {
	process, err := startChild(c.command())
	if err != nil {
		task.err <- err
		return
	}
	defer process.stop()
	defer context.AfterFunc(ctx, process.stop)()
	for {
		process.send(task.request)
		err := process.receive(&task.answer)
		task.err <- err
		if err != nil {
			return
		}
		select {
		case task = <-c.tasks:
		case <-time.After(checkerIdle):
			return
		case <-ctx.Done():
			return
		}
	}
}

func (c *checker) check(ctx context.Context, code string, declarations []string) (checked, error) {
	answer, err := c.try(ctx, checkRequest{code, declarations})
	_, metLimit := errors.AsType[*Failure](err)
	if err != nil && !metLimit && ctx.Err() == nil {
		// A process that was killed while idle is found only now.
		answer, err = c.try(ctx, checkRequest{code, declarations})
	}
	return answer, err
}

func (c *checker) try(ctx context.Context, request checkRequest) (checked, error) {
	task := &checkTask{request: request, err: make(chan error, 1)}
	select {
	case c.tasks <- task:
	case <-c.ended:
		return checked{}, errors.New("the type checker is closed")
	case <-ctx.Done():
		return checked{}, context.Cause(ctx)
	}
	select {
	case <-ctx.Done():
		return checked{}, context.Cause(ctx)
	case err := <-task.err:
		switch {
		case errors.Is(err, errCPU), errors.Is(err, errMemory):
			return checked{}, overLimit("the type check ran %v, so nothing ran: simplify the script's types or nesting",
				err)
		case err != nil:
			return checked{}, fmt.Errorf("the type checker failed: %w", err)
		}
		return task.answer, nil
	}
}

// CheckerMain is the checker's process. It returns its exit code.
func CheckerMain() int {
	return exitCode(serveChecks(fromParent()))
}

func serveChecks(requests <-chan string) error {
	packed, err := gzip.NewReader(bytes.NewReader(checkerSource))
	if err != nil {
		return err
	}
	var source strings.Builder
	if _, err := io.Copy(&source, packed); err != nil {
		return err
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return err
	}
	vm.SetMemoryLimit(checkMemory)
	if _, err := vm.Eval(source.String(), quickjs.EvalGlobal); err != nil {
		return err
	}
	for request := range requests {
		lift := limitCPU(checkCPU)
		answer, err := vm.Call("checker.check", request)
		lift()
		if err != nil {
			if strings.Contains(err.Error(), "stack overflow") {
				return errMemory
			}
			return err
		}
		fmt.Println(answer)
	}
	return nil
}

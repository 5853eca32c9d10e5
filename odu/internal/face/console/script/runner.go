package script

import (
	_ "embed" // for the runtime
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"modernc.org/quickjs"
)

//go:embed dist/runtime.js
var runtimeSource string

// job is the first line that a script's process gets. The rest are answers.
type job struct {
	JS     string `json:"js"`
	CPU    int64  `json:"cpuNs"`
	Memory int    `json:"memory"`
	Scope  scope  `json:"scope"`
}

// scope is Job in js/runtime.ts.
type scope struct {
	Global   string   `json:"global"`
	MaxCalls int      `json:"maxCalls"`
	Calls    []Call   `json:"calls"`
	Results  []Result `json:"results"`
}

// RunnerMain is a script's process. It returns its exit code.
func RunnerMain() int {
	return exitCode(runJob(fromParent()))
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errMemory), strings.Contains(err.Error(), outOfMemory), err.Error() == noRoomForError:
		return exitMemory
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

// What QuickJS throws at its memory limit.
const (
	outOfMemory    = "InternalError: out of memory"
	noRoomForError = "null"
)

func runJob(lines <-chan string) error {
	vm, err := quickjs.NewVM() // it has no files, network, timers or modules unless they are added
	if err != nil {
		return err
	}
	send := func(args []any) (any, error) {
		_, err := fmt.Println(args...)
		return nil, err
	}
	if err := vm.RegisterHostFunc("send", send); err != nil {
		return err
	}
	if _, err := vm.Eval(runtimeSource, quickjs.EvalGlobal); err != nil {
		return err
	}

	var j job
	if err := json.Unmarshal([]byte(<-lines), &j); err != nil {
		return err
	}
	visible, err := json.Marshal(j.Scope)
	if err != nil {
		return err
	}
	lift := limitCPU(time.Duration(j.CPU))
	defer lift()
	vm.SetMemoryLimit(uintptr(j.Memory))
	if _, err := vm.Call("runtime.start", string(visible), j.JS); err != nil {
		return err
	}
	return runToEnd(vm, lines)
}

// runToEnd lets a started script compute, and gives it the next answer whenever it can only wait.
func runToEnd(vm *quickjs.VM, answers <-chan string) error {
	for {
		ran, err := vm.ExecutePendingJobs()
		if err != nil {
			return err
		}
		if ran > 0 {
			continue
		}
		finished, err := vm.Call("runtime.finish")
		if err != nil || finished == true {
			return err
		}
		if _, err := vm.Call("runtime.answer", <-answers); err != nil {
			return err
		}
	}
}

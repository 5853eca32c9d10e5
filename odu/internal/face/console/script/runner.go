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
	if err := vm.RegisterHostFunc("send", func(args []any) (any, error) {
		_, err := fmt.Println(args...)
		return nil, err
	}); err != nil {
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
	defer limitCPU(time.Duration(j.CPU))()
	vm.SetMemoryLimit(uintptr(j.Memory))
	if _, err := vm.Call("runtime.start", string(visible), j.JS); err != nil {
		return err
	}
	for {
		for jobs := 1; jobs > 0; {
			if jobs, err = vm.ExecutePendingJobs(); err != nil {
				return err
			}
		}
		if finished, err := vm.Call("runtime.finish"); err != nil || finished == true {
			return err
		}
		if _, err := vm.Call("runtime.answer", <-lines); err != nil {
			return err
		}
	}
}

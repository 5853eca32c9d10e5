// Command odu-runner is Odu's worker alone, for hosts of another platform than
// the odu that runs the pipeline. Odu starts it; people have no need to.
package main

import (
	"os"

	"github.com/odu-ci/odu/odu/internal/worker"
)

func main() { os.Exit(worker.Main(os.Args[1:])) }

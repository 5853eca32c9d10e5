// Child is the checker's or a script's process, for the tests.
package main

import (
	"os"

	"github.com/odu-ci/odu/odu/internal/face/console/script"
)

func main() {
	os.Exit(map[string]func() int{"checker": script.CheckerMain, "runner": script.RunnerMain}[os.Args[1]]())
}

//go:build crashpoints

// Package crashpoint marks the steps at which tests kill a process.
package crashpoint

import (
	"os"
	"path/filepath"
	"syscall"
)

// At kills this process if a test has put a file named after the step in the
// state folder's crashpoints folder. The file is used up.
func At(step string) {
	if os.Remove(filepath.Join(os.Getenv("ODU_STATE_DIR"), "crashpoints", step)) == nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

// Keeps names the variables that the service and its children keep for the sake of tests.
func Keeps(name string) bool { return name == "GORACE" }

// Package startup is how a new daemon tells the supervisor that spawned it how
// its start went: one word or one error, on an inherited pipe.
package startup

import (
	"io"
	"os"
	"sync"
	"syscall"
)

// Env, in a daemon's environment, says that descriptor 3 is the pipe.
const Env = "SURFACE_DAEMON_SUPERVISED=1"

const envName = "SURFACE_DAEMON_SUPERVISED"

// Ready is the report of a daemon that serves, or that found another one serving.
const Ready = "ready"

// Reporter takes over the pipe, so that no child inherits it. Only the first
// call of report counts, and none when no supervisor started this process.
func Reporter() (report func(message string)) {
	if os.Getenv(envName) == "" {
		return func(string) {}
	}
	_ = os.Unsetenv(envName) // cannot fail for a valid name
	syscall.CloseOnExec(3)
	pipe := os.NewFile(3, "startup")
	var once sync.Once
	return func(message string) {
		once.Do(func() {
			// The supervisor may be gone, which is no concern of the daemon's.
			_, _ = io.WriteString(pipe, message)
			_ = pipe.Close()
		})
	}
}

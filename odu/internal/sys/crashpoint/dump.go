//go:build crashpoints

package crashpoint

import (
	"bytes"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"syscall"
)

// SIGUSR2 writes this process's goroutines to the state folder, where tests look for leaks.
func init() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR2)
	go func() {
		for range asked {
			var stacks bytes.Buffer
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2) // a buffer takes it all
			path := filepath.Join(os.Getenv("ODU_STATE_DIR"), "goroutines")
			if os.WriteFile(path+".new", stacks.Bytes(), 0o600) == nil {
				_ = os.Rename(path+".new", path) // else the test gives up waiting
			}
		}
	}()
}

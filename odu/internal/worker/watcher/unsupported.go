//go:build !linux || !(amd64 || arm64)

package watcher

import (
	"os"
	"runtime"
)

// Watch stands for a command that this system cannot watch.
type Watch struct{}

// Start gives a Watch that watches nothing.
func Start(Observer) (*Watch, error) { return &Watch{}, nil }

// Wrap leaves the command as it is.
func (*Watch) Wrap(_ []string, path string, args []string) (string, []string, []*os.File) {
	return path, args, nil
}

// Finish reports that nothing was watched.
func (*Watch) Finish() Outcome {
	return Outcome{Unwatched: "Odu cannot watch recipes on " + runtime.GOOS + "/" + runtime.GOARCH}
}

// Helper is never started on this system.
func Helper([]string) int { return 2 }

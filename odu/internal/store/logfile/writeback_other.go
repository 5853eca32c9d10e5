//go:build !linux

package logfile

import "os"

// startWriteback has nothing to ask for: macOS writes sequential data behind by itself.
func startWriteback(*os.File, int64, int64) {}

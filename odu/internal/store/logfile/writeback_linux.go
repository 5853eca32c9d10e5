package logfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint: Seal's sync reports a disk's failures.
func startWriteback(f *os.File, offset, n int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, n, unix.SYNC_FILE_RANGE_WRITE)
}

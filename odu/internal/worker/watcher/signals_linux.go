//go:build linux && (amd64 || arm64)

package watcher

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// plainShells handle SIGCHLD without asking for calls to be restarted.
var plainShells = []string{"sh", "dash", "ash", "busybox", "zsh", "ksh", "mksh"}

// restartAfterChildren adds SA_RESTART to the SIGCHLD handler that a shell is about to install.
//
// Until the watcher has taken a call up, a signal can interrupt it, and the shell does not expect that of stat:
// after `job &`, `[ -f file ]` would now and then be false. These shells wait for children in sigsuspend, which
// the flag does not affect. Other programs may rely on being interrupted, so they are left alone.
func (c *call) restartAfterChildren() {
	const flagsOffset, restart = 8, 0x10000000 // in the kernel's struct sigaction, after the handler
	const lastSpecialHandler = 1               // SIG_DFL and SIG_IGN
	action := c.memory(c.args[1], flagsOffset+8)
	if len(action) < flagsOffset+8 || binary.NativeEndian.Uint64(action) <= lastSpecialHandler {
		return
	}
	flags := binary.NativeEndian.Uint64(action[flagsOffset:])
	if flags&restart != 0 {
		return
	}
	program, _ := os.Readlink("/proc/" + strconv.Itoa(int(c.thread)) + "/exe")
	if !slices.Contains(plainShells, filepath.Base(program)) {
		return
	}
	binary.NativeEndian.PutUint64(c.buffer[:], flags|restart)
	local := []unix.Iovec{{Base: &c.buffer[0], Len: 8}}
	remote := []unix.RemoteIovec{{Base: uintptr(c.args[1] + flagsOffset), Len: 8}}
	_, _ = unix.ProcessVMWritev(int(c.thread), local, remote, 0) // the shell is then as any other program
}

package process

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	unreadRequest = 0x4004667f // FIONREAD
	zombie        = 5          // SZOMB
)

// On macOS orphans always go to launchd.
func adoptOrphans() bool { return false }

func hasZombie() bool { return false }

func awaitExit(int) {}

func widen(uintptr) {}

// environment is what a process was started with, or nothing if we may not see it.
// For one of the system's own restricted programs the kernel gives only the arguments.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}

// list gives all of this user's processes.
func list(bool) []entry {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	entries := make([]entry, len(table))
	for i, p := range table {
		pid := int(p.Proc.P_pid)
		entries[i] = entry{
			pid: pid, parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid), session: session(pid),
			ended: p.Proc.P_stat == zombie,
		}
	}
	return entries
}

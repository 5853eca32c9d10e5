package surfacedaemon

import "golang.org/x/sys/unix"

// exitNotice returns a descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

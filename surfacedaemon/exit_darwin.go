package surfacedaemon

import (
	"errors"

	"golang.org/x/sys/unix"
)

// exitNotice returns a descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) {
	fd, err := unix.Kqueue()
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(fd)
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	if _, err := unix.Kevent(fd, []unix.Kevent_t{exit}, nil, nil); err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

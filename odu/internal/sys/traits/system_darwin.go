package traits

import "golang.org/x/sys/unix"

// shellBlock is the unit of `ulimit -f` in the system's shell, which is bash 3.2.
const shellBlock = 1024

var systemResources []resource

var systemTraits = []trait{
	numeric("nice value", "0",
		func() (int, error) { return unix.Getpriority(unix.PRIO_PROCESS, 0) },
		func(nice int) error { return unix.Setpriority(unix.PRIO_PROCESS, 0, nice) }),
}

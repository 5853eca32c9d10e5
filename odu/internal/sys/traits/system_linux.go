package traits

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// shellBlock is the unit of `ulimit -f` in a POSIX shell.
const shellBlock = 512

var systemResources = []resource{
	{name: "resident size limit", id: unix.RLIMIT_RSS, usual: unlimited},
	{name: "file lock limit", id: unix.RLIMIT_LOCKS, usual: unlimited},
	{name: "pending signal limit", id: unix.RLIMIT_SIGPENDING, usual: unlimited},
	{name: "message queue limit", id: unix.RLIMIT_MSGQUEUE},
	{name: "nice limit", id: unix.RLIMIT_NICE},
	{name: "real-time priority limit", id: unix.RLIMIT_RTPRIO},
	{name: "real-time CPU limit", id: unix.RLIMIT_RTTIME, usual: unlimited},
}

var systemTraits = []trait{
	numeric("scheduling policy", "0", readPolicy, onEveryThread(writePolicy)),
	numeric("nice value", "0", readNice, onEveryThread(writeNice)),
	numeric("I/O priority", "", readIOPriority, onEveryThread(writeIOPriority)),
	{name: "CPUs", read: readCPUs, write: writeCPUs},
	procFile("oom_score_adj"),
	prctlFlag("no_new_privs", unix.PR_GET_NO_NEW_PRIVS),
	prctlFlag("seccomp mode", unix.PR_GET_SECCOMP),
	namespace("mount namespace", "mnt"),
	namespace("network namespace", "net"),
	namespace("user namespace", "user"),
}

// onEveryThread changes a trait that Linux keeps for each thread, since any
// thread may start a child. It looks again for threads that were born meanwhile.
func onEveryThread[T any](write func(thread int, value T) error) func(T) error {
	return func(value T) error {
		done := map[string]bool{}
		for {
			threads, err := os.ReadDir("/proc/self/task")
			if err != nil {
				return err
			}
			before := len(done)
			for _, thread := range threads {
				id, err := strconv.Atoi(thread.Name())
				if err != nil || done[thread.Name()] {
					continue
				}
				done[thread.Name()] = true
				if err := write(id, value); err != nil && !errors.Is(err, unix.ESRCH) {
					return err
				}
			}
			if len(done) == before {
				return nil
			}
		}
	}
}

func readNice() (int, error) {
	priority, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return 20 - priority, err // see getpriority(2)
}

func writeNice(thread, nice int) error { return unix.Setpriority(unix.PRIO_PROCESS, thread, nice) }

func readPolicy() (int, error) {
	attr, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return 0, err
	}
	return int(attr.Policy), nil
}

func writePolicy(thread, policy int) error {
	attr, err := unix.SchedGetAttr(thread, 0)
	if err != nil {
		return err
	}
	return unix.SchedSetAttr(thread, &unix.SchedAttr{Policy: uint32(policy), Nice: attr.Nice}, 0)
}

const ioprioWhoProcess = 1 // see ioprio_get(2)

func readIOPriority() (int, error) {
	priority, _, errno := unix.Syscall(unix.SYS_IOPRIO_GET, ioprioWhoProcess, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(priority), nil
}

func writeIOPriority(thread, priority int) error {
	_, _, errno := unix.Syscall(unix.SYS_IOPRIO_SET, ioprioWhoProcess, uintptr(thread), uintptr(priority))
	if errno != 0 {
		return errno
	}
	return nil
}

func readCPUs() (string, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return "", err
	}
	var cpus []int
	for cpu, count := 0, set.Count(); len(cpus) < count; cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return formatNumbers(cpus), nil
}

func writeCPUs(value string) error {
	cpus, err := parseNumbers(value)
	if err != nil {
		return err
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	// The number of recipes that run at once follows from this.
	defer runtime.SetDefaultGOMAXPROCS()
	return onEveryThread(unix.SchedSetaffinity)(&set)
}

func procFile(name string) trait {
	path := "/proc/self/" + name
	read := func() (string, error) {
		data, err := os.ReadFile(path)
		return strings.TrimSpace(string(data)), err
	}
	write := func(value string) error { return os.WriteFile(path, []byte(value), 0) }
	return trait{name: name, read: read, write: write}
}

func prctlFlag(name string, option int) trait {
	return trait{name: name, read: func() (string, error) {
		value, err := unix.PrctlRetInt(option, 0, 0, 0, 0)
		return strconv.Itoa(value), err
	}}
}

func namespace(name, kind string) trait {
	return trait{name: name, read: func() (string, error) { return os.Readlink("/proc/self/ns/" + kind) }}
}

package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const unreadRequest = unix.TIOCINQ

func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

func hasZombie() bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
}

// awaitExit waits for a child to end without holding a thread in the kernel,
// which keeps Go's scheduler polling. On an old kernel it returns at once.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { // the caller's own wait follows either way
			var info unix.Siginfo
			return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil || info.Signo != 0
		})
	}
}

// widen lets a busy writer run ahead. If the kernel refuses, output is only slower.
func widen(pipe uintptr) { _, _ = unix.FcntlInt(pipe, unix.F_SETPIPE_SZ, wideBuffer) }

// environment is what a process was started with, or nothing if we may not see it.
func environment(pid int) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return data
}

// list gives at least this process's descendants, and with all every process.
func list(all bool) []entry {
	self := strconv.Itoa(os.Getpid())
	// Not every kernel lists children.
	all = all || unix.Access("/proc/"+self+"/task/"+self+"/children", unix.R_OK) != nil
	var pids []string
	if all {
		pids = names("/proc")
	} else {
		pids = childrenOf(self)
	}
	var entries []entry
	for i := 0; i < len(pids); i++ {
		if p, ok := readEntry(pids[i]); ok {
			if entries = append(entries, p); !all {
				pids = append(pids, childrenOf(pids[i])...)
			}
		}
	}
	return entries
}

// names lists a folder of /proc, which may vanish at any time.
func names(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	list, _ := dir.Readdirnames(0)
	return list
}

func childrenOf(pid string) []string {
	var pids []string
	for _, thread := range names("/proc/" + pid + "/task") {
		data, _ := os.ReadFile("/proc/" + pid + "/task/" + thread + "/children")
		pids = append(pids, strings.Fields(string(data))...)
	}
	return pids
}

func readEntry(name string) (entry, bool) {
	pid, err := strconv.Atoi(name)
	if err != nil {
		return entry{}, false
	}
	data, _ := os.ReadFile("/proc/" + name + "/stat")
	f := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:])) // see proc_pid_stat(5)
	if len(f) < 18 {
		return entry{}, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(f[i]); return n }
	// A process whose first thread has ended looks like a zombie while the others run.
	return entry{pid, number(1), number(2), number(3), (f[0] == "Z" || f[0] == "X") && number(17) <= 1}, true
}

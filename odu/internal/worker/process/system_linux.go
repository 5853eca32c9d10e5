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
	ended, err := hasEnded(unix.P_ALL, 0)
	return err == nil && ended
}

// hasEnded asks after a child, or after any, without waiting for it or collecting it.
func hasEnded(idType, id int) (bool, error) {
	var info unix.Siginfo
	err := unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return info.Signo != 0, err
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
			ended, err := hasEnded(unix.P_PID, pid)
			return ended || err != nil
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
		p, ok := readEntry(pids[i])
		if !ok {
			continue
		}
		entries = append(entries, p)
		if !all {
			pids = append(pids, childrenOf(pids[i])...)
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
	// The fields after the program's name, which may hold anything. See proc_pid_stat(5).
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 18 {
		return entry{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(fields[i])
		return n
	}
	state, threads := fields[0], number(17)
	// A process whose first thread has ended looks like a zombie while the others run.
	ended := (state == "Z" || state == "X") && threads <= 1
	return entry{pid: pid, parent: number(1), group: number(2), session: number(3), ended: ended}, true
}

package process

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// executable is the path of a process's program, or "" if we may not see it.
func executable(pid int) string {
	path, _ := startedWith(pid)
	return path
}

// arguments is a process's command line, or nothing if we may not see it.
func arguments(pid int) []string {
	_, args := startedWith(pid)
	return args
}

// startedWith reads kern.procargs2: the number of arguments, and then the program's path,
// padding, the arguments and the environment, each string ended by a zero byte.
func startedWith(pid int) (path string, args []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(data) < 4 {
		return "", nil
	}
	path, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return path, words[:min(len(words), int(binary.NativeEndian.Uint32(data)))]
}

package process

import (
	"os"
	"strconv"
	"strings"
)

// executable is a path that leads to a process's program, even if that has been deleted.
func executable(pid int) string { return "/proc/" + strconv.Itoa(pid) + "/exe" }

// arguments is a process's command line, or nothing if we may not see it.
func arguments(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

package traits

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const unlimited = uint64(unix.RLIM_INFINITY)

// A resource is something that the kernel limits.
type resource struct {
	name string
	id   int
	// usual is the least soft limit for a run that has no caller.
	usual uint64
	// flag and unit are ulimit's. They are set where a low limit would also stop
	// the worker, which checks out the tree and writes every recipe's log.
	flag string
	unit uint64
}

var resources = append([]resource{
	{name: "open files limit", id: unix.RLIMIT_NOFILE, usual: 1024, flag: "-n", unit: 1},
	{name: "file size limit", id: unix.RLIMIT_FSIZE, usual: unlimited, flag: "-f", unit: shellBlock},
	{name: "CPU time limit", id: unix.RLIMIT_CPU, usual: unlimited, flag: "-t", unit: 1},
	{name: "address space limit", id: unix.RLIMIT_AS, usual: unlimited, flag: "-v", unit: 1024},
	{name: "data size limit", id: unix.RLIMIT_DATA, usual: unlimited, flag: "-d", unit: 1024},
	{name: "process limit", id: unix.RLIMIT_NPROC, usual: unlimited},
	{name: "stack size limit", id: unix.RLIMIT_STACK, usual: 8 << 20},
	{name: "core size limit", id: unix.RLIMIT_CORE},
	{name: "locked memory limit", id: unix.RLIMIT_MEMLOCK},
}, systemResources...)

type limit struct{ soft, hard uint64 }

func (l limit) String() string { return formatAmount(l.soft, 1) + "/" + formatAmount(l.hard, 1) }

func formatAmount(amount, unit uint64) string {
	if amount == unlimited {
		return "unlimited"
	}
	return strconv.FormatUint(amount/unit, 10)
}

func parseLimit(text string) (limit, error) {
	var l limit
	text = strings.ReplaceAll(text, "unlimited", strconv.FormatUint(unlimited, 10))
	_, err := fmt.Sscanf(text, "%d/%d", &l.soft, &l.hard)
	return l, err
}

// atMost is l under a hard limit that cannot be raised.
func (l limit) atMost(hard uint64) limit { return limit{min(l.soft, hard), min(l.hard, hard)} }

func getLimit(id int) (limit, error) {
	var l unix.Rlimit
	err := unix.Getrlimit(id, &l)
	return limit{l.Cur, l.Max}, err
}

func setLimit(id int, l limit) error {
	return unix.Setrlimit(id, &unix.Rlimit{Cur: l.soft, Max: l.hard})
}

// inherited is the limit that a child of this process would get.
func (r resource) inherited() (limit, error) {
	if r.id == unix.RLIMIT_NOFILE {
		return inheritedOpenFiles()
	}
	return getLimit(r.id)
}

// inheritedOpenFiles finds the limit that this process was started with. Go
// raises it at the start, and puts the old one back only in a child.
func inheritedOpenFiles() (limit, error) {
	l, err := getLimit(unix.RLIMIT_NOFILE)
	if err != nil || l.soft == l.hard {
		return l, err
	}
	child := exec.Command("/bin/sh", "-c", "ulimit -S -n")
	child.Env = []string{}
	soft, err := child.Output()
	if err != nil {
		return l, err
	}
	return parseLimit(strings.TrimSpace(string(soft)) + "/" + formatAmount(l.hard, 1))
}

// A shortfall is a limit that the kernel would not raise as far as was wanted.
type shortfall struct {
	got, wanted limit
	cause       error
}

func (s *shortfall) Error() string { return s.cause.Error() }

// adopt gives this process the caller's limit, or the usual one if callers is "".
// A lower limit that would hamper the worker is not set here: command is then the
// shell command that sets it for a recipe.
func (r resource) adopt(callers string) (command string, err error) {
	have, err := r.inherited()
	if err != nil {
		return "", err
	}
	wanted, err := parseLimit(callers)
	if err != nil {
		wanted = limit{max(have.soft, r.usual), have.hard}.atMost(have.hard)
	}
	forWorker := wanted
	if r.flag != "" {
		forWorker = limit{max(have.soft, wanted.soft), max(have.hard, wanted.hard)}
	}
	var refusal error
	if forWorker != have {
		if err := setLimit(r.id, forWorker); err != nil {
			refusal = &shortfall{got: wanted.atMost(have.hard), wanted: wanted, cause: err}
			wanted, forWorker = wanted.atMost(have.hard), forWorker.atMost(have.hard)
			_ = setLimit(r.id, forWorker) // the refusal is reported either way
		}
	}
	if forWorker == wanted {
		return "", refusal
	}
	soft, hard := formatAmount(wanted.soft, r.unit), formatAmount(wanted.hard, r.unit)
	return fmt.Sprintf("ulimit -S %s %s && ulimit -H %s %s", r.flag, soft, r.flag, hard), refusal
}

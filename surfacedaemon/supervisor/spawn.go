package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"
)

// A Spec describes a process that must outlive whoever starts it.
type Spec struct {
	Path  string     // the executable; absolute
	Args  []string   // without the program's name
	Env   []string   // the whole environment: nil means an empty one
	Dir   string     // the working directory; default "/", which pins no mount
	Log   string     // takes stdout and stderr, appended, mode 0600; default: nothing does
	Files []*os.File // become descriptors 3, 4, ...; the caller keeps its own copies
	Unit  string     // begins the name of the systemd scope; default: the executable's name
}

// Spawn starts a process that survives its caller: it has a session of its own,
// is not the caller's descendant, and inherits no descriptor but spec.Files.
//
// Stopping a systemd unit kills every process in it, however detached. So when
// the caller runs in one and the user's manager is there, the process gets a
// scope of its own. If the manager refuses, that is noted in the log and the
// process is only detached.
//
// A nil error means that the executable can be run and its process exists. To
// learn that it came up, pass it a pipe.
func Spawn(ctx context.Context, spec Spec) error {
	if !filepath.IsAbs(spec.Path) {
		return fmt.Errorf("spawn %q: the path must be absolute", spec.Path)
	}
	if _, err := exec.LookPath(spec.Path); err != nil {
		return err
	}
	spec.Dir = cmp.Or(spec.Dir, "/")
	if _, err := os.Stat(spec.Dir); err != nil { // exec would blame the executable
		return err
	}
	log, err := os.OpenFile(cmp.Or(spec.Log, os.DevNull), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	argv := slices.Concat(detacher(), []string{spec.Path}, spec.Args)
	if runtimeDir := userManager(); runtimeDir != "" {
		err := spawnInScope(ctx, spec, argv, runtimeDir, log)
		if err == nil || ctx.Err() != nil {
			return err
		}
		fmt.Fprintf(log, "systemd-run failed (%v): this process will end with the unit that started it\n", err)
	}
	return launch(ctx, spec, argv, log)
}

// launch runs argv, a command that ends in the detacher, and waits for that to exit.
func launch(ctx context.Context, spec Spec, argv []string, log *os.File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Never killed halfway: the caller could not know whether the process exists.
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append([]string{}, spec.Env...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A nil entry is closed in the child. A daemon that kept a pipe which the
	// caller's shell left open would make that pipe's reader wait for ever.
	cmd.ExtraFiles = make([]*os.File, max(len(spec.Files), lastInherited()-2))
	copy(cmd.ExtraFiles, spec.Files)
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if exited && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return nil // that is how shellDetacher ends
	}
	if err != nil {
		return fmt.Errorf("spawn %s: %w", spec.Path, err)
	}
	return nil
}

// detacher is a command that forks, runs its arguments in the child and exits.
// Go cannot fork twice by itself.
var detacher = sync.OnceValue(func() []string {
	// setsid forks because it is started as a group leader.
	for _, name := range []string{"/usr/bin/setsid", "setsid"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}
		}
	}
	return shellDetacher
})

// shellDetacher serves on macOS. It avoids "&", which would make the process
// and all its descendants ignore SIGINT.
var shellDetacher = []string{"/bin/sh", "-c", `(kill -KILL $$; exec "$@"); exit 1`, "sh"}

// lastInherited is the highest descriptor that would leak into a child. Go
// opens none such itself, so the answer holds for the life of the process.
var lastInherited = sync.OnceValue(func() (last int) {
	entries, _ := os.ReadDir("/dev/fd") // without it there is nothing to go by
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			last = max(last, fd)
		}
	}
	return last
})

// userManager returns the runtime folder of the user's systemd, if this process
// runs in a unit that it should get its children out of.
func userManager() string {
	cgroups, err := os.ReadFile("/proc/self/cgroup")
	if err != nil || !inUnit(string(cgroups)) {
		return ""
	}
	dir := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Geteuid()))
	if _, err := os.Stat(filepath.Join(dir, "systemd", "private")); err != nil {
		return ""
	}
	return dir
}

// inUnit reads /proc/self/cgroup. A login session does not count: what is left
// in it outlives a logout, which the user's manager and its scopes may not.
func inUnit(cgroups string) bool {
	for line := range strings.SplitSeq(cgroups, "\n") {
		ofSystemd := strings.HasPrefix(line, "0::") || strings.Contains(line, ":name=systemd:")
		unit := strings.Contains(line, ".service") || strings.Contains(line, ".scope")
		if ofSystemd && unit && !strings.Contains(line, "/session-") {
			return true
		}
	}
	return false
}

// spawnInScope uses a scope rather than a service because a scope inherits the
// environment and descriptors, so no secret is in an argument list or a unit.
func spawnInScope(ctx context.Context, spec Spec, argv []string, runtimeDir string, log *os.File) error {
	name := strings.Map(func(r rune) rune {
		if r < 128 && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, cmp.Or(spec.Unit, filepath.Base(spec.Path)))
	scope := []string{"systemd-run", "--user", "--scope", "--quiet", "--collect", "--unit=" + name + "-" + rand.Text()[:8]}
	spec.Env = append([]string{"XDG_RUNTIME_DIR=" + runtimeDir}, spec.Env...) // the spec's own wins
	if strings.Contains(strings.Join(argv, ""), "$") {
		// The versions that expand a scope's arguments are those that know this flag.
		help, err := exec.CommandContext(ctx, scope[0], "--help").Output()
		if err == nil && strings.Contains(string(help), "--expand-environment") {
			scope = append(scope, "--expand-environment=no")
		}
	}
	return launch(ctx, spec, slices.Concat(scope, []string{"--"}, argv), log)
}

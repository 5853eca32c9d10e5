//go:build linux && (amd64 || arm64)

package watcher

import (
	"encoding/binary"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sys/unix"
)

// newestCall is the last system call that the table below has considered. A later one might take a path.
const newestCall = unix.SYS_RSEQ_SLICE_YIELD

// A reporter tells the observer what one kind of call is about to do.
type reporter func(*call)

// Stand-ins for the position of an argument that a call does not have.
const (
	workingDir = -1 // the path is relative to the working directory
	follows    = -1 // the call always follows a link at the end
	stays      = -2 // it never does
)

// reporters has every call that takes a path or an address, by number.
var reporters = sync.OnceValue(func() map[int32]reporter {
	table := map[int32]reporter{
		unix.SYS_OPENAT:  func(c *call) { c.open(0, 1, c.args[2], c.args[3]) },
		unix.SYS_OPENAT2: (*call).openat2,

		unix.SYS_NEWFSTATAT:        uses(Examine, 0, 1, 3),
		unix.SYS_STATX:             uses(Examine, 0, 1, 2),
		unix.SYS_FACCESSAT:         uses(Probe, 0, 1, follows),
		unix.SYS_FACCESSAT2:        uses(Probe, 0, 1, 3),
		unix.SYS_READLINKAT:        uses(Examine, 0, 1, stays),
		unix.SYS_STATFS:            uses(Examine, workingDir, 0, follows),
		unix.SYS_CHDIR:             uses(Examine, workingDir, 0, follows),
		unix.SYS_GETXATTR:          uses(Examine, workingDir, 0, follows),
		unix.SYS_LGETXATTR:         uses(Examine, workingDir, 0, stays),
		unix.SYS_LISTXATTR:         uses(Examine, workingDir, 0, follows),
		unix.SYS_LLISTXATTR:        uses(Examine, workingDir, 0, stays),
		unix.SYS_GETXATTRAT:        uses(Examine, 0, 1, 2),
		unix.SYS_LISTXATTRAT:       uses(Examine, 0, 1, 2),
		unix.SYS_FILE_GETATTR:      uses(Examine, 0, 1, 4),
		unix.SYS_INOTIFY_ADD_WATCH: uses(Examine, workingDir, 1, follows),
		unix.SYS_FANOTIFY_MARK:     uses(Examine, 3, 4, follows),
		unix.SYS_NAME_TO_HANDLE_AT: uses(Examine, 0, 1, follows),
		unix.SYS_GETDENTS64:        usesOpenFile(List),

		unix.SYS_EXECVE:   uses(Run, workingDir, 0, follows),
		unix.SYS_EXECVEAT: uses(Run, 0, 1, 4),

		unix.SYS_MKDIRAT:       func(c *call) { c.mkdir(0, 1, c.args[2]) },
		unix.SYS_MKNODAT:       uses(Change, 0, 1, stays),
		unix.SYS_UNLINKAT:      uses(Change, 0, 1, stays),
		unix.SYS_SYMLINKAT:     uses(Change, 1, 2, stays),
		unix.SYS_TRUNCATE:      uses(Change, workingDir, 0, follows),
		unix.SYS_FCHMODAT:      uses(Change, 0, 1, follows),
		unix.SYS_FCHMODAT2:     uses(Change, 0, 1, 3),
		unix.SYS_FCHOWNAT:      uses(Change, 0, 1, 4),
		unix.SYS_UTIMENSAT:     uses(Change, 0, 1, 3),
		unix.SYS_SETXATTR:      uses(Change, workingDir, 0, follows),
		unix.SYS_LSETXATTR:     uses(Change, workingDir, 0, stays),
		unix.SYS_REMOVEXATTR:   uses(Change, workingDir, 0, follows),
		unix.SYS_LREMOVEXATTR:  uses(Change, workingDir, 0, stays),
		unix.SYS_SETXATTRAT:    uses(Change, 0, 1, 2),
		unix.SYS_REMOVEXATTRAT: uses(Change, 0, 1, 2),
		unix.SYS_FILE_SETATTR:  uses(Change, 0, 1, 4),
		unix.SYS_FCHMOD:        usesOpenFile(Change),
		unix.SYS_FCHOWN:        usesOpenFile(Change),
		unix.SYS_FSETXATTR:     usesOpenFile(Change),
		unix.SYS_FREMOVEXATTR:  usesOpenFile(Change),
		unix.SYS_LINKAT:        (*call).linkat,
		unix.SYS_RENAMEAT:      func(c *call) { c.rename(c.path(0, 1), c.path(2, 3), 0) },
		unix.SYS_RENAMEAT2:     func(c *call) { c.rename(c.path(0, 1), c.path(2, 3), c.args[4]) },

		unix.SYS_BIND:     (*call).bind,
		unix.SYS_LISTEN:   (*call).listen,
		unix.SYS_CONNECT:  func(c *call) { c.connect(c.args[1], c.args[2]) },
		unix.SYS_SENDTO:   func(c *call) { c.connect(c.args[4], c.args[5]) },
		unix.SYS_SENDMSG:  func(c *call) { c.sendMessages(1) },
		unix.SYS_SENDMMSG: func(c *call) { c.sendMessages(uint32(c.args[2])) },

		unix.SYS_RT_SIGACTION: (*call).restartAfterChildren,

		// After the first of these, a path means something else to the caller than to us.
		unix.SYS_CHROOT:            misses("called chroot"),
		unix.SYS_PIVOT_ROOT:        misses("called pivot_root"),
		unix.SYS_SETNS:             misses("entered another namespace"),
		unix.SYS_MOUNT:             misses("mounted a file system"),
		unix.SYS_MOVE_MOUNT:        misses("mounted a file system"),
		unix.SYS_FSOPEN:            misses("mounted a file system"),
		unix.SYS_OPEN_TREE:         misses("mounted a file system"),
		unix.SYS_OPEN_TREE_ATTR:    misses("mounted a file system"),
		unix.SYS_UMOUNT2:           misses("unmounted a file system"),
		unix.SYS_OPEN_BY_HANDLE_AT: misses("opened a file by its handle"),
		unix.SYS_PIDFD_GETFD:       misses("took a file from another process"),
		unix.SYS_MQ_OPEN:           misses("used a message queue"),
		unix.SYS_MSGGET:            misses("used a message queue"),
	}
	maps.Copy(table, olderReporters())
	return table
})

func (c *call) report() {
	reporter := reporters()[c.number]
	switch {
	case c.arch != nativeArch:
		c.observer.Miss("ran a program for another architecture")
	case reporter != nil:
		reporter(c)
	case c.number > newestCall:
		c.observer.Miss(fmt.Sprintf("made system call %d, which Odu does not know", c.number))
	}
}

// uses reports a call whose folder, path and AT_ flags are the arguments at these positions.
func uses(op Op, dir, path, flags int) reporter {
	return func(c *call) {
		follow := flags == follows || flags >= 0 && c.args[flags]&unix.AT_SYMLINK_NOFOLLOW == 0
		name := c.path(dir, path)
		// With no path, the call is about the open file itself. To examine that adds nothing to having opened it.
		if name == "" && op != Examine && op != Probe && dir != workingDir {
			name, follow = c.openFile(dir), true
		}
		c.access(op, name, follow)
	}
}

func usesOpenFile(op Op) reporter {
	return func(c *call) { c.access(op, c.openFile(0), false) }
}

func misses(what string) reporter {
	return func(c *call) { c.observer.Miss(what) }
}

func (c *call) access(op Op, path string, follow bool) {
	if path != "" {
		c.observer.Access(Access{Op: op, Path: path, Follow: follow, Thread: int(c.thread)})
	}
}

func isPrivate(mode uint64) bool { return mode&0o077 == 0 }

func (c *call) open(dir, path int, flags, mode uint64) {
	has := func(bits uint64) bool { return flags&bits == bits }
	op, follow := Change, !has(unix.O_NOFOLLOW)
	switch {
	case has(unix.O_PATH), has(unix.O_TMPFILE), flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == 0:
		op = Read
	case has(unix.O_CREAT | unix.O_EXCL):
		follow = false
		if isPrivate(mode) {
			op = MakeTemporary
		}
	case has(unix.O_CREAT | unix.O_TRUNC):
		op = Overwrite
	case has(unix.O_CREAT | unix.O_WRONLY):
		op = Append
	}
	c.access(op, c.path(dir, path), follow)
}

func (c *call) openat2() {
	how := c.memory(c.args[2], unix.SizeofOpenHow)
	if len(how) < unix.SizeofOpenHow {
		return
	}
	field := func(i int) uint64 { return binary.NativeEndian.Uint64(how[8*i:]) }
	flags, mode, resolve := field(0), field(1), field(2)
	if resolve&unix.RESOLVE_IN_ROOT != 0 {
		c.observer.Miss("opened a file under a root of its own")
	}
	c.open(0, 1, flags, mode)
}

func (c *call) mkdir(dir, path int, mode uint64) {
	op := MakeFolder
	if isPrivate(mode) {
		op = MakeTemporary
	}
	c.access(op, c.path(dir, path), false)
}

// linkat counts as a change of the old name too: the file's link count changes, and the new name can write to it.
func (c *call) linkat() {
	old := c.path(0, 1)
	if old == "" {
		old = c.openFile(0)
	}
	c.access(Change, old, c.args[4]&unix.AT_SYMLINK_FOLLOW != 0)
	c.access(Change, c.path(2, 3), false)
}

func (c *call) rename(from, to string, flags uint64) {
	if from == "" || to == "" {
		return
	}
	if flags&unix.RENAME_NOREPLACE != 0 {
		c.access(Examine, to, false)
	}
	c.observer.Access(Access{Op: Move, Path: from, To: to, Thread: int(c.thread)})
	if flags&unix.RENAME_EXCHANGE != 0 {
		c.observer.Access(Access{Op: Move, Path: to, To: from, Thread: int(c.thread)})
	}
}

package watcher

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// olderReporters has the calls that newer architectures never had.
func olderReporters() map[int32]reporter {
	return map[int32]reporter{
		unix.SYS_OPEN:  func(c *call) { c.open(workingDir, 0, c.args[1], c.args[2]) },
		unix.SYS_CREAT: uses(Overwrite, workingDir, 0, follows),

		unix.SYS_STAT:     uses(Examine, workingDir, 0, follows),
		unix.SYS_LSTAT:    uses(Examine, workingDir, 0, stays),
		unix.SYS_ACCESS:   uses(Probe, workingDir, 0, follows),
		unix.SYS_READLINK: uses(Examine, workingDir, 0, stays),
		unix.SYS_USELIB:   uses(Read, workingDir, 0, follows),
		unix.SYS_GETDENTS: usesOpenFile(List),

		unix.SYS_MKDIR:     func(c *call) { c.mkdir(workingDir, 0, c.args[1]) },
		unix.SYS_MKNOD:     uses(Change, workingDir, 0, stays),
		unix.SYS_RMDIR:     uses(Change, workingDir, 0, stays),
		unix.SYS_UNLINK:    uses(Change, workingDir, 0, stays),
		unix.SYS_SYMLINK:   uses(Change, workingDir, 1, stays),
		unix.SYS_CHMOD:     uses(Change, workingDir, 0, follows),
		unix.SYS_CHOWN:     uses(Change, workingDir, 0, follows),
		unix.SYS_LCHOWN:    uses(Change, workingDir, 0, stays),
		unix.SYS_UTIME:     uses(Change, workingDir, 0, follows),
		unix.SYS_UTIMES:    uses(Change, workingDir, 0, follows),
		unix.SYS_FUTIMESAT: uses(Change, 0, 1, follows),
		unix.SYS_RENAME:    func(c *call) { c.rename(c.path(workingDir, 0), c.path(workingDir, 1), 0) },
		unix.SYS_LINK: func(c *call) {
			c.access(Change, c.path(workingDir, 0), false)
			c.access(Change, c.path(workingDir, 1), false)
		},
	}
}

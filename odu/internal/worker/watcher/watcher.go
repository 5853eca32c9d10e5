// Package watcher reports which files and sockets a command and all of its
// descendants use. It asks the kernel, with a seccomp filter, so it sees static
// programs too, and needs neither root nor ptrace. Each call is reported before
// the kernel carries it out, and is then let through.
//
// It works on Linux 5.19 or later, on amd64 and arm64. Elsewhere the command
// runs unwatched, and the Observer is told so.
package watcher

import "net/netip"

// Op is what a call does with a path.
type Op uint8

const (
	// Examine asks about the path, as stat does.
	Examine Op = iota
	// Probe asks only whether it is there and may be used, as access does.
	Probe
	// Read opens it.
	Read
	// Run executes it.
	Run
	// List reads a folder's names.
	List
	// Change alters, creates or removes it, in a way that depends on what was there.
	Change
	// Overwrite gives it content, whatever was there.
	Overwrite
	// Append writes to it, creating it if need be, and cannot read what was there.
	Append
	// MakeFolder is mkdir.
	MakeFolder
	// MakeTemporary creates a private file or folder that must be new, as mkstemp and mkdtemp do.
	MakeTemporary
	// Move renames it to Access.To.
	Move
	// Connect talks to the socket at the path.
	Connect
)

// Access is one use of a path.
type Access struct {
	Op Op
	// Path is absolute, but may hold symbolic links and "..".
	Path string
	// Follow says whether the call follows a link at the end of Path.
	Follow bool
	// To is where a Move leads.
	To string
	// Thread made the call. It gives /proc/self its meaning.
	Thread int
}

// Address is a socket that has no path. One field is set.
type Address struct {
	IP       netip.AddrPort
	Abstract string
}

// An Observer hears of a command's calls, one at a time. The caller waits meanwhile.
type Observer interface {
	Access(Access)
	// Serve and Connect report the two ends of sockets that have no path.
	Serve(Address)
	Connect(Address)
	// Miss says that the command did something whose effect cannot be followed, such as "called chroot".
	Miss(what string)
}

// Outcome is how the watching of a command went.
type Outcome struct {
	// Unwatched says why the command ran with no watcher, if it did.
	Unwatched string
	// Lingering says that some of its processes are still alive.
	Lingering bool
	// Interrupted says that a signal took a process out of a call before the watcher heard of it. The call
	// then failed with EINTR, unless the signal's handler asked for calls to be restarted, as most do.
	Interrupted bool
	// Err is set if the watcher broke down, so that the command's calls failed.
	Err error
}

// HelperFlag starts the arguments that are meant for [Helper].
const HelperFlag = "--watched"

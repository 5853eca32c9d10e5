package footprint

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/codec"
)

// Kind is what is at a path.
type Kind uint8

const (
	Absent Kind = iota
	File
	Folder
	Link
	// Special is a socket, a pipe or a device.
	Special
	// Denied says that the system would not tell.
	Denied
)

// State is what lstat says of a path. Two states are equal while the path has not changed.
type State struct {
	// Stamp sums up the identity, size and times of anything but a folder.
	Stamp uint64
	Perm  uint16
	Kind  Kind
}

// Look gives the state of a path, without following a link at its end.
func Look(path string) State {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	return stateOf(&st, err)
}

// LookAtOutput is Look for a name in an open folder, with a stamp that survives changes to a file's
// other hard links: pnpm links the same files into every project on the machine.
func LookAtOutput(folder int, name string) State {
	var st unix.Stat_t
	err := unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	if st.Nlink > 1 {
		st.Ctim = unix.Timespec{}
	}
	return stateOf(&st, err)
}

func hasOtherLinks(path string) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) == nil && st.Nlink > 1
}

func stateOf(st *unix.Stat_t, err error) State {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return State{}
	}
	if err != nil {
		return State{Kind: Denied}
	}
	state := State{Kind: Special, Perm: uint16(st.Mode & 0o7777)}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		state.Kind = Folder
		return state
	case unix.S_IFREG:
		state.Kind = File
	case unix.S_IFLNK:
		state.Kind = Link
	}
	// Nobody can set the change time back, so it tells what the other fields can be made to hide.
	for _, field := range [...]int64{int64(st.Dev), int64(st.Ino), st.Size, st.Mtim.Nano(), st.Ctim.Nano()} {
		state.Stamp = mix(state.Stamp ^ uint64(field))
	}
	return state
}

// mix is the finalizer of SplitMix64, which spreads each bit over all.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// lookSettled is Look, for a state that any later change is sure to alter. File times move in
// ticks, and a second write within one tick leaves no trace, so it waits for the tick to pass.
func lookSettled(path string) State {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	state := stateOf(&st, err)
	if state.Kind == File {
		tick := 10 * time.Millisecond
		if st.Ctim.Nsec == 0 {
			tick = time.Second
		}
		age := time.Since(time.Unix(st.Ctim.Unix()))
		if age > -tick && age < tick {
			time.Sleep(tick - age)
		}
	}
	return state
}

// ChangedSince reports whether the file at path was changed or removed at or after t.
func ChangedSince(path string, t time.Time) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) != nil || !time.Unix(st.Ctim.Unix()).Before(t)
}

// Encode adds the state to a file.
func (s State) Encode(w *codec.Writer) {
	w.Uint(s.Stamp)
	w.Uint(uint64(s.Perm)<<3 | uint64(s.Kind))
}

// DecodeState is the reverse of Encode.
func DecodeState(r *codec.Reader) State {
	stamp, mode := r.Uint(), r.Uint()
	return State{Stamp: stamp, Perm: uint16(mode >> 3), Kind: Kind(mode & 7)}
}

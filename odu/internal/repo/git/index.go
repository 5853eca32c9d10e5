package git

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// IndexEntry is what an index file says of one path.
type IndexEntry struct {
	// Path is valid only until the next entry. In a split index it may be empty, for an entry that replaces another.
	Path                          []byte
	Submodule                     bool
	AssumeUnchanged, SkipWorktree bool
}

var errBadIndex = errors.New("the index is in an unknown format")

// ScanIndex visits the entries of an index file, in the format of gitformat-index(5). It spares a process where git
// would nearly always have nothing to report. format is the repository's: "sha1" or "sha256".
func ScanIndex(data []byte, format string, visit func(IndexEntry)) error {
	const (
		headerSize, modeAt, oidAt = 12, 24, 40
		assumeUnchanged, extended = 0x8000, 0x4000 // of the flags
		skipWorktree              = 0x4000         // of the extended flags
		submodule                 = 0o160000
	)
	if len(data) < headerSize || string(data[:4]) != "DIRC" || binary.BigEndian.Uint32(data[4:]) > 4 {
		return errBadIndex
	}
	compressed, count := binary.BigEndian.Uint32(data[4:]) == 4, binary.BigEndian.Uint32(data[8:])
	flagsAt := oidAt + 20
	if format == "sha256" {
		flagsAt = oidAt + 32
	}
	var path []byte
	data = data[headerSize:]
	for range count {
		if len(data) < flagsAt+4 {
			return errBadIndex
		}
		flags := binary.BigEndian.Uint16(data[flagsAt:])
		entry := IndexEntry{
			Submodule:       binary.BigEndian.Uint32(data[modeAt:]) == submodule,
			AssumeUnchanged: flags&assumeUnchanged != 0,
		}
		at := flagsAt + 2
		if flags&extended != 0 {
			entry.SkipWorktree = binary.BigEndian.Uint16(data[at:])&skipWorktree != 0
			at += 2
		}
		shared := 0 // how much of its path is as in the entry before
		if compressed {
			dropped, size := readOffset(data[at:])
			shared, at = max(0, len(path)-dropped), at+size
		}
		rest, _, ended := bytes.Cut(data[at:], []byte{0})
		if !ended || shared > len(path) {
			return errBadIndex
		}
		path = append(path[:shared], rest...)
		entry.Path = path
		visit(entry)
		at += len(rest) + 1
		if !compressed {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return nil
}

// readOffset reads git's number of variable length, which is not that of package binary.
func readOffset(data []byte) (value, size int) {
	value = -1
	for i, b := range data {
		value = (value+1)<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
	}
	return 0, len(data)
}

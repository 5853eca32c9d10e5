package footprint

import (
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// run notes a program, and those that the kernel opens for it with no call to see.
func (r *Recorder) run(e *entry, kind Kind, thread int) {
	for range mostLinks {
		if e == nil {
			return
		}
		e.need()
		if kind != File || e.is(ran) && !e.is(unsteady) {
			return
		}
		path := e.path()
		r.notePrivileges(path)
		next := r.interpreter(path)
		if next == "" || strings.HasPrefix(next, "/") {
			e.marks |= ran
		} else {
			next = "/proc/" + strconv.Itoa(thread) + "/cwd/" + next
		}
		if next == "" {
			return
		}
		e, kind = r.resolveToRun(next, true, thread)
	}
}

// notePrivileges notes a program that would gain rights, which no watched process does.
func (r *Recorder) notePrivileges(path string) {
	perm := Look(path).Perm
	_, noCapabilities := unix.Getxattr(path, "security.capability", nil)
	if perm&unix.S_ISUID != 0 {
		r.found.SetUserID = cmp.Or(r.found.SetUserID, path)
	} else if perm&unix.S_ISGID != 0 || noCapabilities == nil {
		r.found.Privileged = cmp.Or(r.found.Privileged, path)
	}
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var head [2]byte
	_, _ = io.ReadFull(file, head[:]) // a shorter file is none
	return string(head[:]) == "#!"
}

var nativeMachine = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]

// interpreter gives a script's interpreter or a program's loader, or "".
func (r *Recorder) interpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		r.useLocal("ran " + path + ", which cannot be read")
		return ""
	}
	defer file.Close()
	head := make([]byte, 256) // all that the kernel looks at
	n, _ := io.ReadFull(file, head)
	if line, ok := bytes.CutPrefix(head[:n], []byte("#!")); ok {
		line = bytes.TrimLeft(line, " \t")
		if end := bytes.IndexAny(line, " \t\n\x00"); end >= 0 {
			line = line[:end]
		}
		return string(line)
	}
	program, err := elf.NewFile(file)
	if err != nil && bytes.IndexByte(head[:n], 0) < 0 {
		return "" // the shell runs plain text itself
	}
	if err != nil || program.Machine != nativeMachine {
		r.useLocal("ran " + r.view.name(path) + ", which needs an emulator")
		return ""
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
			return unix.ByteSliceToString(loader)
		}
	}
	return ""
}

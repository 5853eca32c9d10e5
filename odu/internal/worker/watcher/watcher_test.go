//go:build linux && (amd64 || arm64)

package watcher

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The test binary is also the helper, and a program that makes the calls below.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == HelperFlag:
		os.Exit(Helper(os.Args[2:]))
	case len(os.Args) == 2 && os.Args[1] == "call":
		for _, c := range calls {
			_ = c.call() // a call is reported whether or not it works
		}
		_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, 0, 0)
		fmt.Print(errors.Is(errno, unix.ENOSYS))
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func open(path string, flags int, mode uint32) func() error {
	return func() error {
		_, err := unix.Open(path, flags, mode)
		return err
	}
}

var calls = []struct {
	want string
	call func() error
}{
	{"read a", open("a", unix.O_RDONLY, 0)},
	{"read b, no follow", open("b", unix.O_PATH|unix.O_NOFOLLOW, 0)},
	{"overwrite c", open("c", unix.O_CREAT|unix.O_TRUNC|unix.O_RDWR, 0o666)},
	{"append d", open("d", unix.O_CREAT|unix.O_APPEND|unix.O_WRONLY, 0o666)},
	{"change e", open("e", unix.O_CREAT|unix.O_RDWR, 0o666)},
	{"temporary f, no follow", open("f", unix.O_CREAT|unix.O_EXCL|unix.O_RDWR, 0o600)},
	{"examine g, no follow", func() error { return unix.Lstat("g", new(unix.Stat_t)) }},
	{"examine h", func() error { return unix.Statx(unix.AT_FDCWD, "h", 0, 0, new(unix.Statx_t)) }},
	{"folder i, no follow", func() error { return unix.Mkdir("i", 0o777) }},
	{"list i, no follow", func() error {
		_, err := os.ReadDir("i")
		return err
	}},
	{"read i/j", func() error {
		folder, _ := unix.Open("i", unix.O_PATH, 0)
		_, err := unix.Openat2(folder, "j", &unix.OpenHow{})
		return err
	}},
	{"change c, no follow", func() error {
		file, _ := unix.Open("c", unix.O_RDONLY, 0)
		return unix.Fchmod(file, 0o755)
	}},
	{"move c, no follow, to k", func() error { return unix.Rename("c", "k") }},
	{"change l, no follow", func() error { return unix.Symlink("k", "l") }},
	{"run m", func() error { return exec.Command("./m").Run() }},
	{"connect n", func() error {
		_, err := net.Dial("unix", "n")
		return err
	}},
	{"probe last", func() error { // a path that ends where the caller's memory does
		size := os.Getpagesize()
		pages, _ := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		_ = unix.Mprotect(pages[size:], unix.PROT_NONE)
		copy(pages[size-5:size], "last")
		here := unix.AT_FDCWD
		_, _, errno := unix.Syscall(unix.SYS_FACCESSAT, uintptr(here), uintptr(unsafe.Pointer(&pages[size-5])), 0)
		return errno
	}},
	{"serve @odu-watcher-test", func() error {
		_, err := net.Listen("unix", "@odu-watcher-test")
		return err
	}},
	{"missed: called chroot", func() error { return unix.Chroot("nowhere") }},
}

// diary notes what it observes in one folder.
type diary struct {
	folder string
	lines  []string
}

func (d *diary) Access(a Access) {
	ops := map[Op]string{
		Examine: "examine", Read: "read", Run: "run", List: "list", Change: "change", Overwrite: "overwrite",
		Append: "append", MakeFolder: "folder", MakeTemporary: "temporary", Move: "move", Connect: "connect",
		Probe: "probe",
	}
	line := ops[a.Op] + " " + strings.TrimPrefix(filepath.Clean(a.Path), d.folder+"/")
	if !a.Follow {
		line += ", no follow"
	}
	if a.To != "" {
		line += ", to " + filepath.Base(a.To)
	}
	d.lines = append(d.lines, line)
}

func (d *diary) Serve(a Address)   { d.lines = append(d.lines, "serve "+a.Abstract) }
func (d *diary) Connect(a Address) { d.lines = append(d.lines, "connect "+a.IP.String()) }
func (d *diary) Miss(what string)  { d.lines = append(d.lines, "missed: "+what) }

func TestEachCallIsReportedWithItsPathAndMeaning(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	seen := &diary{folder: folder}
	watch, err := Start(seen)
	if err != nil {
		t.Fatal(err)
	}
	cmd := &exec.Cmd{Dir: folder}
	cmd.Path, cmd.Args, cmd.ExtraFiles = watch.Wrap([]string{self}, self, []string{"test", "call"})
	noRing, err := cmd.Output()
	outcome := watch.Finish()
	if outcome.Unwatched == explain(unix.EBUSY) {
		t.Skip("this test is watched itself, and the kernel allows one watcher")
	}
	if err != nil || outcome.Unwatched != "" || outcome.Err != nil || outcome.Lingering || string(noRing) != "true" {
		t.Fatalf("error %v, outcome %+v, io_uring refused: %s", err, outcome, noRing)
	}
	for _, c := range calls {
		if !slices.Contains(seen.lines, c.want) {
			t.Errorf("%q was not reported", c.want)
		}
	}
}

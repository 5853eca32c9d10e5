//go:build linux

// Command probe reaches a path in one of the ways of a static Go program, and prints what it found.
package main

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func main() {
	way, path := os.Args[1], os.Args[2]
	found, err := reach(way, path)
	fmt.Println(way, found, err == nil)
}

func reach(way, path string) (any, error) {
	switch way {
	case "read":
		text, err := os.ReadFile(path)
		return string(text), err
	case "root":
		root, err := os.OpenRoot(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		text, err := root.ReadFile(filepath.Base(path))
		return string(text), err
	case "openat2":
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{})
		text := make([]byte, 64)
		n, _ := unix.Read(fd, text)
		return string(text[:max(n, 0)]), err
	case "handle":
		fd, err := unix.Open(path, unix.O_PATH, 0)
		text, _ := os.ReadFile(fmt.Sprint("/proc/self/fd/", fd))
		return string(text), err
	case "statx":
		var st unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MODE, &st)
		return st.Mode, err
	case "access":
		return nil, unix.Access(path, unix.X_OK)
	case "walk":
		var names []string
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil {
				names = append(names, name+entry.Type().String())
			}
			return err
		})
		return names, err
	case "exec":
		out, err := exec.Command(path).Output()
		return string(out), err
	case "dial":
		_, err := net.Dial(os.Args[3], path)
		return nil, err
	case "serve":
		listener, err := net.Listen(os.Args[3], path)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		_, err = net.Dial(os.Args[3], listener.Addr().String())
		return nil, err
	}
	panic("no such way: " + way)
}

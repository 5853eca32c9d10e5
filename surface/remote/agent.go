package remote

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
)

// An Agent is the program that serves on the other machine.
type Agent struct {
	// Name is its file's name, and that of its folder in the machine's cache.
	Name string
	Args []string
	// Find chooses the executable for the machine's platform. Its error is a permanent fault.
	Find func(Platform) (Binary, error)
}

// A Platform is a kind of machine, in Go's terms.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// parsePlatform reads the output of "uname -sm".
func parsePlatform(uname string) Platform {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	arch := map[string]string{
		"x86_64":      "amd64",
		"aarch64":     "arm64",
		"i386":        "386",
		"i686":        "386",
		"armv6l":      "arm",
		"armv7l":      "arm",
		"loongarch64": "loong64",
	}
	return Platform{OS: system, Arch: cmp.Or(arch[machine], machine)}
}

// A Binary is an agent's executable.
type Binary struct {
	// Path is a file on this machine, to be copied. If it is "", the agent is
	// looked for by its name on the other machine's login PATH.
	Path string
	// ID, if set, stands for the file's content and saves hashing it.
	ID string
	// Args come before the agent's own, for an executable that has the agent as a subcommand.
	Args []string
	// Missing is the advice to give when there is no Path and the search fails.
	Missing string
}

// Self is an [Agent.Find] that sends this very program, to machines of its own platform.
func Self(p Platform) (Binary, error) {
	if own := (Platform{runtime.GOOS, runtime.GOARCH}); p != own {
		return Binary{}, fmt.Errorf("it is %s, and this program is built for %s", p, own)
	}
	return self()
}

var self = sync.OnceValues(func() (Binary, error) {
	path, err := os.Executable()
	if err != nil {
		return Binary{}, err
	}
	if runtime.GOOS == "linux" {
		path = "/proc/self/exe" // stays this program when the file is replaced
	}
	file, err := Binary{Path: path}.open()
	if err != nil {
		return Binary{}, err
	}
	return Binary{Path: path, ID: file.id}, file.Close()
})

// An upload is an open [Binary].
type upload struct {
	*os.File
	id   string
	size int64
}

func (b Binary) open() (*upload, error) {
	file, err := os.Open(b.Path)
	if err != nil {
		return nil, err
	}
	u := &upload{File: file, id: b.ID}
	info, err := file.Stat()
	if err == nil {
		u.size = info.Size()
	}
	if err == nil && u.id == "" {
		hash := sha256.New()
		_, err = io.Copy(hash, u.content())
		u.id = fmt.Sprintf("%x", hash.Sum(nil)[:16])
	}
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	return u, nil
}

func (u *upload) content() io.Reader { return io.NewSectionReader(u, 0, u.size) }

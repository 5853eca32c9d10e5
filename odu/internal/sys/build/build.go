// Package build says which build of Odu this process is.
package build

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
)

// Packagers set these with -ldflags "-X github.com/odu-ci/odu/odu/internal/sys/build.version=…".
var version, commit string

// Info is this build's version, its commit if that is known, and its [ID].
var Info = sync.OnceValue(func() api.Build {
	b := api.Build{OduVersion: version, Commit: commit, BuildID: ID()}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		b.OduVersion, b.Commit = stamped(info)
	}
	return b
})

// stamped reads what the go command recorded: the commit of a clone, or for
// `go install …@latest` only a version, which names the commit unless it is a tag.
func stamped(info *debug.BuildInfo) (version, commit string) {
	version, isVersion := strings.CutPrefix(info.Main.Version, "v")
	if !isVersion {
		version = "dev"
	} else if parts := regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})`).FindStringSubmatch(version); parts != nil {
		commit = parts[1]
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value
		}
	}
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"}) {
		commit += "-dirty"
	}
	return version, commit
}

// ID is 16 hex digits that differ between any two different executables, with
// or without version stamps. It is "" if the executable cannot be read.
var ID = sync.OnceValue(func() string {
	id, _ := FileID(Executable()) // an unknown id matches any other
	return id
})

// Executable is a path from which this process can read its own program. On
// Linux that holds even after the file was replaced or deleted.
func Executable() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // opening "" says that it is missing
	return path
}

// FileID is the [ID] of the executable at path. Go's linker writes a hash of the
// content near the start of the file, which saves reading the rest.
func FileID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head := make([]byte, 32<<10)
	n, err := file.ReadAt(head, 0)
	if err != nil && n == 0 {
		return "", err
	}
	hash := sha256.New()
	if id := linkerID(head[:n]); id != nil {
		hash.Write(id)
	} else if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}

// linkerID finds the go command's build id: four hashes of 20 characters,
// joined by slashes. One chosen by hand with -buildid proves nothing.
func linkerID(head []byte) []byte {
	const (
		elfNote   = "\x04\x00\x00\x00Go\x00\x00"
		machOText = "\xff Go build ID: \""
		size      = 4*20 + 3
	)
	for _, marker := range []string{elfNote, machOText} {
		_, id, _ := bytes.Cut(head, []byte(marker))
		if len(id) >= size && id[20] == '/' && id[41] == '/' && id[62] == '/' {
			return id[:size]
		}
	}
	return nil
}

// Package runfiles stores the files that come back from a run's workspaces:
// its artifacts and its patches.
//
// A file is named by its SHA-256, in the folder "files" of each run that has
// it. These are hard links to one copy, which the state folder's own "files"
// knows of. So a content is stored once, and goes with the last of its runs.
package runfiles

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const folder = "files"

// Store is one run's files. Any number of goroutines and processes may use it.
type Store struct {
	StateDir, RunDir string
}

// IsName reports whether text is a SHA-256 as files are named by it.
func IsName(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// Path is where the file with this name is.
func (s Store) Path(name string) string { return filepath.Join(s.RunDir, folder, name) }

// Create starts a file. Closing it stores it, if its content has that name.
func (s Store) Create(name string) (io.WriteCloser, error) {
	if !IsName(name) {
		return nil, fmt.Errorf("%.80q is not a SHA-256", name)
	}
	for _, dir := range []string{s.RunDir, s.StateDir} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	file, err := os.CreateTemp(filepath.Join(s.RunDir, folder), "tmp-")
	if err != nil {
		return nil, err
	}
	return &incoming{store: s, name: name, file: file, sum: sha256.New()}, nil
}

type incoming struct {
	store Store
	name  string
	file  *os.File
	sum   hash.Hash
}

func (in *incoming) Write(p []byte) (int, error) {
	n, err := in.file.Write(p)
	in.sum.Write(p[:n])
	return n, err
}

func (in *incoming) Close() error {
	defer os.Remove(in.file.Name())
	info, err := in.file.Stat()
	if err := errors.Join(err, in.file.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(in.sum.Sum(nil)) != in.name {
		return errors.New("a file did not arrive whole")
	}
	own, shared := in.store.Path(in.name), filepath.Join(in.store.StateDir, folder, in.name)
	// Files are not synced, since no verdict rests on them. One that a power cut has cut short is replaced.
	known, err := os.Stat(shared)
	if err == nil && known.Size() == info.Size() {
		if err := os.Link(shared, own); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	if err := os.Rename(in.file.Name(), own); err != nil {
		return err
	}
	// If these fail, the next run only stores a copy of its own.
	_ = os.Remove(shared)
	_ = os.Link(own, shared)
	return nil
}

// Sweep frees the files that no run has any more.
func Sweep(stateDir string) error {
	entries, err := os.ReadDir(filepath.Join(stateDir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && IsName(entry.Name()) && info.Sys().(*syscall.Stat_t).Nlink == 1 {
			err = errors.Join(err, os.Remove(filepath.Join(stateDir, folder, entry.Name())))
		}
	}
	return err
}

package daemon

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/build"
)

// Install is the folder that this executable was started from, where workers
// for other platforms are looked for.
func Install() string {
	path, _ := os.Executable() // if unknown, so is the folder
	if path, err := filepath.EvalSymlinks(path); err == nil {
		return filepath.Dir(path)
	}
	return filepath.Dir(path)
}

func pinsDir(folders state.Folders) string { return filepath.Join(folders.Root, "bin") }

// Pin returns the path of a private copy of this executable. Coordinators and
// workers are started from it, so that a service and its runs stay one build
// whatever happens to the installed file.
func Pin(folders state.Folders) (string, error) {
	source, err := os.Open(build.Executable())
	if err != nil {
		return "", err
	}
	defer source.Close()
	want, err := source.Stat()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(pinsDir(folders), build.ID())
	pin := filepath.Join(dir, "odu")
	// The copy is not synced, so a crash can leave it short.
	if have, err := os.Stat(pin); err != nil || have.Size() != want.Size() {
		if err := copyExecutable(source, pin); err != nil {
			return "", fmt.Errorf("copy the executable into the state folder: %w", err)
		}
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is pruned and copied again
	if unix.Access(pin, unix.X_OK) != nil {      // mounted noexec
		return os.Executable()
	}
	return pin, nil
}

func copyExecutable(source io.Reader, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A child forked meanwhile would hold the file open for writing, and then it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	temp, err := os.CreateTemp(filepath.Dir(path), ".copy")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, source)
	if err := errors.Join(err, temp.Chmod(0o700), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// prunePins removes the copies of other builds that nothing uses any more.
func prunePins(folders state.Folders) {
	grace := time.Hour
	if runtime.GOOS != "linux" { // which alone says whether a file is being run
		grace = 7 * 24 * time.Hour
	}
	entries, _ := os.ReadDir(pinsDir(folders)) // the next start tries again
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || entry.Name() == build.ID() || time.Since(info.ModTime()) < grace {
			continue
		}
		dir := filepath.Join(pinsDir(folders), entry.Name())
		file, err := os.OpenFile(filepath.Join(dir, "odu"), os.O_WRONLY, 0)
		if !errors.Is(err, syscall.ETXTBSY) {
			_ = file.Close()
			_ = os.RemoveAll(dir)
		}
	}
}

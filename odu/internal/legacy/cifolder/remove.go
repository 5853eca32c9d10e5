package cifolder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Remove takes an expiring run's copies out of its checkout, while the catalog still has its logs.
// A file stays unless it is provably the run's: a record by its run id, and a log by its bytes.
// A checkout that is gone or cannot be read is left as it is.
func (f Folders) Remove(env environ.Env, id string) error {
	stored, err := f.Catalog.Read(id)
	if err != nil {
		return err
	}
	m := stored.Manifest
	if m.Mode == api.Imported {
		return nil // the TypeScript Odu wrote its files
	}
	root, err := os.OpenRoot(m.RepoRoot)
	if err != nil {
		return nil
	}
	defer root.Close()
	if _, err := root.Lstat(path.Dir(recordsDir(m.SHA))); err != nil {
		return nil
	}
	check, err := startIgnoreCheck(env, m.RepoRoot)
	if err != nil {
		return err
	}
	defer check.close()
	var errs []error
	for _, name := range copiesOf(root, stored) {
		if check.ignores(name) {
			errs = append(errs, removeWithEmptyFolders(root, name))
		}
	}
	return errors.Join(errs...)
}

func copiesOf(root *os.Root, stored *history.Reader) []string {
	m := stored.Manifest
	var names []string
	if name := legacy.RecordPath(m.SHA, m.Seq); isRecordOf(root, name, m.ID) {
		names = append(names, name)
	}
	// A later run of the commit may have replaced a log with the very same bytes.
	replaced := map[string]bool{}
	records, _ := readRecords(m.RepoRoot, recordsDir(m.SHA)) // the bytes still have to match
	for _, record := range records {
		for _, n := range record.Nodes {
			if record.Seq > m.Seq && n.DurationMs != nil {
				replaced[legacy.LogPath(m.SHA, record.Folder, n.ID)] = true
			}
		}
	}
	for _, n := range stored.Nodes {
		// Runs that were stored without a folder put every pipeline's logs in one place.
		paths := slices.Compact([]string{legacy.LogPath(m.SHA, m.Folder, n.ID), legacy.LogPath(m.SHA, "", n.ID)})
		for _, name := range paths {
			isCopy := func(a api.Attempt) bool {
				return sameBytes(root, name, stored.LogPath(n, a.Attempt), a.LogBytes)
			}
			if !replaced[name] && slices.ContainsFunc(n.Attempts, isCopy) {
				names = append(names, name)
			}
		}
	}
	return names
}

// sameBytes reports whether name is a regular file that holds the log, which is size bytes long.
func sameBytes(root *os.Root, name, log string, size int64) bool {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return false
	}
	if size == 0 {
		return true // an empty log has no file
	}
	copySum, copyErr := checksum(root.Open, name)
	logSum, logErr := checksum(os.Open, log)
	return copyErr == nil && logErr == nil && bytes.Equal(copySum, logSum)
}

func checksum(open func(string) (*os.File, error), name string) ([]byte, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// removeWithEmptyFolders removes a file, and the folders below .ci that held nothing else.
func removeWithEmptyFolders(root *os.Root, name string) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(name); dir != ".ci"; dir = path.Dir(dir) {
		if err := root.Remove(dir); err != nil {
			break // it is not empty
		}
	}
	return nil
}

package legacy

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
)

// ErrTaken says that another run's record has that commit and seq.
var ErrTaken = errors.New("another run's record is there")

// maxName keeps a log's file name within every file system's 255 bytes.
const maxName = 200

// Short is the prefix of a commit that names its folder.
func Short(sha string) string { return sha[:min(7, len(sha))] }

// RecordPath is where a run's record is, relative to the checkout's top folder.
func RecordPath(sha string, seq int) string {
	return path.Join(".ci", Short(sha), "runs", strconv.Itoa(seq)+".json")
}

// LogPath is where a node's log is, relative to the checkout's top folder.
func LogPath(sha, node string) string {
	name, platform := api.SplitNodeID(node)
	return path.Join(".ci", Short(sha), fileName(platform), fileName(name)+".log")
}

// fileName keeps a name as it is, unless a recipe's arguments make it a path or too long.
func fileName(name string) string {
	if strings.Trim(name, ".") == "" {
		return "%" + name
	}
	safe := strings.NewReplacer("%", "%25", "/", "%2F", "\x00", "%00").Replace(name)
	if len(safe) > maxName {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s~%x", strings.ToValidUTF8(safe[:maxName], ""), sum[:8])
	}
	return safe
}

// HighestSeq is the highest seq that a commit's records and reservations take, or 0.
func HighestSeq(checkout, sha string) int {
	entries, _ := os.ReadDir(filepath.Join(checkout, path.Dir(RecordPath(sha, 1)))) // no folder, no runs
	highest := 0
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".json")
		if seq, err := strconv.ParseInt(name, 10, 32); ok && err == nil {
			highest = max(highest, int(seq))
		}
	}
	return highest
}

// Read returns a checkout's records, oldest first. Reservations and files that
// are not records are passed over.
func Read(checkout string) ([]api.Record, error) {
	files := os.DirFS(checkout)
	names, err := fs.Glob(files, ".ci/*/runs/*.json")
	if err != nil {
		return nil, err
	}
	var records []api.Record
	for _, name := range names {
		if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("reading the records of %s: %w", checkout, err)
		}
		var r api.Record
		if json.Unmarshal(data, &r) == nil && valid(r) {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b api.Record) int {
		return cmp.Or(cmp.Compare(a.StartedAt, b.StartedAt), cmp.Compare(a.Seq, b.Seq))
	})
	return records, nil
}

// Write puts r in the checkout. It replaces an earlier record of the same run,
// and returns ErrTaken for any other file in that place.
func Write(checkout string, r api.Record) error {
	return place(checkout, RecordPath(r.SHA, r.Seq),
		func(f *os.File) error {
			return json.MarshalWrite(f, r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		},
		func(root *os.Root, temp, name string) error {
			// A link, unlike a rename, fails when the name is taken.
			if err := root.Link(temp, name); !errors.Is(err, fs.ErrExist) {
				return err
			}
			var old api.Record
			if data, err := root.ReadFile(name); err != nil || json.Unmarshal(data, &old) != nil || old.RunID != r.RunID {
				return ErrTaken
			}
			return root.Rename(temp, name)
		})
}

// WriteLog copies the log at source to a node's LogPath, replacing an earlier
// run's. A missing source is an empty log. It is a copy and not a link, so
// that editing it cannot change the catalog.
func WriteLog(checkout, sha, node, source string) error {
	return place(checkout, LogPath(sha, node), func(f *os.File) error {
		log, err := os.Open(source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer log.Close()
		_, err = io.Copy(f, log)
		return err
	}, (*os.Root).Rename)
}

// place fills a temporary file and has commit name it, so that readers never
// see half a file. No symbolic link leads it out of the checkout, and a
// checkout that is gone is not made again.
func place(checkout, name string, fill func(*os.File) error, commit func(root *os.Root, temp, name string) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("writing %s: %w", name, err)
		}
	}()
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), "."+rand.Text())
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer root.Remove(temp) //nolint:errcheck // it is gone after a rename
	if err := errors.Join(fill(f), f.Close()); err != nil {
		return err
	}
	return commit(root, temp, name)
}

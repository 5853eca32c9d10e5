package cifolder

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Writer copies one run's logs and record into its checkout. It logs what it cannot
// write. Any number of goroutines may use it.
type Writer struct {
	run *run.Manifest

	mu    sync.Mutex
	check *ignoreCheck // nil if git could not be started
}

// NewWriter makes a run's Writer, which the caller must Close.
func NewWriter(env environ.Env, m *run.Manifest) *Writer {
	w := &Writer{run: m}
	var err error
	w.check, err = startIgnoreCheck(env, m.RepoRoot)
	w.warn(".ci", err)
	return w
}

// Close ends the Writer's git process. Nothing is written after it.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.check != nil {
		w.check.close()
		w.check = nil
	}
}

// Log copies the sealed log at source, replacing that of an earlier run of the commit. A missing
// source is an empty log. It is a copy and not a link, so that editing it cannot change the catalog.
func (w *Writer) Log(node, source string) {
	fill := func(file io.Writer) error {
		log, err := os.Open(source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer log.Close()
		_, err = io.Copy(file, log)
		return err
	}
	name := legacy.LogPath(w.run.SHA, w.run.Folder, node)
	w.warn(name, w.place(name, fill, (*os.Root).Rename))
}

// Result writes the record of the run, which has ended. It replaces only an earlier record of the same run.
func (w *Writer) Result(row api.Row, nodes []api.Node, debt []api.Debt) {
	fill := func(file io.Writer) error {
		record := legacy.NewRecord(row, nodes, debt)
		return json.MarshalWrite(file, record, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	}
	publish := func(root *os.Root, temp, name string) error {
		// A link, unlike a rename, fails when the name is taken.
		if err := root.Link(temp, name); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if !isRecordOf(root, name, row.RunID) {
			return errors.New("another run's record is there")
		}
		return root.Rename(temp, name)
	}
	name := legacy.RecordPath(row.SHA, row.Seq)
	w.warn(name, w.place(name, fill, publish))
}

func isRecordOf(root *os.Root, name, runID string) bool {
	var record api.Record
	data, err := root.ReadFile(name)
	return err == nil && json.Unmarshal(data, &record) == nil && record.RunID == runID
}

// place fills a temporary file and has publish name it, so that readers never see half a file.
// No symbolic link leads it out of the checkout, and a checkout that is gone is not made again.
func (w *Writer) place(name string, fill func(io.Writer) error, publish func(*os.Root, string, string) error) error {
	temp := path.Join(path.Dir(name), "."+rand.Text())
	if !w.ignored(name) || !w.ignored(temp) {
		return nil
	}
	root, err := os.OpenRoot(w.run.RepoRoot)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer root.Remove(temp) //nolint:errcheck // it is gone after a rename
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return err
	}
	return publish(root, temp, name)
}

func (w *Writer) ignored(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.check != nil && w.check.ignores(name)
}

func (w *Writer) warn(name string, err error) {
	if err != nil {
		slog.Warn("cannot write to the checkout's .ci folder", "run", w.run.ID, "path", name, "error", err)
	}
}

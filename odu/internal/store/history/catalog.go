package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/store/state"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
	"github.com/odu-ci/odu/surfacedaemon"
)

// The files in a run's folder.
const (
	manifestFile = "run.json"
	journalFile  = "events"
	summaryFile  = "summary.json"
	expiredFile  = "expired.json"
	lockFile     = "lock"
)

// ErrClaimed is what Claim and Store return when the run already exists.
var ErrClaimed = errors.New("the run id is already claimed")

// Catalog is the runs under a state folder. Any number of goroutines and
// processes may use one at once.
type Catalog struct{ root string }

// Open prepares a state folder for use. A folder in a newer format is refused
// before anything in it is touched.
func Open(root string) (*Catalog, error) {
	c := &Catalog{root}
	folders := state.Folders{Root: root}
	marked, err := folders.CheckFormat()
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, dir := range []string{"runs", "staging", "commits", "checkouts", "changed", "sockets"} {
		errs = append(errs, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	if !marked {
		errs = append(errs, durable.WriteFile(folders.Format(), fmt.Appendln(nil, api.StorageVersion)))
	}
	for _, err := range errs {
		if err != nil {
			return nil, fmt.Errorf(
				"the state folder cannot be written: %w; fix that, or set ODU_STATE_DIR to another folder", err)
		}
	}
	return c, nil
}

func (c *Catalog) path(id string, names ...string) string {
	return filepath.Join(append([]string{c.root, "runs", id}, names...)...)
}

// Root is the state folder.
func (c *Catalog) Root() string { return c.root }

// RunsDir holds a folder for each run.
func (c *Catalog) RunsDir() string { return filepath.Join(c.root, "runs") }

// Dir is a run's folder.
func (c *Catalog) Dir(id string) string { return c.path(id) }

// LockPath is the lock that a run's writer holds.
func (c *Catalog) LockPath(id string) string { return c.path(id, lockFile) }

// Socket is where a run's coordinator listens.
func (c *Catalog) Socket(id string) (string, error) {
	return surfacedaemon.SocketPath(filepath.Join(c.root, "sockets"), id)
}

// LogPath is where an attempt's log is. The key must be one that the run has.
func (c *Catalog) LogPath(key run.LogKey) string {
	return c.path(key.Run, "attempts", key.Slug, strconv.Itoa(key.Attempt), "log")
}

// Claim creates a run and gives its only journal. The folder appears whole and
// already locked, so whoever finds the lock free knows that the writer is gone.
func (c *Catalog) Claim(m *run.Manifest) (*Journal, error) {
	b, err := c.Batch()
	if err != nil {
		return nil, err
	}
	j, err := b.stage(m)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	j.lock, err = filelock.Try(b.staged.LockPath(m.ID))
	if err == nil {
		err = b.publish(j)
	}
	if err := errors.Join(err, b.Close()); err != nil {
		j.lock.Release()
		j.file.Close()
		return nil, err
	}
	return j, nil
}

// Store is [Batch.Store] for one run.
func (c *Catalog) Store(m *run.Manifest, fill func(*Journal) error) error {
	b, err := c.Batch()
	if err != nil {
		return err
	}
	return errors.Join(b.Store(m, fill), b.Close())
}

// Has reports whether a run has been claimed.
func (c *Catalog) Has(id string) bool {
	_, err := os.Lstat(c.path(id, manifestFile))
	return run.ValidID(id) && !errors.Is(err, fs.ErrNotExist)
}

// Owned reports whether a run's writer is alive.
func (c *Catalog) Owned(id string) bool {
	if !c.Has(id) {
		return false
	}
	lock, err := filelock.Try(c.LockPath(id))
	lock.Release()
	return errors.Is(err, filelock.ErrHeld)
}

// Read folds a stored run. It refuses one that is unknown, expired or in a newer
// format. A run that cannot be read in full comes back with Damage set.
func (c *Catalog) Read(id string) (*Reader, error) {
	if !c.Has(id) {
		return nil, api.Refuse(api.UnknownRun, "there is no run %.80q; list the runs to find its id", id).
			Suggest("odu", "surface", "run_list")
	}
	if _, err := os.Stat(c.path(id, expiredFile)); err == nil {
		return nil, api.Refuse(api.Expired, "run %s has expired and its logs are gone; start a new run", id)
	}
	text, err := os.ReadFile(c.path(id, manifestFile))
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	m, err := decodeManifest(text)
	if newer, ok := errors.AsType[*format.NewerError](err); ok {
		return nil, api.Refuse(api.BadInput, "run %s cannot be opened: %v", id, newer)
	}
	if err != nil || m.ID != id {
		return c.unreadable(id, "its run.json cannot be read"), nil
	}
	r := &Reader{State: NewState(m), catalog: c}
	// What a summary covers is on disk already, and a needless sync can take milliseconds.
	if row, ok := c.Summary(id); ok {
		_, synced, _ := run.ParseCursor(row.Cursor)
		if err := r.Advance(synced); err != nil {
			return r, err
		}
	}
	return r, r.CatchUp()
}

func (c *Catalog) unreadable(id, why string) *Reader {
	r := &Reader{State: NewState(&run.Manifest{ID: id, CreatedAt: run.CreatedAt(id), Mode: api.Strict}), catalog: c}
	r.Damage = why
	return r
}

// IDs lists the folders that may be runs. Has tells which are.
func (c *Catalog) IDs() ([]string, error) { return names(c.RunsDir()) }

func names(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

// Announcements is the folder in which a file named after a run appears when
// that run is created, or changes with no coordinator to say so. The service
// watches it, and removes each file as it looks at the run.
func (c *Catalog) Announcements() string { return filepath.Join(c.root, "changed") }

// Announce tells the service to look at a run.
func (c *Catalog) Announce(id string) {
	// If this fails, the service finds the run when asked for it, or at its next start.
	_ = os.WriteFile(filepath.Join(c.Announcements(), id), nil, 0o600)
}

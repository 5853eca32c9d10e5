package history

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// summary spares the board from folding every finished run.
type summary struct {
	Format int `json:"format"`
	// JournalBytes ties the row to the journal that it came from.
	JournalBytes int64   `json:"journalBytes"`
	Row          api.Row `json:"row"`
}

// Summary is the stored row of a finished or expired run, if it is current.
func (c *Catalog) Summary(id string) (api.Row, bool) {
	row, ok := c.storedRow(id)
	// A row need not have its folder either: see decodeManifest. A run that was started at the top has none.
	if ok && row.Folder == "" && row.Dir != "" {
		data, _ := os.ReadFile(c.path(id, manifestFile))
		m, err := decodeManifest(data)
		if err != nil {
			return row, row.State == api.StateExpired // Read says what is amiss
		}
		row.Folder = m.Folder
	}
	return row, ok
}

func (c *Catalog) storedRow(id string) (api.Row, bool) {
	var finished, expired summary
	if format.ReadFile(c.path(id, summaryFile), &finished) == nil && finished.Row.RunID == id {
		journal, err := os.Stat(c.path(id, journalFile))
		if err == nil && journal.Size() == finished.JournalBytes {
			return finished.Row, true
		}
	}
	err := format.ReadFile(c.path(id, expiredFile), &expired)
	return expired.Row, err == nil
}

// Unreadable is the row for a run that Read could not open.
func (c *Catalog) Unreadable(id string, why error) api.Row {
	return c.unreadable(id, why.Error()).Row()
}

func (r *Reader) summary() summary {
	return summary{Format: api.StorageVersion, JournalBytes: r.offset, Row: r.Row()}
}

// summarise needs the run's lock.
func (r *Reader) summarise() {
	if !r.Final() || r.Damage != "" {
		return
	}
	stored, ok := r.catalog.storedRow(r.Manifest.ID)
	if ok && stored.Cursor == r.Row().Cursor {
		return
	}
	// Without it the run is folded again, which gives the same row.
	_ = durable.WriteJSON(r.catalog.path(r.Manifest.ID, summaryFile), r.summary())
}

// Expire removes a finished run's journal and logs, and leaves a marker that
// tells it from a run that never was. It fails while the run has a writer.
func (c *Catalog) Expire(row api.Row) error {
	lock, err := filelock.Try(c.LockPath(row.RunID))
	if err != nil {
		return err
	}
	defer lock.Release()
	entries, err := names(c.path(row.RunID))
	if err != nil {
		return err
	}
	remove := func() (err error) {
		for _, name := range entries {
			if name != manifestFile && name != expiredFile && name != lockFile {
				err = errors.Join(err, os.RemoveAll(c.path(row.RunID, name)))
			}
		}
		return err
	}
	row.State = api.StateExpired
	marker := summary{Format: api.StorageVersion, Row: row}
	if durable.WriteJSON(c.path(row.RunID, expiredFile), marker) != nil {
		// Pruning is how a full disk gets room, so it cannot need any first.
		if err := errors.Join(remove(), durable.WriteJSON(c.path(row.RunID, expiredFile), marker)); err != nil {
			return err
		}
	}
	defer c.Announce(row.RunID)
	return remove()
}

// Forget removes what is left of an expired run.
func (c *Catalog) Forget(id string) error {
	// Moving it away first means that a crash leaves no half of a run.
	gone := filepath.Join(c.root, "staging", id)
	if err := os.Rename(c.path(id), gone); err != nil {
		return err
	}
	c.Announce(id)
	return os.RemoveAll(gone)
}

// Sweep removes what crashed claims left behind, and the records of commits and
// checkouts that have had no run since the given time.
func (c *Catalog) Sweep(unusedSince time.Time) error {
	return errors.Join(
		durable.RemoveOlder(filepath.Join(c.root, "staging"), time.Now().Add(-time.Hour)),
		durable.RemoveOlder(filepath.Join(c.root, "commits"), unusedSince),
		durable.RemoveOlder(filepath.Join(c.root, "checkouts"), unusedSince),
	)
}

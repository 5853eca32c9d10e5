package history

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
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
	var s summary
	if durable.ReadJSON(c.path(id, summaryFile), &s) == nil && s.Format == api.StorageVersion && s.Row.RunID == id {
		if info, err := os.Stat(c.path(id, journalFile)); err == nil && info.Size() == s.JournalBytes {
			return s.Row, true
		}
	}
	s = summary{}
	err := durable.ReadJSON(c.path(id, expiredFile), &s)
	return s.Row, err == nil
}

// Replay folds an ended run's journal as far as its row tells. It costs half of
// Read, because it only reports that something is amiss, and leaves Read to say what.
func (c *Catalog) Replay(row *api.Row) (*State, bool) {
	m := new(run.Manifest)
	if durable.ReadJSON(c.path(row.RunID, manifestFile), m) != nil || m.ID != row.RunID || m.Format != api.StorageVersion {
		return nil, false
	}
	r := &Reader{State: NewState(m), catalog: c}
	_, seq, _ := run.ParseCursor(row.Cursor)
	return r.State, r.Advance(seq) == nil && r.Seq == seq && r.Final()
}

// Unreadable is the row for a run that Read could not open.
func (c *Catalog) Unreadable(id string, why error) api.Row {
	return c.unreadable(id, why.Error()).Row()
}

// summarise needs the run's lock.
func (r *Reader) summarise() {
	if row, ok := r.catalog.Summary(r.Manifest.ID); !r.Final() || r.Damage != "" || (ok && row.Cursor == r.Row().Cursor) {
		return
	}
	// Without it the run is folded again, which gives the same row.
	_ = durable.WriteJSON(r.catalog.path(r.Manifest.ID, summaryFile), summary{api.StorageVersion, r.offset, r.Row()})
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

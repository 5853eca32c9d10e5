package console

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
)

// prune removes the entries that ended before a time, and names the sessions that lost some.
func (j *journal) prune(before time.Time) (changed []string, _ error) {
	sessions, err := j.sessions()
	errs := []error{err}
	for _, s := range sessions {
		removed, err := j.pruneSession(s, before)
		errs = append(errs, err)
		if removed {
			changed = append(changed, s.Session)
		}
	}
	return changed, errors.Join(errs...)
}

// pruneSession stops at the first entry that stays, so that no offset is given twice while the session lasts.
func (j *journal) pruneSession(s api.ScriptSession, before time.Time) (removed bool, _ error) {
	j.layout.Lock()
	defer j.layout.Unlock()
	dir := filepath.Join(j.dir, s.Session)
	offsets, err := j.offsets(s.Session)
	if err != nil {
		return false, err
	}
	slices.Reverse(offsets)
	for r, err := range j.records(s.Session, offsets) {
		isRecent := max(r.Entry.RequestedAt, r.Entry.SettledAt) > before.UnixMilli()
		if err != nil || isRecent || r.Entry.Status == api.ScriptRunning {
			if removed { // pruning does not make a session the newest
				err = errors.Join(err, os.Chtimes(dir, time.Time{}, time.UnixMilli(s.UpdatedAt)))
			}
			return removed, err
		}
		removed = true
		for _, ending := range []string{largeFile, lockFile, entryFile} {
			if err := os.Remove(j.path(r.place(), ending)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return removed, err
			}
		}
	}
	// What a crash left behind goes too. A newer file is the claim of the next entry, and keeps the folder.
	err = durable.RemoveOlder(dir, before.Add(-time.Minute))
	_ = os.Remove(dir)
	return removed, err
}

package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/format"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

// The files of an entry are SESSION/OFFSET with these endings. Whoever runs the
// script holds the lock, so a running entry whose lock is free is lost.
const (
	entryFile = ".json"
	largeFile = ".data"
	lockFile  = ".lock"
)

// maxPage bounds the stored size of the entries in one answer.
const maxPage = 8 << 20

// place names an entry.
type place struct {
	Session string `json:"session"`
	Offset  int    `json:"offset"`
}

func (p place) String() string { return fmt.Sprintf("%s#%d", p.Session, p.Offset) }

func parsePlace(text string) place {
	session, number, _ := strings.Cut(text, "#")
	offset, _ := strconv.Atoi(number) // no entry has offset 0
	return place{session, offset}
}

// record is an entry as it is stored.
type record struct {
	Format int             `json:"format"`
	Entry  api.ScriptEntry `json:"entry"`
	// Type is the TypeScript type of the result.
	Type string `json:"type,omitzero"`

	size int
}

func (r record) place() place { return place{r.Entry.Session, r.Entry.Offset} }

// journal is the consoles' history. It is safe for concurrent use.
type journal struct {
	dir string
	// probing is held while a reader tries an entry's lock. Without it, a second reader
	// could find the lock taken by the first, and conclude that the script is running.
	probing sync.Mutex
	// layout keeps pruning from removing a folder in which an entry is being claimed.
	layout sync.Mutex
}

func (j *journal) path(at place, ending string) string {
	return filepath.Join(j.dir, at.Session, strconv.Itoa(at.Offset)+ending)
}

// claim takes a session's next offset.
func (j *journal) claim(session string) (place, *filelock.Lock, error) {
	j.layout.Lock()
	defer j.layout.Unlock()
	first, err := j.nextOffset(session)
	if err != nil {
		return place{}, nil, err
	}
	for at := (place{session, first}); ; at.Offset++ {
		lock, err := filelock.Try(j.path(at, lockFile))
		if errors.Is(err, filelock.ErrHeld) {
			continue
		} else if err != nil {
			return place{}, nil, err
		}
		// Another process may have run a whole script here since the listing.
		_, err = os.Stat(j.path(at, entryFile))
		if errors.Is(err, fs.ErrNotExist) {
			return at, lock, nil
		}
		lock.Release()
		if err != nil {
			return place{}, nil, err
		}
	}
}

// nextOffset gives the offset after a session's newest entry. It makes the folder of a new session.
func (j *journal) nextOffset(session string) (int, error) {
	offsets, err := j.offsets(session)
	if err != nil {
		return 0, err
	}
	if len(offsets) > 0 {
		return offsets[0] + 1, nil
	}
	if err := os.MkdirAll(filepath.Join(j.dir, session), 0o700); err != nil {
		return 0, err
	}
	return 1, errors.Join(durable.SyncDir(j.dir), durable.SyncDir(filepath.Dir(j.dir)))
}

func (j *journal) release(at place, lock *filelock.Lock) {
	_ = os.Remove(j.path(at, lockFile)) // pruning removes what is left
	lock.Release()
}

// awaitOwner waits until no process runs the script, or ctx ends.
func (j *journal) awaitOwner(ctx context.Context, at place) {
	if ctx.Err() == nil {
		lock, _ := filelock.Wait(ctx, j.path(at, lockFile)) // the entry says how things stand
		lock.Release()
	}
}

func (j *journal) write(r record) error {
	r.Format = api.StorageVersion
	return durable.WriteJSON(j.path(r.place(), entryFile), r)
}

func (j *journal) writeLarge(at place, data []byte) error {
	return durable.WriteFile(j.path(at, largeFile), data)
}

func (j *journal) large(at place) ([]byte, error) {
	data, err := os.ReadFile(j.path(at, largeFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = api.Refuse(api.Expired, "the result of script %s has expired", at)
	}
	return data, err
}

// read gives an entry as it stands, which is lost if it is stored as running and nobody holds its lock.
func (j *journal) read(at place) (record, error) {
	r, err := j.stored(at)
	if err != nil || r.Entry.Status != api.ScriptRunning {
		return r, err
	}
	j.probing.Lock()
	defer j.probing.Unlock()
	lock, err := filelock.Try(j.path(at, lockFile))
	if errors.Is(err, filelock.ErrHeld) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	defer lock.Release()
	// It may have settled since the first look.
	r, err = j.stored(at)
	if r.Entry.Status == api.ScriptRunning {
		r.Entry.Status = api.ScriptLost
	}
	return r, err
}

// holds reports whether the entry at a place is there, and is that request's. An offset is given again
// after its whole session has been pruned.
func (j *journal) holds(at place, requestID string) (bool, error) {
	r, err := j.read(at)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && r.Entry.RequestID == requestID, err
}

// stored gives a damaged entry as a failed one, so that the rest of its session stays in use.
func (j *journal) stored(at place) (r record, _ error) {
	data, err := os.ReadFile(j.path(at, entryFile))
	if err != nil {
		return r, err
	}
	if err := format.Decode(data, &r); err != nil {
		why := &api.ScriptError{Kind: api.ScriptFault, Message: fmt.Sprintf("the stored entry cannot be read: %v", err)}
		r.Entry = api.ScriptEntry{Session: at.Session, Offset: at.Offset, Status: api.ScriptFailed, Error: why}
	}
	r.size = len(data)
	return r, nil
}

// records passes over the entries that have been pruned since they were listed.
func (j *journal) records(session string, offsets []int) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for _, offset := range offsets {
			r, err := j.read(place{session, offset})
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// entries reads as many as fit in one answer.
func (j *journal) entries(session string, offsets []int) (entries []api.ScriptEntry, _ error) {
	size := 0
	for r, err := range j.records(session, offsets) {
		size += r.size
		if err != nil || size > maxPage {
			return entries, err
		}
		entries = append(entries, r.Entry)
	}
	return entries, nil
}

// offsets lists a session's entries, newest first.
func (j *journal) offsets(session string) (offsets []int, _ error) {
	files, err := readDir(filepath.Join(j.dir, session))
	for _, file := range files {
		if number, ok := strings.CutSuffix(file.Name(), entryFile); ok {
			if offset, err := strconv.Atoi(number); err == nil {
				offsets = append(offsets, offset)
			}
		}
	}
	slices.SortFunc(offsets, func(a, b int) int { return b - a })
	return offsets, err
}

// sessions lists them by their last change, newest first.
func (j *journal) sessions() (sessions []api.ScriptSession, _ error) {
	folders, err := readDir(j.dir)
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && info.IsDir() {
			session := api.ScriptSession{Session: folder.Name(), UpdatedAt: info.ModTime().UnixMilli()}
			sessions = append(sessions, session)
		}
	}
	slices.SortStableFunc(sessions, func(a, b api.ScriptSession) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) })
	return sessions, err
}

func readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

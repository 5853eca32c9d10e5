package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/durable"
	"github.com/odu-ci/odu/odu/internal/run"
)

// A Batch creates runs that have already ended. A crash leaves each whole or
// absent, and none is sure to outlast one before Close. Any number of goroutines
// may call Store, each with another id.
type Batch struct{ catalog, staged *Catalog }

// Batch begins a batch, which the caller must Close.
func (c *Catalog) Batch() (*Batch, error) {
	staging, err := os.MkdirTemp(filepath.Join(c.root, "staging"), "")
	return &Batch{c, &Catalog{staging}}, err
}

// Store creates a run with the events that fill adds. It appears with its
// summary, so nobody takes it for a run to follow.
func (b *Batch) Store(m *run.Manifest, fill func(*Journal) error) error {
	if err := b.stage(m, fill); err != nil {
		return err
	}
	if err := os.Rename(b.staged.path(m.ID), b.catalog.path(m.ID)); errors.Is(err, fs.ErrExist) {
		return ErrClaimed
	} else if err != nil {
		return err
	}
	b.catalog.Announce(m.ID)
	return nil
}

// stage writes the files in place, since nobody sees them yet, and syncs their folder once.
func (b *Batch) stage(m *run.Manifest, fill func(*Journal) error) (err error) {
	dir := b.staged.path(m.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	j := &Journal{Reader: &Reader{State: NewState(m), catalog: b.staged}}
	if j.file, err = createFile(dir, journalFile); err != nil {
		return err
	}
	if err := errors.Join(fill(j), j.Flush(), j.Sync(), j.file.Close()); err != nil {
		return err
	}
	return errors.Join(createJSON(dir, summaryFile, summary{api.StorageVersion, j.offset, j.Row()}),
		createJSON(dir, manifestFile, m), durable.SyncDir(dir))
}

func createFile(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func createJSON(dir, name string, value any) error {
	file, err := createFile(dir, name)
	if err != nil {
		return err
	}
	err = json.MarshalEncode(jsontext.NewEncoder(file, jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
	return errors.Join(err, file.Sync(), file.Close())
}

// Close makes the stored runs durable.
func (b *Batch) Close() error {
	_ = os.RemoveAll(b.staged.root) // Sweep takes what is left
	return durable.SyncDir(filepath.Join(b.catalog.root, "runs"))
}

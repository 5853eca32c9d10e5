package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
)

// A Batch creates runs. A crash leaves each whole or absent, and none is sure to
// outlast one before Close. Any number of goroutines may call Store, each with another id.
type Batch struct{ catalog, staged *Catalog }

// Batch begins a batch, which the caller must Close.
func (c *Catalog) Batch() (*Batch, error) {
	staging, err := os.MkdirTemp(filepath.Join(c.root, "staging"), "")
	return &Batch{c, &Catalog{staging}}, err
}

// Store creates a run that has already ended, with the events that fill adds.
// It appears with its summary, so nobody takes it for a run to follow.
func (b *Batch) Store(m *run.Manifest, fill func(*Journal) error) error {
	j, err := b.stage(m)
	if err != nil {
		return err
	}
	if err := errors.Join(fill(j), j.Flush(), j.Sync(), j.file.Close()); err != nil {
		return err
	}
	if err := createJSON(b.staged.path(m.ID), summaryFile, j.summary()); err != nil {
		return err
	}
	return b.publish(j)
}

// stage makes a run's folder and its empty journal, where nobody sees them.
func (b *Batch) stage(m *run.Manifest) (*Journal, error) {
	dir := b.staged.path(m.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := createFile(dir, journalFile)
	if err != nil {
		return nil, err
	}
	return &Journal{Reader: &Reader{State: NewState(m), catalog: b.staged}, file: file}, nil
}

// publish adds the manifest to a staged run, and moves it into the catalog.
func (b *Batch) publish(j *Journal) error {
	id := j.Manifest.ID
	dir := b.staged.path(id)
	if err := errors.Join(createJSON(dir, manifestFile, j.Manifest), durable.SyncDir(dir)); err != nil {
		return err
	}
	if err := os.Rename(dir, b.catalog.path(id)); errors.Is(err, fs.ErrExist) {
		return ErrClaimed
	} else if err != nil {
		return err
	}
	j.catalog = b.catalog
	b.catalog.Announce(id)
	return nil
}

func createFile(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
}

func createJSON(dir, name string, value any) error {
	file, err := createFile(dir, name)
	if err != nil {
		return err
	}
	encoder := jsontext.NewEncoder(file, jsontext.AllowInvalidUTF8(true))
	err = json.MarshalEncode(encoder, value, json.Deterministic(true))
	return errors.Join(err, file.Sync(), file.Close())
}

// Close makes the stored runs durable.
func (b *Batch) Close() error {
	_ = os.RemoveAll(b.staged.root) // Sweep takes what is left
	return durable.SyncDir(b.catalog.RunsDir())
}

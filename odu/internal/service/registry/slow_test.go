package registry

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

func TestARunThatIsSlowToReadHoldsUpNoOther(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	catalog, err := history.Open(t.TempDir())
	check(err)
	slow, quick := run.NewID(), run.NewID()
	for _, id := range []string{slow, quick} {
		check(catalog.Store(&run.Manifest{Format: api.StorageVersion, ID: id}, func(j *history.Journal) error {
			j.Add(run.Event{Settled: true})
			return nil
		}))
	}
	// A pipe in place of its manifest holds the slow run's reader for as long as the test likes.
	path := filepath.Join(catalog.Dir(slow), "run.json")
	manifest, err := os.ReadFile(path)
	check(errors.Join(err, os.Remove(path), syscall.Mkfifo(path, 0o600)))

	registry := New(t.Context(), catalog, unwatched{}, func() {})
	opened := make(chan *Run)
	for range 2 {
		go func() {
			r, _ := registry.Open(slow) // nil fails the test below
			opened <- r
		}()
	}
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // this returns once a reader is there
	check(err)
	_, err = registry.Open(quick)
	check(err)
	registry.Refresh(quick)

	_, err = pipe.Write(manifest)
	check(errors.Join(err, pipe.Close()))
	if one, other := <-opened, <-opened; one == nil || one != other {
		t.Errorf("those who waited got %p and %p", one, other)
	}
}

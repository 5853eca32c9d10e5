package registry

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

type unwatched struct{}

func (unwatched) Put(string, api.Row) {}
func (unwatched) Delete(string)       {}

func TestARunThatEndsWhileItIsOpenedIsSeenToEnd(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	catalog, err := history.Open(t.TempDir())
	check(err)
	id := run.NewID()
	journal, err := catalog.Claim(&run.Manifest{Format: api.StorageVersion, ID: id})
	check(err)
	reader, err := catalog.Read(id)
	check(err)
	journal.Add(run.Event{Settled: true})
	check(journal.Close())

	opened := newRun(New(t.Context(), catalog, unwatched{}, func() {}), reader)
	if opened.attach() || !opened.Row().Settled {
		t.Errorf("it is %s", opened.Row().State)
	}
}

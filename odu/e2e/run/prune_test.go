package run_test

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func diskUse(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, filepath.Join(dir, "bin")) {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

func TestPruningExpiresRunsAndFreesTheirDisk(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const size = 2 << 20
	noise := make([]byte, size)
	rand.Read(noise)
	repo := w.Justfile("ci:\n    cat noise; false")
	repo.Write("noise", string(noise))
	start := repo.Input(api.StartInput{NoStrict: true})
	old := w.Settle(odutest.Call(w, api.RunStart, start).RunID)
	hold := w.Gate("hold")
	live := w.Justfile(held).Start(api.StartInput{}).RunID
	hold.Reached(1)
	if used := diskUse(w.State); used < 3*size {
		t.Fatalf("the log, the mirror and the workspace hold only %d bytes", used)
	}

	odutest.Same(t, "expired by default", len(odutest.Call(w, api.CatalogPrune, api.PruneInput{}).Expired), 0)
	odutest.Same(t, "a dry run", odutest.Call(w, api.CatalogPrune, api.PruneInput{Days: new(0), DryRun: true}).Expired,
		[]string{old.RunID})
	odutest.Same(t, "the log after a dry run", len(w.Log(old.Failures[0].LogKey)) > size, true)
	odutest.Same(t, "expired", odutest.Call(w, api.CatalogPrune, api.PruneInput{Days: new(0)}).Expired,
		[]string{old.RunID})
	if used := diskUse(w.State); used > size/4 {
		t.Errorf("%d bytes are still in use", used)
	}

	for range 2 {
		odutest.Refused(w, api.Expired, api.RunWait, api.WaitInput{RunID: old.RunID})
		odutest.Refused(w, api.Expired, api.LogRead, api.LogInput{Key: old.Failures[0].LogKey})
		odutest.Refused(w, api.Expired, api.RunRetry, api.RetryInput{RunID: old.RunID, Request: odutest.Request()})
		odutest.Same(t, "the start's receipt", odutest.Call(w, api.RunStart, start).RunID, old.RunID)
		odutest.Same(t, "runs listed", odutest.Call(w, api.RunList, api.ListInput{}).Total, 1)
		w.Exits(0, w.Dir, "web", "--stop")
	}
	hold.Open()
	odutest.Same(t, "the live run passed", w.Settle(live).Passed, true)
	odutest.Same(t, "and can be retried", w.Settle(w.Retry(live, "ci").EffectiveRun).Passed, true)
}

package pipeline_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func read(repo *odutest.Repo, root string) api.Pipeline {
	repo.W.T.Helper()
	return odutest.Call(repo.W, api.PipelineRead, api.PipelineInput{Checkout: repo.Dir, Root: root})
}

// ends writes how a run's nodes stand as "a=ok b=failed", by name.
func ends(w *odutest.World, runID string) string {
	w.T.Helper()
	statuses := w.Statuses(runID)
	var words []string
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		words = append(words, name+"="+string(statuses[name]))
	}
	return strings.Join(words, " ")
}

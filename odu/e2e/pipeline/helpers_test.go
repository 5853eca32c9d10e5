package pipeline_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	odutest.Same(t, "the result", got, want)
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

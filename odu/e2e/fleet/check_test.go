package fleet_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestACheckOverSSHTakesTheSlotOfTheOneThatItReplaces(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	newBox(t, w)
	pool(w, `"box"`)
	held := w.Gate("held")
	repo := w.Repo(map[string]string{"justfile": "ci:\n    mark $(cat state); gate $(cat state)\n", "state": "held"})
	first := repo.Start(api.StartInput{Check: true})
	held.Reached(1)
	odutest.Same(t, "the joined run", repo.Start(api.StartInput{Check: true}).RunID, first.RunID)

	repo.Write("state", "edited")
	second := repo.Start(api.StartInput{Check: true})
	passes(w, second.RunID)
	odutest.Same(t, "the replaced run", second.Replaced, first.RunID)
	odutest.Same(t, "where it ran", attempts(w, second.RunID, "ci"), "ok on box")
	odutest.Same(t, "what ran", w.Marks(), []string{"held", "edited"})
}

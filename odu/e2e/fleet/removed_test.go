package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestARunWhoseStateIsRemovedEndsItsRecipes(t *testing.T) {
	t.Parallel()
	for name, removed := range map[string]string{"the state folder": "", "the runs": "runs"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := odutest.New(t)
			b := newBox(t, w)
			const other = "riscv64-linux"
			w.Hosts(fmt.Sprintf(`{%q: "localhost", %q: {"host": "ci-1", "wrap": ["env"]}}`, odutest.Platform, other))
			held := w.Gate("held")
			w.Justfile("ci:\n    @trap '' TERM; gate held").Start(api.StartInput{})
			held.Reached(2)
			odutest.Check(t, os.RemoveAll(filepath.Join(w.State, removed)))
			w.Quiet()
			b.idle()
		})
	}
}

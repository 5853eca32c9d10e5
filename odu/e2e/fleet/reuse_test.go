//go:build linux

package fleet_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestRemoteLanesAndShardsReuseOnTheirOwnHost(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	host := newBox(t, w)
	pool(w, `{"host": "ci-1", "slots": 2}`)
	repo := w.Repo(map[string]string{"part0": "zero\n", "part1": "one\n", "justfile": odutest.Dedent(`
		[metadata("ci", "odu:cache")]
		ci: test
		[metadata("odu:shard=2")]
		test:
		    @cat part$ODU_SHARD_INDEX
	`)})
	shards := func() string {
		run := repo.Start(api.StartInput{}).RunID
		passes(w, run)
		host.idle()
		var words []string
		for _, n := range w.Frame(run).Nodes {
			if n.Kind == api.ShardNode {
				words = append(words, strings.TrimSpace(w.Log(n.LogKey))+": "+n.RanBecause)
			}
		}
		return strings.Join(words, "\n")
	}
	shards()
	repo.Commit(map[string]string{"part1": "edited\n"})
	odutest.Same(t, "the shards", shards(), "zero: \nedited: part1 changed.")
	odutest.Says(t, w.Exits(0, repo.Dir, "why", "test").Stdout, "  part0\n", "  part1\n")
}

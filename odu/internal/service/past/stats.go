package past

import (
	"cmp"
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// maxFlakyTests is how many of a recipe's flaky tests are named.
const maxFlakyTests = 10

// Stats sums up each recipe over finished runs, the slowest first. With results, it adds its result in each run.
func (r *Reader) Stats(rows []*api.Row, results bool) []api.RecipeStats {
	digests := r.digestAll(rows)
	recipes := map[string]bool{}
	for _, d := range digests {
		for id, result := range d {
			if result.kind == api.RecipeNode {
				recipes[id] = true
			}
		}
	}
	var all []api.RecipeStats
	for id := range recipes {
		stats := recipeStats(id, rows, digests)
		if !results {
			stats.Results = nil
		}
		all = append(all, stats)
	}
	slices.SortFunc(all, func(a, b api.RecipeStats) int {
		return cmp.Or(cmp.Compare(b.MedianMs, a.MedianMs), cmp.Compare(a.Node, b.Node))
	})
	return all
}

func recipeStats(id string, rows []*api.Row, digests []Digest) api.RecipeStats {
	stats := api.RecipeStats{Node: id, Results: make([]api.RecipeResult, len(rows))}
	var times []int64
	byContent := map[string][]*result{}
	for i, d := range digests {
		r := d[id]
		if r == nil {
			continue
		}
		stats.Results[i] = r.latest
		stats.Passes += r.passes
		stats.Failures += r.failures
		stats.Reused += r.reused
		times = append(times, r.passesMs...)
		if row := rows[i]; row.ContentSHA != "" && row.Mode != api.InPlace && !row.Scope.NoDeps {
			byContent[row.ContentSHA] = append(byContent[row.ContentSHA], r)
		}
	}
	if len(times) > 0 {
		slices.Sort(times)
		stats.MedianMs, stats.SlowestMs = times[len(times)/2], times[len(times)-1]
	}
	stats.Flaky, stats.FlakyTests = flakiness(byContent)
	return stats
}

// flakiness counts the failures on those contents that also have a pass, and their tests.
func flakiness(byContent map[string][]*result) (failures int, tests []api.FlakyTest) {
	counts := map[test]int{}
	for _, results := range byContent {
		if !slices.ContainsFunc(results, func(r *result) bool { return r.passes > 0 }) {
			continue
		}
		for _, r := range results {
			failures += r.failures
			for _, s := range r.signatures {
				for _, t := range s.tests {
					counts[t]++
				}
			}
		}
	}
	for t, count := range counts {
		tests = append(tests, api.FlakyTest{Name: t.name, File: t.file, Failures: count})
	}
	slices.SortFunc(tests, func(a, b api.FlakyTest) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File))
	})
	return failures, tests[:min(len(tests), maxFlakyTests)]
}

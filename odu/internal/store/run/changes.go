package run

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
)

// MaxChangedPaths is how many paths a Changes event lists.
const MaxChangedPaths = 100

// Changes says how a lane's workspace differed from the content when the lane gave it up.
type Changes struct {
	Lane string `json:"lane"` // its setup node
	// Patch names the patch among the run's files, unless it is withheld.
	Patch string `json:"patch,omitzero"`
	api.Changes
}

// SumChanges puts lanes' changes together, with at most limit paths. Without any it gives nil.
func SumChanges(all []Changes, limit int) *api.Changes {
	if len(all) == 0 {
		return nil
	}
	var sum api.Changes
	for _, lane := range all {
		sum.Files = max(sum.Files, lane.Files)
		sum.Paths = append(sum.Paths, lane.Paths...)
		if lane.Withheld != "" {
			sum.Withheld = lane.Withheld
		}
	}
	slices.Sort(sum.Paths)
	sum.Paths = slices.Compact(sum.Paths)
	sum.Files = max(sum.Files, len(sum.Paths))
	sum.Paths = sum.Paths[:min(len(sum.Paths), limit)]
	return &sum
}

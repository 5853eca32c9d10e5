package text

import (
	"fmt"

	"github.com/odu-ci/odu/odu/api"
)

// Reused says where a node's pass comes from.
func Reused(from api.ReusedFrom) string {
	return fmt.Sprintf("reused from %s, saving %s", Inline(from.Name), Duration(from.SavedMs))
}

// RanBecause says why a node was not reused, or is "".
func RanBecause(r api.Reuse) string {
	if r.RanBecause == "" {
		return ""
	}
	return Dim.Of(Inline(r.RanBecause))
}

// Savings follows a run's counts, and is "" if nothing was reused.
func Savings(s api.Savings) string {
	if s.Reused == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d reused, %s saved)", s.Reused, Duration(s.SavedMs))
}

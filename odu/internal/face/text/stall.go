package text

import (
	"time"

	"github.com/odu-ci/odu/odu/api"
)

// Stall describes the signs that a running recipe hangs, or is "" if there are none.
func Stall(stall api.Stall, usualMs int64) string {
	var silent, overdue string
	if stall.SilentSince != 0 {
		silent = "silent for " + Duration(time.Now().UnixMilli()-stall.SilentSince)
	}
	if stall.Overdue {
		overdue = "far past its usual " + Duration(usualMs)
	}
	return Join(", ", silent, overdue)
}

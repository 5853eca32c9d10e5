package text

import (
	"fmt"

	"github.com/odu-ci/odu/odu/api"
)

// History describes whose a failure is, in one line.
func History(h api.FailureHistory) string {
	base := api.ShortSHA(h.Base)
	switch h.Kind {
	case api.HistoryKnown:
		return fmt.Sprintf("known: it failed in the same way at %s, in run %s", base, h.RunName)
	case api.HistoryFlaky:
		return fmt.Sprintf("flaky: it failed %d of %d times on this content, and passed in run %s",
			h.Failures, h.Failures+h.Passes, h.RunName)
	case api.HistoryNew:
		return fmt.Sprintf("new: it did not fail in this way at %s, in run %s", base, h.RunName)
	case api.HistoryUnknown:
		if h.Base != "" {
			command := api.CommandLine(h.Suggestion...)
			return fmt.Sprintf("unknown: it has no result at %s; to find out: %s", base, command)
		}
	}
	return "unknown: there is no earlier commit to compare it with"
}

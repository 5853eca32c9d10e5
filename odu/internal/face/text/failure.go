package text

import (
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// FirstPlace is where to look first for a failure's cause, or "".
func FirstPlace(f api.Failure) string {
	for _, t := range f.Tests {
		if t.File != "" {
			return Place(t)
		}
	}
	return ""
}

// InLogOrder puts an excerpt's report back among the log's last lines, if it stood there in one piece.
// That is easier to read, but no longer starts with the cause, so it suits only an excerpt that is shown whole.
func InLogOrder(excerpt string) string {
	report, end, _ := strings.Cut(excerpt, "\n\n"+api.ExcerptTailMark)
	around := strings.Split(end, "\n"+api.ExcerptReportMark+"\n")
	if len(around) != 2 {
		return excerpt
	}
	return around[0] + "\n" + report + "\n" + around[1]
}

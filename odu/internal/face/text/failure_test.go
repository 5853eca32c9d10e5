package text_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func TestAReportGoesBackToItsPlaceInTheLogIfThatIsKnown(t *testing.T) {
	const report, here = "--- FAIL: TestA\n\n" + api.ExcerptTailMark, "\n" + api.ExcerptReportMark + "\n"
	if got := text.InLogOrder(report + "go test" + here + "FAIL"); got != "go test\n--- FAIL: TestA\nFAIL" {
		t.Errorf("got %q", got)
	}
	for _, excerpt := range []string{"no report", report + "FAIL", report + "a" + here + "b" + here + "c"} {
		if got := text.InLogOrder(excerpt); got != excerpt {
			t.Errorf("%q became %q", excerpt, got)
		}
	}
}

package api_test

import (
	"flag"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface/compat"
)

var release = flag.Bool("release", false, "record the API as released")

func TestTheReleasedAPIStillHolds(t *testing.T) {
	compat.Check(t, api.Private, "testdata/released.json", *release)
}

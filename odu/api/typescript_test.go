package api_test

import (
	"flag"
	"os"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

var updateTypes = flag.Bool("update-types", false, "rewrite the browser app's generated types")

func TestBrowserTypesAreCurrent(t *testing.T) {
	const path = "../../web/src/odu.gen.ts"
	want, err := tsgen.Module(api.Offered)
	if err != nil {
		t.Fatal(err)
	}
	if *updateTypes {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("web/src/odu.gen.ts is stale (%v): run `npm run generate`", err)
	}
}

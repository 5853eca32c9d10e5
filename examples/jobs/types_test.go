package main

import (
	"flag"
	"os"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/surface/compat"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestThePagesTypesAreCurrent(t *testing.T) {
	const path = "page/src/jobs.gen.ts"
	want, err := tsgen.Module(forOperators)
	exampletest.Check(t, err)
	if *update {
		exampletest.Check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale: run go test -run Types -update", path)
	}
}

func TestOlderClientsStillWork(t *testing.T) {
	compat.Check(t, forOperators, "testdata/api.json", *update)
}

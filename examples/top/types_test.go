package main

import (
	"flag"
	"os"
	"testing"

	"github.com/odu-ci/odu/examples/internal/exampletest"
	"github.com/odu-ci/odu/examples/top/monitor"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

var update = flag.Bool("update", false, "rewrite the page's types")

func TestThePagesTypesAreCurrent(t *testing.T) {
	const path = "page/src/top.gen.ts"
	want, err := tsgen.Module(monitor.Public)
	exampletest.Check(t, err)
	if *update {
		exampletest.Check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale: run go test -run Types -update", path)
	}
}

package justfile_test

import (
	"flag"
	"testing"
)

// The cases are the same on every run, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines the flag
	_ = flag.Set("rapid.checks", "60")
	m.Run()
}

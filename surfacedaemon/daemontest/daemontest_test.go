package daemontest_test

import "testing"

func TestTheExample(t *testing.T) {
	if got := startUnit(t); got != "active\n" {
		t.Errorf("got %q", got)
	}
}

package remotetest_test

import "testing"

func TestTheExample(t *testing.T) {
	if got := logIn(t); got != "logged in\n" {
		t.Errorf("got %q", got)
	}
}

package process

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheEndOfAPipeIsKnownOnEachSystem(t *testing.T) {
	for _, c := range []struct {
		what    string
		events  int16
		writers bool
	}{
		{"an empty pipe that is held", 0, true},
		{"a held pipe with bytes in it", unix.POLLIN, true},
		{"the end, on Linux", unix.POLLHUP, false},
		{"the end, on macOS", unix.POLLIN | unix.POLLHUP, false},
	} {
		if got := hasWriters(c.events); got != c.writers {
			t.Errorf("%s: hasWriters is %v", c.what, got)
		}
	}
}

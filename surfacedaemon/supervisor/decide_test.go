package supervisor

import (
	"testing"

	"github.com/odu-ci/odu/surfacedaemon"
)

func TestDecide(t *testing.T) {
	want := surfacedaemon.Identity{SurfaceVersion: "1.2", BuildID: "a"}
	answering := func(version, build string, pid int) observation {
		return observation{
			Held:  true,
			PID:   pid,
			Hello: &surfacedaemon.Hello{PID: 7, Identity: surfacedaemon.Identity{SurfaceVersion: version, BuildID: build}},
		}
	}
	for i, c := range []struct {
		seen observation
		want decision
	}{
		{observation{}, vacant},
		{observation{Held: true, PID: 7}, busy},
		{answering("1.2", "a", 7), adopt},
		{answering("1.2", "a", 0), adopt},
		{answering("1.10", "b", 7), otherBuild},
		{answering("1.1", "a", 7), incompatible},
		{answering("2.2", "a", 7), incompatible},
		{answering("", "a", 7), incompatible},
		{answering("1.2", "a", 8), stranger},
		{observation{Hello: answering("1.2", "a", 7).Hello}, stranger},
	} {
		if got := decide(want, c.seen); got != c.want {
			t.Errorf("case %d: %s, want %s", i, got, c.want)
		}
	}
	want.BuildID = ""
	if got := decide(want, answering("1.2", "b", 7)); got != adopt {
		t.Errorf("with no build id of our own: %s", got)
	}
}

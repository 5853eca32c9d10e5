package supervisor

import (
	"fmt"

	"github.com/odu-ci/odu/surfacedaemon"
)

// An observation is one look at a home.
type observation struct {
	Held  bool                 // a process holds the lock
	PID   int                  // which one, by the kernel's word; not positive if it is out of sight
	Hello *surfacedaemon.Hello // the answer on the socket, or nil
}

// A decision is what to do about an observation.
type decision string

// The decisions.
const (
	vacant       decision = "vacant"       // nothing runs
	busy         decision = "busy"         // a daemon is starting, stopping or wedged
	adopt        decision = "adopt"        // compatible, and not known to be another build
	otherBuild   decision = "other build"  // compatible: use it, and tell the user
	incompatible decision = "incompatible" // refuse until the user upgrades
	stranger     decision = "foreign"      // what answers is not this home's daemon: refuse, signal nothing
)

// decide is the supervisor's whole policy. No observation makes it replace a
// daemon, so two builds can never take turns at ousting each other.
func decide(want surfacedaemon.Identity, seen observation) decision {
	switch hello := seen.Hello; {
	case hello == nil && seen.Held:
		return busy
	case hello == nil:
		return vacant
	case !seen.Held || (seen.PID > 0 && seen.PID != hello.PID):
		return stranger
	case !Compatible(want.SurfaceVersion, hello.SurfaceVersion):
		return incompatible
	case want.BuildID != "" && want.BuildID != hello.BuildID:
		return otherBuild
	}
	return adopt
}

// Compatible reports whether a "major.minor" version serves a client that wants
// another: the major numbers are equal, and the minor one is no lower.
func Compatible(want, running string) bool {
	var wantMajor, wantMinor, major, minor int
	if _, err := fmt.Sscanf(want+" "+running, "%d.%d %d.%d", &wantMajor, &wantMinor, &major, &minor); err != nil {
		return want == running
	}
	return major == wantMajor && minor >= wantMinor
}

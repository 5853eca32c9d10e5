package supervisor

import (
	"fmt"

	"github.com/odu-ci/odu/surfacedaemon"
)

// An Observation is one look at a home.
type Observation struct {
	Held  bool                 // a process holds the gate
	PID   int                  // which one, by the kernel's word; not positive if it is out of sight
	Hello *surfacedaemon.Hello // the answer on the socket, or nil
}

// A Decision is what to do about an [Observation].
type Decision string

// The decisions.
const (
	Start        Decision = "start"        // nothing runs
	Wait         Decision = "wait"         // a daemon is starting, stopping or wedged
	Adopt        Decision = "adopt"        // compatible, and not known to be another build
	OtherBuild   Decision = "other build"  // compatible: use it, and tell the user
	Incompatible Decision = "incompatible" // refuse until the user upgrades
	Foreign      Decision = "foreign"      // what answers is not this home's daemon: refuse, signal nothing
)

// Decide is the supervisor's whole policy. No observation makes it replace a
// daemon, so two builds can never take turns at ousting each other.
func Decide(want surfacedaemon.Identity, seen Observation) Decision {
	switch hello := seen.Hello; {
	case hello == nil && seen.Held:
		return Wait
	case hello == nil:
		return Start
	case !seen.Held || (seen.PID > 0 && seen.PID != hello.PID):
		return Foreign
	case !Compatible(want.SurfaceVersion, hello.SurfaceVersion):
		return Incompatible
	case want.BuildID != "" && want.BuildID != hello.BuildID:
		return OtherBuild
	}
	return Adopt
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

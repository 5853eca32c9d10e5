package api

import "github.com/odu-ci/odu/surface"

// The verbs on hosts.
var (
	VenueProbe = surface.NewProcedure[ProbeInput, Venues](Odu, "venue.probe",
		"List the hosts that runs can use: whether each answers, and who holds its slots.", surface.ReadOnly())
	VenueHold = surface.NewProcedure[HoldInput, Holds](Odu, "venue.hold",
		"Keep a slot on each platform for one checkout's runs, so that they never queue. "+
			"It answers held or waiting at once, "+
			"and lasts until venue_release. Repeating it is harmless.")
	VenueRelease = surface.NewProcedure[ReleaseInput, Released](Odu, "venue.release",
		"Give back the slots that venue_hold keeps for a checkout. A run that is using one finishes first.")
)

// ProbeInput asks about hosts.
type ProbeInput struct {
	Platforms []string `json:"platforms,omitzero" doc:"Only these platforms; by default all that have hosts."`
	HostsFile string   `json:"hostsFile,omitzero" doc:"Absolute path of a hosts file to use instead of the caller's."`
}

// Venues describes the hosts.
type Venues struct {
	HostsSource string  `json:"hostsSource" doc:"The hosts file, or \"default\" when there is none."`
	Hosts       []Venue `json:"hosts"`
}

// VenueState is how a host stands.
type VenueState string

// The states of a host.
const (
	VenueFree        VenueState = "free"        // at least one slot is
	VenueBusy        VenueState = "busy"        // every slot is held
	VenueUnreachable VenueState = "unreachable" // see Detail
	VenueUnprobed    VenueState = "unprobed"    // an exec host with room left; asking it would submit a job
)

// Enum lists the states.
func (VenueState) Enum() []string {
	return names(VenueFree, VenueBusy, VenueUnreachable, VenueUnprobed)
}

// Venue is one host of one platform.
type Venue struct {
	Platform string       `json:"platform"`
	Host     string       `json:"host"`
	State    VenueState   `json:"state"`
	Slots    int          `json:"slots"`
	Holders  []SlotHolder `json:"holders" doc:"One for each slot that is held."`
	Detail   string       `json:"detail,omitzero" doc:"Why the host cannot be used."`
}

// SlotHolder says who has a slot, in their own words.
type SlotHolder struct {
	Holder  string `json:"holder" doc:"user@machine."`
	Run     string `json:"run,omitzero" doc:"The run, as sha7#seq; absent for a hold."`
	SinceMs int64  `json:"sinceMs"`
}

// HoldInput asks to keep slots for a checkout.
type HoldInput struct {
	Checkout  string   `json:"checkout" doc:"Absolute path of the checkout."`
	Platforms []string `json:"platforms,omitzero" doc:"By default all that have hosts."`
	NoWait    bool     `json:"noWait,omitzero" doc:"Answer busy instead of queueing when every slot is taken."`
	HostsFile string   `json:"hostsFile,omitzero" doc:"Absolute path of a hosts file to use instead of the caller's."`
}

// HoldStatus is how a hold stands.
type HoldStatus string

// The states of a hold. After the last two nothing is held or queued.
const (
	HoldHeld    HoldStatus = "held"
	HoldAlready HoldStatus = "already" // held before this call
	HoldWaiting HoldStatus = "waiting"
	HoldBusy    HoldStatus = "busy" // only with noWait
	HoldFailed  HoldStatus = "failed"
)

// Enum lists the states.
func (HoldStatus) Enum() []string {
	return names(HoldHeld, HoldAlready, HoldWaiting, HoldBusy, HoldFailed)
}

// Hold is one platform's hold.
type Hold struct {
	Platform      string      `json:"platform"`
	Status        HoldStatus  `json:"status"`
	Host          string      `json:"host,omitzero" doc:"Where the slot is, once it is held."`
	HolderPID     int         `json:"holderPid,omitzero" doc:"The process on this machine that keeps the hold."`
	WaitingBehind *SlotHolder `json:"waitingBehind,omitzero"`
	Message       string      `json:"message"`
}

// Holds answers a HoldInput.
type Holds struct {
	OK      bool   `json:"ok" doc:"No platform is busy or failed."`
	Results []Hold `json:"results"`
}

// ReleaseInput asks to end a checkout's holds.
type ReleaseInput struct {
	Checkout  string   `json:"checkout" doc:"Absolute path of the checkout."`
	Platforms []string `json:"platforms,omitzero" doc:"By default all that it holds or waits for."`
}

// Released answers a ReleaseInput.
type Released struct {
	Platforms []string `json:"platforms" doc:"Those that had a hold."`
}

package api

// Readiness is whether the service takes requests.
type Readiness string

// The states of the service.
const (
	Starting Readiness = "starting"
	Ready    Readiness = "ready"
	Draining Readiness = "draining"
)

// Enum lists the states.
func (Readiness) Enum() []string { return names(Starting, Ready, Draining) }

// Identity says which process serves, and what it speaks and stores.
type Identity struct {
	PID             int    `json:"pid"`
	StartedAt       int64  `json:"startedAt"`
	Home            string `json:"home"`
	Origin          string `json:"origin"`
	ProtocolVersion string `json:"protocolVersion"`
	StorageVersion  int    `json:"storageVersion"`
}

// Build identifies a build of Odu.
type Build struct {
	OduVersion string `json:"oduVersion"`
	Commit     string `json:"commit"`
	BuildID    string `json:"buildId"`
}

// ServiceState holds the service's Readiness.
type ServiceState struct {
	State Readiness `json:"state"`
}

// ServiceInfo describes the running service.
type ServiceInfo struct {
	Identity  Identity     `json:"identity"`
	Build     Build        `json:"build"`
	Readiness ServiceState `json:"readiness"`
}

// ImportInput asks to copy a checkout's `.ci` records into the catalog.
type ImportInput struct {
	Checkout string `json:"checkout" doc:"Absolute path of the checkout."`
	DryRun   bool   `json:"dryRun,omitzero" doc:"Only say what would be imported."`
}

// ImportResult says what an import did.
type ImportResult struct {
	Imported []string `json:"imported" doc:"The new runs."`
	Skipped  int      `json:"skipped" doc:"Records that were imported before, or that this Odu wrote."`
	DryRun   bool     `json:"dryRun"`
}

// PruneInput asks to remove old runs.
type PruneInput struct {
	Days   *int `json:"days,omitzero" jsonschema:"minimum=0,maximum=36500" doc:"Remove runs that finished more than this many days ago; 30 by default."`
	DryRun bool `json:"dryRun,omitzero" doc:"Only say what would be removed."`
}

// PruneResult says what a prune did.
type PruneResult struct {
	Expired []string `json:"expired" doc:"The runs whose journals and logs were removed."`
	Kept    int      `json:"kept"`
	DryRun  bool     `json:"dryRun"`
}

package api

// WaitKind is a thing that a node waits for before it starts.
type WaitKind string

// WaitedForHost is the wait for a lane's setup, which includes its time in the queue for a slot.
const (
	WaitedForDependency WaitKind = "dependency"
	WaitedForLock       WaitKind = "lock"
	WaitedForJob        WaitKind = "job"
	WaitedForHost       WaitKind = "host"
)

// Enum lists the kinds.
func (WaitKind) Enum() []string {
	return names(WaitedForDependency, WaitedForLock, WaitedForJob, WaitedForHost)
}

// WaitedFor is the last thing that kept an attempt from starting. To follow
// Node back from the attempt that ended last gives the run's critical path.
type WaitedFor struct {
	Kind    WaitKind `json:"kind"`
	Node    string   `json:"node,omitzero" doc:"The last node of this run whose end it waited for."`
	Attempt int      `json:"attempt,omitzero" doc:"That node's attempt."`
	Lock    string   `json:"lock,omitzero" doc:"The name of the odu:lock."`
	Outside bool     `json:"outside,omitzero" doc:"After that node, another run still had the lock or the job."`
}

// Stall is what suggests that a running recipe hangs. Its zero value says that nothing does.
type Stall struct {
	SilentSince int64 `json:"silentSince,omitzero" doc:"When it last wrote anything, if that is long ago."`
	Overdue     bool  `json:"overdue,omitzero" doc:"It is far past its usual time."`
}

// StalledNode is a running node that may hang.
type StalledNode struct {
	Node      string `json:"node"`
	StartedAt int64  `json:"startedAt"`
	UsualMs   int64  `json:"usualMs,omitzero"`
	Stall
}

// Stalled describes an attempt at a node, and reports whether it may hang.
func (a Attempt) Stalled(node string) (StalledNode, bool) {
	if a.Stall == (Stall{}) || a.StartedAt == nil {
		return StalledNode{}, false
	}
	return StalledNode{Node: node, StartedAt: *a.StartedAt, UsualMs: a.UsualMs, Stall: a.Stall}, true
}

package api

import "strings"

// Status is where one attempt at a node stands.
type Status string

// Failed is the recipe's own failure or timeout. Errored is the machinery's.
// Lost means that the run's coordinator died, so the result is unknown.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	OK        Status = "ok"
	Failed    Status = "failed"
	Errored   Status = "errored"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
	Lost      Status = "lost"
)

// Enum lists the statuses.
func (Status) Enum() []string {
	return names(Pending, Running, OK, Failed, Errored, Skipped, Cancelled, Lost)
}

// Done reports whether the attempt has ended.
func (s Status) Done() bool { return s != Pending && s != Running }

// Passed reports whether the attempt counts towards a pass, and lets its dependants start.
func (s Status) Passed() bool { return s == OK }

// Red reports whether the attempt is a failure to act on.
func (s Status) Red() bool { return s == Failed || s == Errored }

// SetupName is the name of the node that starts each lane.
const SetupName = "_ci-setup"

// NodeID joins a node's name and platform.
func NodeID(name, platform string) string { return name + "@" + platform }

// NodeIDs gives the ids of nodes, in their order.
func NodeIDs(nodes []Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}

// SplitNodeID is the reverse of NodeID. Arguments in a name may hold "@", so
// the last one counts.
func SplitNodeID(id string) (name, platform string) {
	at := strings.LastIndexByte(id, '@')
	if at < 0 || strings.HasSuffix(id, ")") { // then the @ is in a recipe's argument
		return id, ""
	}
	return id[:at], id[at+1:]
}

// NodeKind tells recipes from the nodes that serve them.
type NodeKind string

// A ShardNode is one part of a sharded recipe, and a SupportNode is a
// prerequisite repeated on that shard's own lane.
const (
	RecipeNode  NodeKind = "recipe"
	SetupNode   NodeKind = "setup"
	ShardNode   NodeKind = "shard"
	SupportNode NodeKind = "support"
)

// Enum lists the kinds.
func (NodeKind) Enum() []string { return names(RecipeNode, SetupNode, ShardNode, SupportNode) }

// Attempt is one try at a node.
type Attempt struct {
	Attempt     int    `json:"attempt" doc:"Counts from 1."`
	Status      Status `json:"status"`
	ExitCode    *int   `json:"exitCode"`
	Signal      string `json:"signal,omitzero"`
	TimedOut    bool   `json:"timedOut,omitzero"`
	ReadyAt     int64  `json:"readyAt,omitzero" doc:"When its dependencies let it start; from then to startedAt it waited for a job or a lock."`
	StartedAt   *int64 `json:"startedAt"`
	DurationMs  *int64 `json:"durationMs"`
	Host        string `json:"host"`
	LogKey      string `json:"logKey"`
	LogBytes    int64  `json:"logBytes,omitzero" doc:"Known once the attempt has ended."`
	LogComplete bool   `json:"logComplete,omitzero" doc:"The attempt has ended and its log holds all of its output."`
	Reuse
	ArtifactCounts

	WaitedFor WaitedFor `json:"waitedFor,omitzero" doc:"The last thing that kept it from starting."`
	UsualMs   int64     `json:"usualMs,omitzero" doc:"How long the node has usually taken to pass."`
	Stall
}

// Node is a node of a run. Its own fields describe the latest attempt.
type Node struct {
	ID    string   `json:"id"`
	Kind  NodeKind `json:"kind"`
	Needs []string `json:"needs" doc:"The nodes that it waits for."`
	Shard *Shard   `json:"shard,omitzero"`
	Attempt
	Attempts        []Attempt `json:"attempts" doc:"Every attempt, oldest first, the latest included."`
	Failure         *Failure  `json:"failure,omitzero" doc:"The diagnosis, while the latest attempt is red."`
	EarlierFailures []Failure `json:"earlierFailures,omitempty" doc:"The diagnoses of the attempts before it; at most the last 10."`
}

// Shard places a node in a sharded recipe.
type Shard struct {
	Of    string `json:"of" doc:"The sharded recipe's node, which passes when every shard does."`
	Index int    `json:"index" doc:"Counts from 0."`
	Total int    `json:"total"`
}

// LanePhase is where a lane stands.
type LanePhase string

// The phases of a lane.
const (
	LaneQueued       LanePhase = "queued"
	LaneProvisioning LanePhase = "provisioning"
	LaneRunning      LanePhase = "running"
	LaneClosed       LanePhase = "closed"
)

// Enum lists the phases.
func (LanePhase) Enum() []string { return names(LaneQueued, LaneProvisioning, LaneRunning, LaneClosed) }

// Lane is one workspace on one host.
type Lane struct {
	Setup    string    `json:"setup" doc:"The lane's setup node, which also names it."`
	Platform string    `json:"platform"`
	Phase    LanePhase `json:"phase"`
	Pool     []string  `json:"pool" doc:"The hosts that it may run on."`
	Host     string    `json:"host,omitzero"`
	Position int       `json:"position,omitzero" doc:"Its place in the queue for a slot, from 1."`
	// Workspace is empty until the lane is set up.
	Workspace string `json:"workspace,omitzero" doc:"The top of its tree, on its host. A later run may use it again."`
}

// NodesInput names the run whose nodes to follow.
type NodesInput struct {
	RunID    string `json:"runId" doc:"The run."`
	Selector string `json:"selector,omitzero" doc:"Only the nodes that this names."`
}

// FrameKind tells a snapshot from a change.
type FrameKind string

// A Snapshot replaces all that the reader holds. A Delta replaces the nodes
// that it lists and appends those that are new.
const (
	Snapshot FrameKind = "snapshot"
	Delta    FrameKind = "delta"
)

// Enum lists the kinds.
func (FrameKind) Enum() []string { return names(Snapshot, Delta) }

// NodesFrame is one frame of the nodes stream. Only Nodes is partial in a
// delta. The stream ends after a frame with Done, unless the run lingers.
type NodesFrame struct {
	Kind      FrameKind `json:"kind"`
	State     RunState  `json:"state"`
	Done      bool      `json:"done" doc:"The run has settled or lost its owner."`
	Nodes     []Node    `json:"nodes"`
	Inherited []Node    `json:"inherited,omitempty" doc:"In a snapshot of a relaunched retry: each node's latest result in the earlier runs. A node of this run with the same id replaces it."`
	Lanes     []Lane    `json:"lanes"`
	Run       Row       `json:"run"`
	Debt      []Debt    `json:"debt"`
}

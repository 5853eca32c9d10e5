// Package worker runs one lane's recipes on one machine. It holds both ends of
// the worker's surface: [Main] is the worker process, and [Link] and [Lane] are
// the coordinator's side. A local worker and a remote one are the same program.
package worker

import (
	"errors"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
	"github.com/odu-ci/odu/surface"
)

// Spec says what a lane runs on.
type Spec struct {
	RunID    string            `json:"runId"`
	Platform string            `json:"platform"`
	Store    workspace.Store   `json:"store"` // the coordinator's
	Content  workspace.Content `json:"content"`
	// Checkout is the top of the user's working tree, and Dir the folder in it where just starts.
	Checkout string `json:"checkout"`
	Dir      string `json:"dir"`
	// Justfile is the one that just finds from there, which the content must have.
	Justfile string `json:"justfile"`
	// InPlace runs in Checkout itself. Of Content it needs only the SHA.
	InPlace bool `json:"inPlace"`
	// NoStrict turns on odu:keep and odu:copy.
	NoStrict bool     `json:"noStrict"`
	Root     string   `json:"root"` // the root recipe, or "" for the justfile's own
	Wrap     []string `json:"wrap"`
	// Env is the run's environment. Only the variables in PassEnv leave this machine.
	Env      environ.Env `json:"env"`
	PassEnv  []string    `json:"-"`
	LocksDir string      `json:"locksDir"`
	// LaneLog gets what background processes write after their node has ended.
	LaneLog string `json:"-"`
}

// Job is one attempt of one node.
type Job struct {
	Task       pipeline.Task `json:"task"`
	Node       string        `json:"node"`
	Attempt    int           `json:"attempt"`
	ShardIndex int           `json:"shardIndex,omitzero"`
	ShardTotal int           `json:"shardTotal,omitzero"` // 0 unless it is sharded
	LogPath    string        `json:"logPath,omitzero"`    // on the coordinator's machine
}

// Exit is how a Job ended. With TimedOut or Stopped, Code means nothing.
type Exit struct {
	Code     int            `json:"code,omitzero"`
	Signal   string         `json:"signal,omitzero"` // such as "SIGKILL", if one ended just itself
	TimedOut bool           `json:"timedOut,omitzero"`
	Stopped  bool           `json:"stopped,omitzero"`
	Log      logfile.Sealed `json:"log"`
	// Report is what the odu:report files say of a failure, if they name a failed test.
	Report *diagnose.Diagnosis `json:"report,omitzero"`
}

// laneEvent is one item of lane.open. It has one field set.
type laneEvent struct {
	Say   string               `json:"say,omitzero"`   // a line for the setup log
	Lacks *workspace.Inventory `json:"lacks,omitzero"` // the host needs the content, and has this
	Ready *ready               `json:"ready,omitzero"`
	Late  []byte               `json:"late,omitzero"` // for the lane log
}

type ready struct {
	Graph     *pipeline.Graph `json:"graph"`
	Workspace string          `json:"workspace"`
	JustDir   string          `json:"justDir"`
	CPUs      int             `json:"cpus"`
}

// ended is an Exit with the machinery's failure, if there was one.
type ended struct {
	Exit  Exit   `json:"exit"`
	Fault string `json:"fault,omitzero"`
	// Ending says that the fault is the end of the whole worker, so the link is about to close.
	Ending bool `json:"ending,omitzero"`
}

// The first byte of an item of node.stream says what the rest is.
const (
	outputItem = 'o'
	endedItem  = 'e'
)

// piece is some bytes of a part of a shipment.
type piece struct {
	Part   string `json:"part"`
	Offset int64  `json:"offset"`
	Data   []byte `json:"data"`
}

type attempts struct {
	Node string `json:"node"`
	UpTo int    `json:"upTo"`
}

type lockNames struct {
	Names []string `json:"names"`
}

type promise struct {
	WithinMs int64 `json:"withinMs"`
}

var (
	workerSurface = surface.Refuses[*api.Refusal](surface.New("odu-worker", "1.0"))

	openLane   = surface.NewStream[Spec, laneEvent](workerSurface, "lane", "Set up the worker's one lane, and follow it until the link ends.")
	putPiece   = surface.NewProcedure[piece, surface.Empty](workerSurface, "content.put", "Receive some of the content that the host lacks.")
	endPieces  = surface.NewProcedure[surface.Empty, surface.Empty](workerSurface, "content.end", "Store the content that was received.")
	runNode    = surface.NewProcedure[Job, ended](workerSurface, "node.run", "Run a job, and write its log on this machine.")
	streamNode = surface.NewStream[Job, []byte](workerSurface, "output", "Run a job, and send its output and then how it ended.")
	stopNode   = surface.NewProcedure[attempts, surface.Empty](workerSurface, "node.stop", "End a node's attempts: running, finished or still to arrive.")
	holdLocks  = surface.NewStream[lockNames, surface.Empty](workerSurface, "locks", "Take odu:lock locks, say so, and hold them until the subscription ends.")
	stayAlive  = surface.NewProcedure[promise, surface.Empty](workerSurface, "link.alive", "Promise more input within a time, past which the worker ends the lane.")
)

// plainly makes an error reach the coordinator in its own words. The link is
// private, so there is nobody to hide them from.
func plainly(err error) error {
	if refusal, ok := errors.AsType[*api.Refusal](err); ok {
		return refusal
	} else if err == nil {
		return nil
	}
	return surface.Refuse("lane_failed", "%s", text(err.Error()))
}

// text makes a string that JSON can carry.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Package worker runs one lane's recipes on one machine. It holds both ends of
// the worker's surface: [Main] is the worker process, and [Link] and [Lane] are
// the coordinator's side. A local worker and a remote one are the same program.
package worker

import (
	"errors"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
	"github.com/odu-ci/odu/odu/internal/repo/workspace"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/surface"
)

// Spec says what a lane runs on.
type Spec struct {
	RunID    string          `json:"runId"`
	Platform string          `json:"platform"`
	Store    workspace.Store `json:"store"` // the coordinator's
	Content  mirror.Content  `json:"content"`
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
	// Selectors name the part of the pipeline that will run; none means all of it.
	Selectors []string `json:"selectors"`
	// Args are for the one selected recipe.
	Args []string `json:"args"`
	// Env is the run's environment. Only the variables in PassEnv leave this machine.
	Env      environ.Env `json:"env"`
	PassEnv  []string    `json:"-"`
	LocksDir string      `json:"locksDir"`
	// RecordsDir holds the passes that may be reused, and RunName is how later runs name this one.
	RecordsDir string `json:"recordsDir"`
	RunName    string `json:"runName"`
	// NoCache and Retry are the two kinds of run that reuse nothing.
	NoCache bool `json:"noCache"`
	Retry   bool `json:"retry"`
	// Label names the workspace as this lane leaves it. A lane for a shell has the labels to Resume instead.
	Label  string   `json:"label,omitzero"`
	Resume []string `json:"resume,omitempty"`
	// LaneLog gets what background processes write after their node has ended.
	LaneLog string `json:"-"`
}

func (s Spec) request() pipeline.Request {
	return pipeline.Request{Root: s.Root, Selectors: s.Selectors, Args: s.Args}
}

// Job is one attempt of one node. Its result is a [run.Finished], which goes into the journal as it is.
type Job struct {
	Task       pipeline.Task `json:"task"`
	Node       string        `json:"node"`
	Attempt    int           `json:"attempt"`
	ShardIndex int           `json:"shardIndex,omitzero"`
	ShardTotal int           `json:"shardTotal,omitzero"` // 0 unless it is sharded
	// LogPath is on the coordinator's machine. A worker there writes the log itself, which saves
	// copying it through a pipe. Any other worker is given no path, and sends the log.
	LogPath string `json:"logPath,omitzero"`
}

// The files that a job sends.
const (
	logFile    = "log"
	reportFile = "report" // a jobReport, as JSON
)

// jobReport is how a job ended.
type jobReport struct {
	Result run.Finished `json:"result"`
	// Fault is the machinery's failure, if there was one.
	Fault string `json:"fault,omitzero"`
	// Ending says that the fault is the end of the whole worker, so the link is about to close.
	Ending bool `json:"ending,omitzero"`
}

// laneEvent is one item of openLane. It has one field set.
type laneEvent struct {
	Say   string `json:"say,omitzero"` // a line for the setup log
	Ready *ready `json:"ready,omitzero"`
	Late  []byte `json:"late,omitzero"` // for the lane log
}

type ready struct {
	Graph     *pipeline.Graph `json:"graph"`
	Workspace string          `json:"workspace"`
	JustDir   string          `json:"justDir"`
	CPUs      int             `json:"cpus"`
	Resumed   bool            `json:"resumed,omitzero"`
}

type attempts struct {
	Node string `json:"node"`
	UpTo int    `json:"upTo"`
}

type lockNames struct {
	Names []string `json:"names"`
}

// lockNews says that the locks are held or, with Busy, that someone else has one of them.
type lockNews struct {
	Busy bool `json:"busy,omitzero"`
}

// What a worker serves to its coordinator.
var (
	workerSurface = surface.Refuses[*api.Refusal](surface.New("odu-worker", "2.0"))

	openLane = surface.NewStream[Spec, laneEvent](workerSurface, "lane",
		"Set up the worker's one lane, and follow it until the link ends.")
	runJob = surface.NewStream[Job, filePiece](workerSurface, "job",
		"Run a job, and send its files.")
	stopNode = surface.NewProcedure[attempts, surface.Empty](workerSurface, "node.stop",
		"End a node's attempts: running, finished or still to arrive.")
	holdLocks = surface.NewStream[lockNames, lockNews](workerSurface, "locks",
		"Take odu:lock locks, say so, and hold them until the subscription ends.")
)

// What a coordinator serves to a remote worker.
var (
	contentSurface = surface.Refuses[*api.Refusal](surface.New("odu-content", "1.0"))

	fetchContent = surface.NewStream[mirror.Inventory, filePiece](contentSurface, "content",
		"Send the files that a host with this inventory lacks of the lane's content.")
)

// onlyPeer is who calls either surface: the process at the other end of the link.
var onlyPeer = surface.Caller{Link: "stdio", Private: true}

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

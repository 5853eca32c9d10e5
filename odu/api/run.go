package api

import "slices"

import "strconv"

// RunState is where a run stands.
type RunState string

// The states of a run.
const (
	StateQueued       RunState = "queued"
	StateProvisioning RunState = "provisioning"
	StateRunning      RunState = "running"
	StateSettled      RunState = "settled"
	StateOwnerLost    RunState = "owner_lost"
	StateExpired      RunState = "expired"
)

// Enum lists the states.
func (RunState) Enum() []string {
	return names(StateQueued, StateProvisioning, StateRunning, StateSettled, StateOwnerLost, StateExpired)
}

// Live reports whether the run is still going.
func (s RunState) Live() bool { return s == StateQueued || s == StateProvisioning || s == StateRunning }

// Outcome is a settled run's verdict.
type Outcome string

// The verdicts.
const (
	OutcomePassed     Outcome = "passed"
	OutcomeFailed     Outcome = "failed"
	OutcomeIncomplete Outcome = "incomplete"
)

// Enum lists the verdicts.
func (Outcome) Enum() []string { return names(OutcomePassed, OutcomeFailed, OutcomeIncomplete) }

// Scope is what a run covers.
type Scope struct {
	Selectors []string `json:"selectors" doc:"Empty for the whole pipeline."`
	Platforms []string `json:"platforms"`
	Root      string   `json:"root"`
	NoDeps    bool     `json:"noDeps"`
	Args      []string `json:"args,omitempty" doc:"The arguments that the selected recipe was given."`
}

// SelectionWords are the words of a command line that ask for these selectors and arguments.
func SelectionWords(selectors, args []string) []string {
	if len(args) == 0 {
		return selectors
	}
	return slices.Concat(selectors, []string{"--"}, args)
}

// Counts says how many nodes stand at each status, setup nodes included.
type Counts struct {
	Total     int `json:"total"`
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	OK        int `json:"ok"`
	Failed    int `json:"failed"`
	Errored   int `json:"errored"`
	Skipped   int `json:"skipped"`
	Cancelled int `json:"cancelled"`
	Lost      int `json:"lost"`
}

// Add counts n more nodes at a status.
func (c *Counts) Add(s Status, n int) {
	c.Total += n
	switch s {
	case Pending:
		c.Pending += n
	case Running:
		c.Running += n
	case OK:
		c.OK += n
	case Failed:
		c.Failed += n
	case Errored:
		c.Errored += n
	case Skipped:
		c.Skipped += n
	case Cancelled:
		c.Cancelled += n
	case Lost:
		c.Lost += n
	}
}

// AllPassed reports whether every node has passed.
func (c Counts) AllPassed() bool { return c.OK == c.Total }

// Red counts the nodes that are failures to act on.
func (c Counts) Red() int { return c.Failed + c.Errored }

// Combined is the result of a relaunched retry together with the runs before
// it, taking each node's latest result. It changes no run's own verdict.
type Combined struct {
	Passed    bool    `json:"passed"`
	FullScope bool    `json:"fullScope"`
	Outcome   Outcome `json:"outcome,omitzero" doc:"Set once the run has settled."`
	Counts    Counts  `json:"counts"`
}

// Debt is a GitHub status that could not be posted yet.
type Debt struct {
	Context   string `json:"context"`
	LastError string `json:"lastError"`
	Attempts  int    `json:"attempts"`
}

// Mode says what content a run tests.
type Mode string

// Strict tests a commit, WorkingTree a snapshot of the working tree, and
// InPlace the checkout itself. Imported runs come from `.ci` records.
const (
	Strict      Mode = "strict"
	WorkingTree Mode = "snapshot"
	InPlace     Mode = "in_place"
	Imported    Mode = "imported"
)

// Enum lists the modes.
func (Mode) Enum() []string { return names(Strict, WorkingTree, InPlace, Imported) }

// Options are the settings, beside its scope and mode, that a run was started with.
type Options struct {
	HostPins []string `json:"hostPins,omitempty"`
	Jobs     int      `json:"jobs,omitzero"`
	Posts    bool     `json:"posts,omitzero" doc:"The run posts GitHub statuses."`
	FailFast bool     `json:"failFast,omitzero"`
	NoWait   bool     `json:"noWait,omitzero"`
	NoCache  bool     `json:"noCache,omitzero"`
	Check    bool     `json:"check,omitzero" doc:"The run is a check of the working tree."`
	Linger   bool     `json:"linger,omitzero"`
}

// Row is a run on the board.
type Row struct {
	RunID              string    `json:"runId"`
	Repo               string    `json:"repo" doc:"owner/name from the origin, else the folder's name."`
	RepoRoot           string    `json:"repoRoot" doc:"The checkout's top folder."`
	Folder             string    `json:"folder,omitzero" doc:"The justfile's folder inside it; left out at the top."`
	Dir                string    `json:"dir,omitzero" doc:"The folder inside it that the run was started from."`
	Branch             string    `json:"branch" doc:"Empty for a detached HEAD."`
	Ref                string    `json:"ref,omitzero" doc:"The revision that was asked for, if not the checkout's HEAD."`
	SHA                string    `json:"sha"`
	Subject            string    `json:"subject,omitzero" doc:"The subject of that commit."`
	ContentSHA         string    `json:"contentSha" doc:"What was tested: sha, or a snapshot of the working tree. Empty when that was not recorded."`
	Dirty              bool      `json:"dirty"`
	Mode               Mode      `json:"mode"`
	Seq                int       `json:"seq" doc:"Counts the runs of this commit, from 1."`
	Pipeline           string    `json:"pipeline"`
	CreatedAt          int64     `json:"createdAt"`
	FinishedAt         *int64    `json:"finishedAt"`
	State              RunState  `json:"state"`
	Stale              bool      `json:"stale" doc:"The coordinator lives but does not answer, so this row may be behind."`
	Settled            bool      `json:"settled"`
	Passed             bool      `json:"passed"`
	Outcome            *Outcome  `json:"outcome"`
	UnresolvedFailures int       `json:"unresolvedFailures"`
	FirstFailure       string    `json:"firstFailure,omitzero" doc:"The node of the oldest unresolved failure."`
	Flaky              []string  `json:"flaky,omitempty" doc:"Nodes that failed and then passed on the same content; at most 20."`
	Counts             Counts    `json:"counts"`
	Scope              Scope     `json:"scope"`
	FullScope          bool      `json:"fullScope" doc:"The whole pipeline, on every platform of the full scope."`
	Options            Options   `json:"options"`
	Combined           *Combined `json:"combined,omitzero"`
	ReportingDebt      int       `json:"reportingDebt"`
	ParentRunID        *string   `json:"parentRunId"`
	OriginRunID        string    `json:"originRunId,omitzero" doc:"For a relaunched retry, the run that its chain of retries began with."`
	SupersededBy       string    `json:"supersededBy,omitzero" doc:"The run that this one was cancelled for."`
	HostsSource        string    `json:"hostsSource,omitzero"`
	QueuePosition      int       `json:"queuePosition,omitzero"`
	Damage             string    `json:"damage,omitzero" doc:"Why the stored run cannot be read in full."`
	Cursor             string    `json:"cursor"`
	Savings
	Products
}

// ListInput filters and pages the board.
type ListInput struct {
	Checkout    string   `json:"checkout,omitzero" doc:"Only runs of the checkout that holds this absolute path. In the folder of a justfile below the top, only that pipeline's."`
	OnePipeline bool     `json:"onePipeline,omitzero" doc:"With checkout: at the top too, leave out the runs of other justfiles."`
	SHA         string   `json:"sha,omitzero" jsonschema:"pattern=^[0-9a-fA-F]{7}[0-9a-fA-F]*$,maxLength=64" doc:"Only runs of this commit; 7 or more hex digits."`
	Seq         int      `json:"seq,omitzero" jsonschema:"minimum=1" doc:"Only this run of the commit; needs sha."`
	State       RunState `json:"state,omitzero" doc:"Only runs in this state. Expired runs are listed only when asked for."`
	Live        bool     `json:"live,omitzero" doc:"Only runs that are queued, provisioning or running."`
	Outcome     Outcome  `json:"outcome,omitzero" doc:"Only runs with this verdict."`
	Failing     bool     `json:"failing,omitzero" doc:"Only runs that have failed, or are live with a failure."`
	IDPrefix    string   `json:"idPrefix,omitzero" jsonschema:"maxLength=64" doc:"Only runs whose id starts with this."`
	Related     string   `json:"related,omitzero" jsonschema:"maxLength=64" doc:"Only this run and the others in its chain of retries."`
	Query       string   `json:"query,omitzero" jsonschema:"maxLength=256" doc:"Words that must all occur in what a row shows. branch:NAME is that branch alone."`
	Before      string   `json:"before,omitzero" jsonschema:"maxLength=128" doc:"The next of the previous page."`
	Limit       int      `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1000" doc:"Rows per page; 20 by default."`
}

// Listing is one page of the board, newest first.
type Listing struct {
	Rows  []Row   `json:"rows"`
	Total int     `json:"total" doc:"How many runs match, on all pages."`
	Next  *string `json:"next" doc:"Pass as before for the next page; null on the last."`
}

// PipelineInput names a checkout's pipeline.
type PipelineInput struct {
	Checkout string `json:"checkout" doc:"Absolute path of the checkout, or of the folder in it that holds the justfile."`
	Root     string `json:"root,omitzero" doc:"The root recipe; by default the one tagged ci."`
	Ref      string `json:"ref,omitzero" jsonschema:"maxLength=1024" doc:"Read this branch, tag or commit instead of the working tree."`
	Limit    int    `json:"limit,omitzero" jsonschema:"minimum=1" doc:"List at most this many tasks, and leave out the drawing; all by default."`
}

// Task is a node of a pipeline, before it has a platform.
type Task struct {
	ID      string   `json:"id"`
	Needs   []string `json:"needs"`
	Recipe  string   `json:"recipe"`
	Command string   `json:"command" doc:"What runs it."`
	Shards  int      `json:"shards,omitzero" doc:"The most shards that it asks for."`
}

// Pipeline is a checkout's graph as this machine resolves it.
type Pipeline struct {
	Name         string   `json:"name"`
	RepoRoot     string   `json:"repoRoot"`
	Folder       string   `json:"folder,omitzero" doc:"The justfile's folder inside the checkout; left out at the top."`
	SHA          string   `json:"sha"`
	Subject      string   `json:"subject,omitzero" doc:"The subject of that commit."`
	Branch       string   `json:"branch"`
	Dirty        bool     `json:"dirty"`
	Platforms    []string `json:"platforms" doc:"The full scope."`
	Tasks        []Task   `json:"tasks"`
	TasksOmitted int      `json:"tasksOmitted,omitzero" doc:"How many the limit left out."`
	Mermaid      string   `json:"mermaid"`
}

// ShortSHA is the first seven digits of a commit.
func ShortSHA(sha string) string { return sha[:min(7, len(sha))] }

// Label is a run's short name, <sha7>#<seq>.
func Label(sha string, seq int) string { return ShortSHA(sha) + "#" + strconv.Itoa(seq) }

// RunURL is a run's page on the service at origin.
func RunURL(origin, runID string) string { return origin + "/runs/" + runID }

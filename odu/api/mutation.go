package api

// Request is the part of a mutation's input that makes it safe to repeat.
type Request struct {
	RequestID string `json:"requestId" jsonschema:"pattern=^[A-Za-z0-9][A-Za-z0-9._-]*$,maxLength=128" doc:"A new, random name for this request. Reuse it only after a lost reply: that gives the first answer and does nothing twice."`
}

// StartInput asks for a new run.
type StartInput struct {
	Checkout    string `json:"checkout" doc:"Absolute path of the checkout, or of the folder in it that holds the justfile."`
	ExpectedSHA string `json:"expectedSha,omitzero" jsonschema:"pattern=^[0-9a-fA-F]{7}[0-9a-fA-F]*$,maxLength=64" doc:"The checkout's HEAD, or the commit that ref names; 7 or more hex digits. Required without ref or check."`
	Request
	Ref          string   `json:"ref,omitzero" jsonschema:"maxLength=1024" doc:"Test this branch, tag or commit, whatever the working tree holds. Such a run goes on beside the checkout's own."`
	Selectors    []string `json:"selectors,omitempty" jsonschema:"maxItems=5000" doc:"Recipes, modules, node ids or @platform to run; by default the whole pipeline."`
	Args         []string `json:"args,omitempty" jsonschema:"maxItems=1000" doc:"Arguments for the one selected recipe. They are stored, so pass no secret."`
	Platforms    []string `json:"platforms,omitempty" jsonschema:"maxItems=100" doc:"Platforms to run on, such as x86_64-linux; by default the full scope."`
	HostPins     []string `json:"hostPins,omitempty" jsonschema:"maxItems=100" doc:"PLATFORM=HOST: use this host instead of the platform's pool."`
	HostsFile    string   `json:"hostsFile,omitzero" doc:"Absolute path of the hosts file to use."`
	Root         string   `json:"root,omitzero" doc:"The root recipe; by default the one tagged ci."`
	Jobs         int      `json:"jobs,omitzero" jsonschema:"minimum=1,maximum=4096" doc:"The most recipes that a lane runs at once."`
	NoDeps       bool     `json:"noDeps,omitzero" doc:"Run the selected recipes without their dependencies."`
	NoStrict     bool     `json:"noStrict,omitzero" doc:"Test a snapshot of the working tree, uncommitted edits included."`
	NoSnapshot   bool     `json:"noSnapshot,omitzero" doc:"Run in the checkout itself, on this machine. Such a run cannot be replayed."`
	NoPost       bool     `json:"noPost,omitzero" doc:"Post no GitHub statuses."`
	Post         bool     `json:"post,omitzero" doc:"Post GitHub statuses although the pipeline is not tagged."`
	NoWait       bool     `json:"noWait,omitzero" doc:"Fail instead of queueing when every host is busy."`
	NoCache      bool     `json:"noCache,omitzero" doc:"Run every recipe, also those that odu:cache would reuse."`
	FailFast     bool     `json:"failFast,omitzero" doc:"Cancel the rest of the run at its first failure."`
	Supersede    bool     `json:"supersede,omitzero" doc:"Cancel this pipeline's live run, all of it, and start this one."`
	SupersedeRun string   `json:"supersedeRun,omitzero" doc:"Supersede only this run. If another is live, nothing starts."`
	Linger       bool     `json:"linger,omitzero" doc:"Keep a settled noSnapshot run open to live retries for 30 minutes."`

	Check   bool   `json:"check,omitzero" doc:"Test the working tree beside any other run. It joins a live check that is the same, and else replaces one of the same scope."`
	JoinRun string `json:"joinRun,omitzero" doc:"With check: join this earlier check if it is still the same, even if it has ended."`
	Failed  bool   `json:"failed,omitzero" doc:"Select the recipes whose latest result is no pass; all if there is none."`
}

// Existing names the run that keeps a pipeline busy.
type Existing struct {
	RunID string `json:"runId"`
	SHA   string `json:"sha"`
}

// Started is the receipt of a start. When Accepted is false nothing was
// started, and the other fields describe the run in Existing.
type Started struct {
	Accepted        bool      `json:"accepted"`
	RunID           string    `json:"runId"`
	RequestID       string    `json:"requestId"`
	Replayed        bool      `json:"replayed"`
	Folder          string    `json:"folder,omitzero" doc:"The justfile's folder inside the checkout; left out at the top."`
	SHA             string    `json:"sha"`
	ContentSHA      string    `json:"contentSha"`
	Seq             int       `json:"seq"`
	Scope           Scope     `json:"scope"`
	FullScope       bool      `json:"fullScope"`
	Cursor          string    `json:"cursor"`
	URL             string    `json:"url" doc:"The run's page."`
	HostsSource     string    `json:"hostsSource" doc:"The hosts file's path, or default when there is none and this machine is used."`
	Existing        *Existing `json:"existing,omitzero" doc:"The pipeline's live run: wait on it, or start again with supersede."`
	Joined          bool      `json:"joined,omitzero" doc:"The check is an earlier one, and nothing was started."`
	Replaced        string    `json:"replaced,omitzero" doc:"The earlier check that was cancelled for this one."`
	CheckoutChanged *bool     `json:"checkoutChanged,omitzero" doc:"On a replayed start: the checkout no longer holds what was tested."`
}

// NodeAttempt names one attempt at a node.
type NodeAttempt struct {
	Node    string `json:"node" doc:"A node id."`
	Attempt int    `json:"attempt" jsonschema:"minimum=1" doc:"Counts from 1."`
}

// RetryInput asks to run nodes again on the same content.
type RetryInput struct {
	RunID string `json:"runId" doc:"The run."`
	Request
	Selectors     []string     `json:"selectors,omitempty" jsonschema:"maxItems=5000" doc:"Recipes, node ids or @platform; by default every finished node that did not pass."`
	Selector      string       `json:"selector,omitzero" doc:"One selector, in place of selectors."`
	ExpectAttempt *NodeAttempt `json:"expectAttempt,omitzero" doc:"Refuse unless this is still the node's latest attempt."`
}

// RetryMode says how a retry was carried out.
type RetryMode string

// A live retry adds attempts to the run. A relaunched one is a new, linked run.
const (
	RetryLive       RetryMode = "live"
	RetryRelaunched RetryMode = "relaunched"
)

// Enum lists the modes.
func (RetryMode) Enum() []string { return names(RetryLive, RetryRelaunched) }

// Retried is the receipt of a retry.
type Retried struct {
	RequestID       string        `json:"requestId"`
	Mode            RetryMode     `json:"mode"`
	EffectiveRun    string        `json:"effectiveRun" doc:"The run to wait on."`
	ParentRun       *string       `json:"parentRun"`
	Roots           []string      `json:"roots"`
	ResetDependants []string      `json:"resetDependants"`
	Attempts        []NodeAttempt `json:"attempts"`
	Scope           Scope         `json:"scope"`
	SHA             string        `json:"sha"`
	Cursor          string        `json:"cursor" doc:"Wait from here."`
	Replayed        bool          `json:"replayed"`
	CheckoutChanged bool          `json:"checkoutChanged" doc:"The checkout no longer holds what this retry tests. Start a new run to test your edits."`
}

// CancelKind is how much a cancellation covers.
type CancelKind string

// The kinds of cancellation.
const (
	CancelRun  CancelKind = "run"
	CancelNode CancelKind = "node"
	CancelLane CancelKind = "lane"
)

// Enum lists the kinds.
func (CancelKind) Enum() []string { return names(CancelRun, CancelNode, CancelLane) }

// CancelScope says what to cancel.
type CancelScope struct {
	Kind     CancelKind `json:"kind" doc:"The whole run, one node, or one platform's lane."`
	Node     string     `json:"node,omitzero" doc:"For kind node: a node id or recipe name."`
	Platform string     `json:"platform,omitzero" doc:"For kind lane: the platform."`
}

// CancelInput asks to stop a run or a part of it.
type CancelInput struct {
	RunID string `json:"runId" doc:"The run."`
	Request
	Scope         CancelScope  `json:"scope" doc:"What to cancel."`
	ExpectAttempt *NodeAttempt `json:"expectAttempt,omitzero" doc:"Refuse unless this is still the node's latest attempt."`
}

// Effect is what a cancellation covered: a CancelKind, or Nothing.
type Effect string

// Nothing is the Effect of cancelling what had already ended.
const Nothing Effect = "nothing"

// Enum lists the effects.
func (Effect) Enum() []string { return append(CancelKind("").Enum(), string(Nothing)) }

// Cancellation is the receipt of a cancel. It is given once what was cancelled
// has stopped.
type Cancellation struct {
	RunID     string `json:"runId"`
	RequestID string `json:"requestId"`
	Effective Effect `json:"effective"`
	Detail    string `json:"detail"`
	Replayed  bool   `json:"replayed"`
}

// ReportInput asks to deliver the GitHub statuses that a run owes.
type ReportInput struct {
	RunID string `json:"runId" doc:"The run."`
	Request
	AfterPush bool `json:"afterPush,omitzero" doc:"The commit is about to be pushed: answer at once, and keep trying for 30 minutes."`
}

// Reported says what is still owed.
type Reported struct {
	RunID         string `json:"runId"`
	Delivered     int    `json:"delivered"`
	Dropped       int    `json:"dropped" doc:"Statuses that a newer run of the same commit has overtaken."`
	ReportingDebt []Debt `json:"reportingDebt"`
	Replayed      bool   `json:"replayed"`
}

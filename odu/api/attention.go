package api

// WaitInput asks for a run's next failure or its end.
type WaitInput struct {
	RunID      string `json:"runId" doc:"The run."`
	After      string `json:"after,omitzero" doc:"The cursor of your last answer, so that failures you have seen do not wake you again."`
	DeadlineMs *int64 `json:"deadlineMs,omitzero" jsonschema:"minimum=0,maximum=86400000" doc:"Answer still_running after this long; 30000 by default."`
	Settle     bool   `json:"settle,omitzero" doc:"Wait for the end of the run, through failures."`
	Limit      int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1000" doc:"The most events to return."`
}

// ReadInput asks where a run stands now.
type ReadInput struct {
	RunID string `json:"runId" doc:"The run."`
	After string `json:"after,omitzero" doc:"The cursor of your last answer."`
	Limit int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1000" doc:"The most events to return."`
}

// Reason says why an Attention was given.
type Reason string

// ReasonSettled and ReasonOwnerLost are final.
const (
	ReasonFailure      Reason = "failure"
	ReasonStillRunning Reason = "still_running"
	ReasonSettled      Reason = "settled"
	ReasonOwnerLost    Reason = "owner_lost"
)

// Enum lists the reasons.
func (Reason) Enum() []string {
	return names(ReasonFailure, ReasonStillRunning, ReasonSettled, ReasonOwnerLost)
}

// Final reports whether there is nothing more to wait for.
func (r Reason) Final() bool { return r == ReasonSettled || r == ReasonOwnerLost }

// Attention is what a run needs from its caller: one page of its failures and
// where it stands. Encoded, it is at most MaxAttentionBytes.
type Attention struct {
	RunID              string    `json:"runId"`
	Reason             Reason    `json:"reason"`
	Settled            bool      `json:"settled"`
	Passed             bool      `json:"passed" doc:"True only for a settled run in which every node is ok."`
	Outcome            *Outcome  `json:"outcome"`
	Stale              bool      `json:"stale,omitzero" doc:"The coordinator lives but does not answer."`
	Folder             string    `json:"folder,omitzero" doc:"The justfile's folder inside the checkout; left out at the top."`
	SHA                string    `json:"sha"`
	ContentSHA         string    `json:"contentSha"`
	Scope              Scope     `json:"scope"`
	SelectorsOmitted   int       `json:"selectorsOmitted,omitzero" doc:"Selectors left out of scope for room."`
	FullScope          bool      `json:"fullScope"`
	Counts             Counts    `json:"counts"`
	Events             []Event   `json:"events"`
	EventsTotal        int       `json:"eventsTotal" doc:"Events after the cursor that you gave, on all pages."`
	Failures           []Failure `json:"failures" doc:"New failures first, then older unresolved ones as room allows."`
	FailuresTotal      int       `json:"failuresTotal"`
	FailuresOmitted    int       `json:"failuresOmitted"`
	Flaky              []string  `json:"flaky" doc:"Nodes that failed and then passed on the same content."`
	FlakyTotal         int       `json:"flakyTotal"`
	Combined           *Combined `json:"combined,omitzero"`
	CheckoutChanged    *bool     `json:"checkoutChanged,omitzero" doc:"On a final answer: the checkout no longer holds what was tested."`
	HeadMoved          bool      `json:"headMoved,omitzero" doc:"On a final answer: HEAD is another commit with other content, for which this run is no verdict."`
	Cursor             string    `json:"cursor"`
	HasMore            bool      `json:"hasMore" doc:"Ask again with this cursor for the events that did not fit."`
	ReportingDebt      []Debt    `json:"reportingDebt"`
	ReportingDebtTotal int       `json:"reportingDebtTotal"`
	Damage             string    `json:"damage,omitzero" doc:"Why the stored run cannot be read in full."`

	Savings
	Products
	Reuse   []NodeReuse   `json:"reuse,omitempty" doc:"With odu:cache: why nodes ran, then which were reused, as room allows."`
	Running []RunningNode `json:"running,omitempty" doc:"With still_running: the first few nodes that are running."`
	Stalled []StalledNode `json:"stalled,omitempty" doc:"Running nodes that are silent, or far past their usual time."`
}

// RunningNode is a node that has started and not ended.
type RunningNode struct {
	Node      string `json:"node"`
	StartedAt int64  `json:"startedAt"`
}

// EventKind names the events that a caller is told of.
type EventKind string

// The kinds of event.
const (
	EventFailure   EventKind = "failure"
	EventRetry     EventKind = "retry"
	EventCancel    EventKind = "cancel"
	EventSettled   EventKind = "settled"
	EventOwnerLost EventKind = "owner_lost"
)

// Enum lists the kinds.
func (EventKind) Enum() []string {
	return names(EventFailure, EventRetry, EventCancel, EventSettled, EventOwnerLost)
}

// Event is a failure, a retry, a cancellation or the end of a run.
type Event struct {
	Seq     int64     `json:"seq"`
	At      int64     `json:"at"`
	Kind    EventKind `json:"kind"`
	Node    string    `json:"node,omitzero"`
	Attempt int       `json:"attempt,omitzero"`
	Status  Status    `json:"status,omitzero"`
	Detail  string    `json:"detail,omitzero"`
}

// ExcerptSource says how an excerpt was chosen.
type ExcerptSource string

// FromReporter means that a tool's own report of the failure was recognised.
// FromTail is only the end of the log.
const (
	FromReporter ExcerptSource = "reporter"
	FromTail     ExcerptSource = "tail"
	FromNothing  ExcerptSource = "none"
)

// Enum lists the sources.
func (ExcerptSource) Enum() []string { return names(FromReporter, FromTail, FromNothing) }

// ExcerptTailMark is the line of an excerpt between a tool's report and the log's last lines.
const ExcerptTailMark = "[the log's last lines]\n"

// ExcerptReportMark is a line that stands, among those last lines, where a report was.
const ExcerptReportMark = "[shown above]"

// FailedTest is a failing test or a diagnostic, and its place.
type FailedTest struct {
	Name string `json:"name"`
	File string `json:"file,omitzero" doc:"Relative to the checkout."`
	Line int    `json:"line,omitzero"`
}

// Failure says what broke, where and why.
type Failure struct {
	Node             string        `json:"node"`
	Attempt          int           `json:"attempt"`
	Status           Status        `json:"status"`
	ExitCode         *int          `json:"exitCode"`
	Signal           *string       `json:"signal"`
	TimedOut         bool          `json:"timedOut"`
	Platform         string        `json:"platform"`
	Host             string        `json:"host"`
	LogKey           string        `json:"logKey"`
	LogComplete      bool          `json:"logComplete"`
	LogBytes         int64         `json:"logBytes"`
	Excerpt          string        `json:"excerpt" doc:"Plain text, at most 4 KiB."`
	ExcerptSource    ExcerptSource `json:"excerptSource"`
	ExcerptTruncated bool          `json:"excerptTruncated"`
	ExcerptLine      int64         `json:"excerptLine,omitzero" doc:"The log line that the excerpt starts at, from 1."`
	Tests            []FailedTest  `json:"tests"`
	TestsTotal       int           `json:"testsTotal"`

	Snippet *Snippet `json:"snippet,omitzero" doc:"The source around the first place in tests."`
	Hint    string   `json:"hint,omitzero" doc:"Why a file that the recipe missed is not in its workspace."`

	History *FailureHistory `json:"history,omitzero" doc:"Whose failure it is. An errored node has none."`
}

// Snippet is a few lines of the tested source, masked like a log.
type Snippet struct {
	File      string   `json:"file"`
	Line      int      `json:"line" doc:"The line that failed."`
	FirstLine int      `json:"firstLine" doc:"The number of the first of lines."`
	Lines     []string `json:"lines"`
}

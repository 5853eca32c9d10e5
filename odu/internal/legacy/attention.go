package legacy

import (
	"strconv"

	"github.com/odu-ci/odu/odu/api"
)

// Attention is the answer of wait --run and history show.
// The fields from FullScope on are ours.
type Attention struct {
	Run struct {
		ID          string  `json:"id"`
		SHA         string  `json:"sha"`
		SHA7        string  `json:"sha7"`
		Seq         int     `json:"seq"`
		Repo        string  `json:"repo"`
		Pipeline    string  `json:"pipeline"`
		RepoRoot    string  `json:"repo_root"`
		ParentRunID *string `json:"parent_run_id"`
	} `json:"run"`
	Scope            api.Scope    `json:"scope"`
	State            api.Reason   `json:"state"`
	Settled          bool         `json:"settled"`
	Passed           bool         `json:"passed"`
	Outcome          *api.Outcome `json:"outcome"`
	Actionable       bool         `json:"actionable"`
	Cursor           string       `json:"cursor"`
	Events           []event      `json:"events"`
	HasMore          bool         `json:"has_more"`
	Remaining        int          `json:"remaining"`
	UnreadableEvents int          `json:"unreadable_events"`
	Failures         []failure    `json:"unresolved_failures"`
	FailuresTotal    int          `json:"unresolved_failures_total"`
	FailuresOmitted  int          `json:"failures_omitted"`
	DebtOmitted      int          `json:"debt_omitted"`
	OverBudget       bool         `json:"over_budget"` // never: a page is cut to fit
	ReportingDebt    []debt       `json:"reporting_debt"`
	Endpoint         *string      `json:"endpoint"` // null: a coordinator's socket is private

	FullScope       bool          `json:"full_scope"`
	Folder          string        `json:"folder,omitzero"`
	ContentSHA      string        `json:"content_sha"`
	Flaky           []string      `json:"flaky"`
	Combined        *api.Combined `json:"combined,omitzero"`
	CheckoutChanged *bool         `json:"checkout_changed,omitzero"`
	HeadMoved       bool          `json:"head_moved,omitzero"`
	Damage          string        `json:"damage,omitzero"`

	api.Savings
	api.Products
	Reuse   []api.NodeReuse   `json:"reuse,omitempty"`
	Stalled []api.StalledNode `json:"stalled,omitempty"`
}

type event struct {
	Seq   int64     `json:"seq"`
	At    int64     `json:"at"`
	Event api.Event `json:"event"`
}

type debt struct {
	Context   string `json:"context"`
	LastError string `json:"last_error"`
	Attempts  int    `json:"attempts"`
}

type placement struct {
	Platform string `json:"platform"`
	Host     string `json:"host"`
}

type failure struct {
	Node      string     `json:"node"`
	Attempt   int        `json:"attempt"`
	Status    api.Status `json:"status"`
	ExitCode  *int       `json:"exit_code"`
	Signal    *string    `json:"signal"`
	Placement placement  `json:"placement"`
	// LogArgs are the arguments with which odu logs prints the log.
	LogArgs             string            `json:"log_key"`
	LogComplete         bool              `json:"log_complete"`
	LogBytes            int64             `json:"log_bytes"`
	LogTruncationReason *string           `json:"log_truncation_reason"`
	Excerpt             string            `json:"excerpt"`
	ExcerptSource       api.ExcerptSource `json:"excerpt_source"`
	ExcerptTruncated    bool              `json:"excerpt_truncated"`
	TimedOut            bool              `json:"timed_out"`
	Tests               []api.FailedTest  `json:"tests"`

	Snippet *api.Snippet        `json:"snippet,omitzero"`
	Hint    string              `json:"hint,omitzero"`
	History *api.FailureHistory `json:"history,omitzero"`
}

// NewAttention describes an answer of run_wait or run_read for the run in row.
func NewAttention(row api.Row, a api.Attention) Attention {
	out := Attention{
		Scope: a.Scope, State: a.Reason, Settled: a.Settled, Passed: a.Passed, Outcome: a.Outcome,
		Actionable: a.FailuresTotal > 0, Cursor: a.Cursor, HasMore: a.HasMore,
		Remaining: a.EventsTotal - len(a.Events), FailuresTotal: a.FailuresTotal, FailuresOmitted: a.FailuresOmitted,
		DebtOmitted: a.ReportingDebtTotal - len(a.ReportingDebt),
		FullScope:   a.FullScope, ContentSHA: a.ContentSHA, Flaky: a.Flaky, Combined: a.Combined,
		CheckoutChanged: a.CheckoutChanged, HeadMoved: a.HeadMoved, Folder: a.Folder, Damage: a.Damage,
		Savings: a.Savings, Products: a.Products, Reuse: a.Reuse,
		Stalled: a.Stalled,
	}
	run := &out.Run
	run.ID, run.SHA, run.SHA7, run.Seq = row.RunID, row.SHA, api.ShortSHA(row.SHA), row.Seq
	run.Repo, run.Pipeline, run.RepoRoot, run.ParentRunID = row.Repo, row.Pipeline, row.RepoRoot, row.ParentRunID
	if a.Reason == api.ReasonFailure {
		out.State = api.ReasonStillRunning
	}
	if a.Damage != "" {
		out.UnreadableEvents = 1 // at least: reading stops at the first
	}
	for _, e := range a.Events {
		out.Events = append(out.Events, event{e.Seq, e.At, e})
	}
	for _, d := range a.ReportingDebt {
		out.ReportingDebt = append(out.ReportingDebt, debt(d))
	}
	for _, f := range a.Failures {
		out.Failures = append(out.Failures, failure{
			Node: f.Node, Attempt: f.Attempt, Status: f.Status, ExitCode: f.ExitCode, Signal: f.Signal,
			Placement:   placement{f.Platform, f.Host},
			LogArgs:     api.CommandLine("--run", a.RunID, "--attempt", strconv.Itoa(f.Attempt), f.Node),
			LogComplete: f.LogComplete, LogBytes: f.LogBytes, LogTruncationReason: truncation(f.LogComplete),
			Excerpt: f.Excerpt, ExcerptSource: f.ExcerptSource, ExcerptTruncated: f.ExcerptTruncated,
			TimedOut: f.TimedOut, Tests: f.Tests, Snippet: f.Snippet, Hint: f.Hint, History: f.History,
		})
	}
	return out
}

// Incomplete is what is said of a log that was cut short.
const Incomplete = "the log may not hold all of the output"

func truncation(complete bool) *string {
	if complete {
		return nil
	}
	return new(Incomplete)
}

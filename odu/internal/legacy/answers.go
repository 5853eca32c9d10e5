package legacy

import (
	"github.com/odu-ci/odu/odu/api"
)

// LogPage is the answer of odu logs.
type LogPage struct {
	Run              string     `json:"run"`
	Node             string     `json:"node"`
	Attempt          int        `json:"attempt"`
	Attempts         []int      `json:"attempts"`
	Status           api.Status `json:"status"`
	ExitCode         *int       `json:"exit_code"`
	Signal           *string    `json:"signal"`
	Placement        placement  `json:"placement"`
	Offset           int64      `json:"offset"`
	BytesRead        int64      `json:"bytes_read"`
	NextOffset       int64      `json:"next_offset"`
	Size             int64      `json:"size"`
	EOF              bool       `json:"eof"`
	Complete         bool       `json:"complete"`
	Open             bool       `json:"open"`
	TruncationReason *string    `json:"truncation_reason"`
	Text             *string    `json:"text"`
}

// NewLogPage describes a page of an attempt's log.
func NewLogPage(runID string, n api.Node, a api.Attempt, page api.LogPage) LogPage {
	_, platform := api.SplitNodeID(n.ID)
	out := LogPage{
		Run: runID, Node: n.ID, Attempt: a.Attempt, Status: a.Status, ExitCode: a.ExitCode,
		Placement: placement{platform, a.Host},
		Offset:    page.Offset, BytesRead: page.NextOffset - page.Offset, NextOffset: page.NextOffset, Size: page.Size,
		EOF: page.EOF, Complete: page.Complete, Open: page.Open,
		TruncationReason: truncation(page.Complete || page.Open), Text: page.Text,
	}
	for _, each := range n.Attempts {
		out.Attempts = append(out.Attempts, each.Attempt)
	}
	if a.Signal != "" {
		out.Signal = &a.Signal
	}
	return out
}

// Retried is the answer of odu rerun: api.Retried under other names.
type Retried struct {
	RequestID       string            `json:"request_id"`
	Mode            api.RetryMode     `json:"mode"`
	EffectiveRun    string            `json:"effective_run"`
	ParentRun       *string           `json:"parent_run"`
	Roots           []string          `json:"roots"`
	ResetDependants []string          `json:"reset_dependants"`
	Attempts        []api.NodeAttempt `json:"attempts"`
	Scope           api.Scope         `json:"scope"`
	SHA             string            `json:"sha"`
	Cursor          string            `json:"cursor"`
	Replayed        bool              `json:"replayed"`
	CheckoutChanged bool              `json:"checkout_changed"`
}

// Dump is the answer of odu dump.
type Dump struct {
	Name  string     `json:"name"`
	Tasks []dumpTask `json:"tasks"`
}

type dumpTask struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Needs   []string `json:"needs"`
	// OS is empty: just has already dropped other systems' recipes.
	OS     []string `json:"os"`
	Shards int      `json:"shards,omitzero"`
}

// NewDump describes a pipeline.
func NewDump(p api.Pipeline) Dump {
	out := Dump{Name: p.Name}
	for _, t := range p.Tasks {
		task := dumpTask{ID: t.ID, Name: t.Recipe, Command: t.Command, Needs: t.Needs, Shards: t.Shards}
		out.Tasks = append(out.Tasks, task)
	}
	return out
}

// Transition is a line of --progress json.
type Transition struct {
	Node       string `json:"node"`
	Recipe     string `json:"recipe"`
	Platform   string `json:"platform"`
	Status     string `json:"status"`
	ExitCode   *int   `json:"exit_code,omitzero"`
	Log        string `json:"log"`
	RunID      string `json:"run_id"`
	Attempt    int    `json:"attempt"`
	DurationMs *int64 `json:"duration_ms,omitzero"`
	LogKey     string `json:"log_key"`
	api.Reuse
}

// NewTransition describes where an attempt at a run's node stands.
func NewTransition(run api.Row, node string, a api.Attempt) Transition {
	recipe, platform := api.SplitNodeID(node)
	status := string(a.Status)
	if a.Status.Passed() {
		status = "success"
	}
	return Transition{
		Node: node, Recipe: recipe, Platform: platform, Status: status, ExitCode: a.ExitCode,
		Log: LogPath(run.SHA, run.Folder, node), RunID: run.RunID, Attempt: a.Attempt,
		DurationMs: a.DurationMs, LogKey: a.LogKey, Reuse: a.Reuse,
	}
}

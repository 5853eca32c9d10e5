package api

import "github.com/go-json-experiment/json/jsontext"

// ScriptStatus is where a console script stands.
type ScriptStatus string

// The statuses of a script. A lost one was cut off when the service ended, and
// is never run again by itself.
const (
	ScriptRunning   ScriptStatus = "running"
	ScriptSucceeded ScriptStatus = "succeeded"
	ScriptFailed    ScriptStatus = "failed"
	ScriptCancelled ScriptStatus = "cancelled"
	ScriptLost      ScriptStatus = "lost"
)

// Enum lists the statuses.
func (ScriptStatus) Enum() []string {
	return names(ScriptRunning, ScriptSucceeded, ScriptFailed, ScriptCancelled, ScriptLost)
}

// ScriptErrorKind says why a script failed.
type ScriptErrorKind string

// After ScriptTypeError nothing has run. ScriptThrew is an exception that the
// script did not catch, ScriptOverLimit one of the console's limits, and
// ScriptFault a failure of the console itself.
const (
	ScriptTypeError ScriptErrorKind = "type"
	ScriptThrew     ScriptErrorKind = "thrown"
	ScriptOverLimit ScriptErrorKind = "limit"
	ScriptFault     ScriptErrorKind = "fault"
)

// Enum lists the kinds.
func (ScriptErrorKind) Enum() []string {
	return names(ScriptTypeError, ScriptThrew, ScriptOverLimit, ScriptFault)
}

// ScriptDiagnostic is a complaint of the type checker.
type ScriptDiagnostic struct {
	Line    int    `json:"line" doc:"Counts from 1."`
	Column  int    `json:"column" doc:"Counts UTF-16 units from 1."`
	Message string `json:"message"`
}

// ScriptError says why a script failed.
type ScriptError struct {
	Kind        ScriptErrorKind    `json:"kind" doc:"After type, nothing has run."`
	Message     string             `json:"message"`
	Code        string             `json:"code,omitzero" doc:"The refusal's code, when the script did not catch one."`
	Line        int                `json:"line,omitzero" doc:"The script's line, when it is known."`
	Diagnostics []ScriptDiagnostic `json:"diagnostics,omitempty"`
}

// ScriptEntry is one script of a console session, and how it ended.
type ScriptEntry struct {
	Session     string         `json:"session"`
	Offset      int            `json:"offset" doc:"Counts the session's scripts from 1. A later script reads this result as results.byOffset(offset)."`
	RequestID   string         `json:"requestId"`
	Code        string         `json:"code,omitzero" doc:"Left out of script_run's answer."`
	Status      ScriptStatus   `json:"status"`
	Data        jsontext.Value `json:"data,omitzero" doc:"The result. Absent for undefined, and when large is set."`
	Large       bool           `json:"large,omitzero" doc:"The result is over 16 KiB: script_read with full gives it."`
	DataBytes   int            `json:"dataBytes,omitzero" doc:"The size of the result as JSON."`
	Error       *ScriptError   `json:"error,omitzero"`
	Console     []string       `json:"console" doc:"What console.log printed."`
	ConsoleCut  bool           `json:"consoleCut,omitzero" doc:"It printed more than is kept."`
	RequestedAt int64          `json:"requestedAt"`
	SettledAt   int64          `json:"settledAt,omitzero"`
	Replayed    bool           `json:"replayed,omitzero" doc:"This requestId was seen before, so nothing ran again."`
}

// ScriptInput asks for a script to be checked and run.
type ScriptInput struct {
	Code       string `json:"code" jsonschema:"minLength=1,maxLength=65536" doc:"TypeScript with top-level await, such as (await odu.run_list({})).total. A trailing expression is the result."`
	RequestID  string `json:"requestId" jsonschema:"pattern=^[A-Za-z0-9][A-Za-z0-9._-]*$,maxLength=128" doc:"Your own name for this request. Repeating it never runs the script twice."`
	Session    string `json:"session,omitzero" jsonschema:"pattern=^[a-z0-9][a-z0-9._-]*$,maxLength=64" doc:"The console to run in, which is made if need be; a new one by default."`
	DeadlineMs *int64 `json:"deadlineMs,omitzero" jsonschema:"minimum=0,maximum=86400000" doc:"Answer with status running after this long; 30000 by default. The script goes on."`
}

// ScriptReadInput names an entry.
type ScriptReadInput struct {
	Session    string `json:"session" jsonschema:"pattern=^[a-z0-9][a-z0-9._-]*$,maxLength=64" doc:"The console."`
	Offset     int    `json:"offset" jsonschema:"minimum=1" doc:"The entry."`
	DeadlineMs int64  `json:"deadlineMs,omitzero" jsonschema:"minimum=0,maximum=86400000" doc:"Wait this long for a running script to end."`
	Full       bool   `json:"full,omitzero" doc:"Include data also when it is large, up to 4 MiB."`
}

// ScriptCancelInput names the script to stop.
type ScriptCancelInput struct {
	Session string `json:"session" jsonschema:"pattern=^[a-z0-9][a-z0-9._-]*$,maxLength=64" doc:"The console."`
	Offset  int    `json:"offset" jsonschema:"minimum=1" doc:"The entry."`
}

// ScriptListInput asks for the sessions, or for one session's entries.
type ScriptListInput struct {
	Session string `json:"session,omitzero" jsonschema:"pattern=^[a-z0-9][a-z0-9._-]*$,maxLength=64" doc:"List this console's entries instead of the consoles."`
	Skip    int    `json:"skip,omitzero" jsonschema:"minimum=0" doc:"Leave out this many of the newest."`
	Limit   int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" doc:"The most to return; 20 by default."`
}

// ScriptSession is a console that has run at least one script.
type ScriptSession struct {
	Session   string `json:"session"`
	UpdatedAt int64  `json:"updatedAt"`
}

// ScriptListing holds sessions or entries, newest first.
type ScriptListing struct {
	Sessions []ScriptSession `json:"sessions"`
	Entries  []ScriptEntry   `json:"entries"`
	Total    int             `json:"total"`
}

// ScriptsInput names the session to follow. It need not exist, and following it stores nothing.
type ScriptsInput struct {
	Session string `json:"session" jsonschema:"pattern=^[a-z0-9][a-z0-9._-]*$,maxLength=64" doc:"The console."`
}

// ScriptsFrame is the newest 100 entries of a session, or later the ones that changed.
type ScriptsFrame struct {
	Snapshot bool          `json:"snapshot" doc:"Replace what you hold; otherwise merge by offset."`
	Entries  []ScriptEntry `json:"entries" doc:"Oldest first."`
}

// ScriptName is something that an editor can complete.
type ScriptName struct {
	Name string `json:"name"`
	Doc  string `json:"doc"`
}

// ScriptCall is something that a script can call.
type ScriptCall struct {
	Name   string       `json:"name" doc:"What follows odu., such as run_list or runs.get."`
	Doc    string       `json:"doc"`
	Fields []ScriptName `json:"fields" doc:"The fields of its input."`
}

// ScriptExample is a script that is ready to run.
type ScriptExample struct {
	Title string `json:"title"`
	Code  string `json:"code"`
}

// ScriptGuideInput says how much of the guide is wanted.
type ScriptGuideInput struct {
	Types bool `json:"types,omitzero" doc:"Also return the TypeScript declarations that scripts are checked against."`
}

// ScriptGuide is what a script can use.
type ScriptGuide struct {
	Calls    []ScriptCall    `json:"calls"`
	Examples []ScriptExample `json:"examples"`
	Types    string          `json:"types,omitzero"`
}

package api

import (
	"fmt"
	"strings"
)

// Code says which kind of request the service refused.
type Code string

// The refusal codes.
const (
	BadInput          Code = "bad_input"
	UnknownRun        Code = "unknown_run"
	Expired           Code = "expired"
	BadCursor         Code = "bad_cursor"
	CheckoutRefused   Code = "checkout_refused"
	PipelineRefused   Code = "pipeline_refused"
	NoVenue           Code = "no_venue"
	NotReplayable     Code = "not_replayable"
	RequestConflict   Code = "request_conflict"
	RequestUnresolved Code = "request_unresolved"
	StaleAttempt      Code = "stale_attempt"
	LaunchFailed      Code = "launch_failed"
	NoCredential      Code = "no_credential"
)

// Enum lists the codes.
func (Code) Enum() []string {
	return names(BadInput, UnknownRun, Expired, BadCursor, CheckoutRefused, PipelineRefused, NoVenue,
		NotReplayable, RequestConflict, RequestUnresolved, StaleAttempt, LaunchFailed, NoCredential)
}

// Cause narrows a refusal's code down, for a face that words the way out in its own terms.
type Cause string

// The causes. Most refusals have none.
const (
	NoFolder     Cause = "no_folder"
	NoRepository Cause = "no_repository"
	DirtyTree    Cause = "dirty"
	HeadMoved    Cause = "head_moved"
	NoJustfile   Cause = "no_justfile"
	BadJustfile  Cause = "bad_justfile"
	NoRoot       Cause = "no_root"
)

// Enum lists the causes.
func (Cause) Enum() []string {
	return names(NoFolder, NoRepository, DirtyTree, HeadMoved, NoJustfile, BadJustfile, NoRoot)
}

// Refusal is the service's answer to a request that it will not carry out.
// Find it in an error with errors.As. A red run is never a refusal.
type Refusal struct {
	Code       Code     `json:"code"`
	Message    string   `json:"message" doc:"The cause and the way out."`
	Cause      Cause    `json:"cause,omitzero" doc:"Set for a few common causes, which a client may word for itself."`
	Detail     string   `json:"detail,omitzero" doc:"With cause: the paths, names or tool's output that message quotes."`
	Suggestion []string `json:"suggestion,omitempty" doc:"A command to run instead, as an argument list."`
	Resync     []string `json:"resync,omitempty" doc:"A command that gives a fresh cursor, as an argument list."`
}

// Refuse builds a Refusal with a formatted message.
func Refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because names the cause and its particulars, and returns r.
func (r *Refusal) Because(cause Cause, detail string) *Refusal {
	r.Cause, r.Detail = cause, detail
	return r
}

// Suggest names a command to run instead, and returns r.
func (r *Refusal) Suggest(argv ...string) *Refusal {
	r.Suggestion = argv
	return r
}

func (r *Refusal) Error() string { return r.Message }

// RefusalTag is the refusal's "_tag" on the wire.
func (*Refusal) RefusalTag() string { return "ServiceRefused" }

func names[T ~string](values ...T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// CommandLine spells an argument list, such as a suggestion, so that it can be pasted into a shell.
func CommandLine(argv ...string) string {
	const unquoted = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@"
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || arg[0] == '=' || strings.Trim(arg, unquoted) != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

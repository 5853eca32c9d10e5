package github

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
)

// These are GitHub's limits, in characters.
const (
	maxContext     = 255
	maxDescription = 140
)

// Status is what a commit should show for one node.
type Status struct {
	// Context is the node id, and Folder the pipeline's. See [Context].
	Context  string
	Folder   string
	Node     api.Status
	Duration time.Duration
	// Detail is a few optional words for the description. It is public: never log text.
	Detail string
	URL    string
}

// Context is the name under which GitHub shows a node. folder is that of the pipeline's
// justfile, from the top of the repository, and is "" or "." for the top itself.
func Context(folder, node string) string {
	if folder == "" || folder == "." {
		return node
	}
	return folder + "/" + node
}

// GitHub's states.
const (
	stateSuccess = "success"
	stateFailure = "failure"
	statePending = "pending"
	stateError   = "error"
)

// wording has GitHub's state and our description for a node's status. Only ok is a success.
var wording = map[api.Status]struct{ state, description string }{
	api.Pending:   {statePending, "Waiting"},
	api.Running:   {statePending, "Running"},
	api.OK:        {stateSuccess, "Succeeded"},
	api.Failed:    {stateFailure, "Failed"},
	api.Errored:   {stateError, "Errored"},
	api.Skipped:   {stateError, "Skipped"},
	api.Cancelled: {stateError, "Cancelled"},
	api.Lost:      {stateError, "Lost"},
}

func (s Status) state() string { return cmp.Or(wording[s.Node].state, stateError) }

func (s Status) body() gh.RepoStatus {
	description := cmp.Or(wording[s.Node].description, "Errored")
	if s.Duration > 0 {
		description += fmt.Sprintf(" (%s)", s.Duration.Round(time.Second))
	}
	if s.Detail != "" {
		description += ": " + s.Detail
	}
	body := gh.RepoStatus{
		Context:     new(Context(s.Folder, s.Context)),
		State:       new(s.state()),
		Description: new(oneLine(description, maxDescription)),
	}
	if s.URL != "" {
		body.TargetURL = &s.URL
	}
	return body
}

// oneLine fits text into limit printable characters, none of the four-byte ones that GitHub refuses.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || fourBytes(r) || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func fourBytes(r rune) bool { return r > 0xFFFF }

package github

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	gh "github.com/google/go-github/v93/github"

	"github.com/odu-ci/odu/odu/api"
)

// maxDescription is GitHub's limit, in characters.
const maxDescription = 140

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

// state is the node's status in GitHub's words. Only ok is a success.
func (s Status) state() string {
	switch s.Node {
	case api.OK:
		return "success"
	case api.Failed:
		return "failure"
	case api.Pending, api.Running:
		return "pending"
	}
	return "error"
}

func (s Status) body() gh.RepoStatus {
	description := map[api.Status]string{
		api.Pending: "Waiting", api.Running: "Running", api.OK: "Succeeded", api.Failed: "Failed",
		api.Skipped: "Skipped", api.Cancelled: "Cancelled", api.Lost: "Lost",
	}[s.Node]
	if description == "" {
		description = "Errored"
	}
	if s.Duration > 0 {
		description += fmt.Sprintf(" (%s)", s.Duration.Round(time.Second))
	}
	if s.Detail != "" {
		description += ": " + s.Detail
	}
	body := gh.RepoStatus{Context: new(Context(s.Folder, s.Context)), State: new(s.state()), Description: new(oneLine(description, maxDescription))}
	if s.URL != "" {
		body.TargetURL = &s.URL
	}
	return body
}

// oneLine fits text into limit printable characters, none of the four-byte ones that GitHub refuses.
func oneLine(text string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r > 0xFFFF || !unicode.IsPrint(r) }), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

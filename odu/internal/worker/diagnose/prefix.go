package diagnose

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
)

// A source is the label that a task runner puts before each line of one task.
// Tasks' lines are interleaved, so a report is read from one source only.
type source string

var prefixes = lazy(`^(?:` + strings.Join([]string{
	`([\w@./-]+) [\w:.-]+:`,         // pnpm: "packages/web test: "
	`([\w@./-]+):[A-Za-z][\w:.-]*:`, // turbo: "@shop/web:test: "
	`([\w.+-]*| +)>`,                // Nix: "shop> ", and "> " in its last lines of a build
	`\[([\w@./: -]+)\]`,             // concurrently: "[web] "
	`([\w.-]+) +\|`,                 // docker compose: "web-1  | "
	`\d{1,4}:`,                      // ctest -V: "3: "
	`(#\d+) \d+\.\d+`,               // docker build: "#8 0.345 "
}, "|") + `)(?: |$)`)

// placeLikePrefix is a place in a file whose path has a space, which looks like pnpm's label.
var placeLikePrefix = lazy(`\.\w+(?::\d+)+: ?$`)

// statusLikePrefix is a tool's own word for a line, as Maven and GoogleTest print one.
var statusLikePrefix = lazy(`^\[ *(?i:error|warn|warning|info|debug|run|ok|failed|passed|-+) *\]`)

// timePrefix is the time before each line, which is one source whatever it says.
var timePrefix = lazy(`^(?:\[\d\d:\d\d:\d\d\]|\d{4}-\d\d-\d\dT[\d:.]+Z)(?: |$)`)

// splitPrefix returns a line's source, if it seems to have one, and the rest.
func splitPrefix(text string) (source, string) {
	if from, output, ok := goEvent(text); ok {
		return from, output
	}
	// Most lines have no prefix, and patterns are slow to say so.
	const longestPrefix = 120
	if !strings.ContainsAny(text[:min(len(text), longestPrefix)], ":>[|#") {
		return "", text
	}
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "20") {
		if m := timePrefix.match(text); m != nil {
			return ":time", text[len(m[0]):]
		}
	}
	if indented(text) && !strings.HasPrefix(strings.TrimLeft(text, " "), ">") {
		return "", text
	}
	m := prefixes.match(text)
	if m == nil || placeLikePrefix.is(m[0]) || statusLikePrefix.is(m[0]) {
		return "", text
	}
	label := strings.TrimSuffix(m[0], " ")
	if step := m[len(m)-1]; step != "" {
		label = step // without the time, which changes
	}
	return source(label), text[len(m[0]):]
}

// goEvent unwraps a line of go test -json, whose source is its package and test.
func goEvent(text string) (from source, output string, ok bool) {
	if !strings.HasPrefix(text, `{"Time":`) && !strings.HasPrefix(text, `{"ImportPath":`) {
		return "", "", false
	}
	var event struct{ Package, ImportPath, Test, Output string }
	if json.Unmarshal([]byte(text), &event) != nil || event.Output == "" {
		return "", "", false
	}
	from = source(cmp.Or(event.Package, event.ImportPath) + " " + event.Test)
	return from, Plain([]byte(strings.TrimSuffix(event.Output, "\n"))), true
}

// folder returns the part of a label that may be the task's folder or package.
func (s source) folder() string {
	name := strings.TrimPrefix(string(s), "[")
	if end := strings.IndexAny(name, " :]>"); end >= 0 {
		return name[:end]
	}
	return name
}

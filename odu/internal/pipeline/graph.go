// Package pipeline turns just's dump of a justfile into a graph of tasks, and
// answers what that graph runs and when. It starts no process and reads no file.
package pipeline

import (
	"fmt"
	"strings"
	"time"
)

// Task is one node of a lane: one call of just.
type Task struct {
	// ID is the node id without its platform: "ci::unit", "build(release)".
	ID     string   `json:"id"`
	Recipe string   `json:"recipe"`
	Args   []string `json:"args,omitempty"`
	// Whole tasks run through plain just, with their dependencies. Why says why.
	Whole bool   `json:"whole,omitzero"`
	Why   string `json:"why,omitzero"`
	// Needs are the edges to draw. They do not decide when a task starts: a Scheduler does.
	Needs []string `json:"needs,omitempty"`
	// Shards is the most shards that the task may be split into; 0 if it is not sharded.
	Shards    int      `json:"shards,omitzero"`
	TimeoutMs int64    `json:"timeoutMs,omitzero"`
	Reports   []string `json:"reports,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"`
	Locks     []string `json:"locks,omitempty"` // sorted
	Cache     Cache    `json:"cache,omitzero"`
	Inputs    []string `json:"inputs,omitempty"` // globs of files that count as read
}

// Timeout is how long the task may run; 0 if there is no limit.
func (t Task) Timeout() time.Duration { return time.Duration(t.TimeoutMs) * time.Millisecond }

// Call is a recipe with one argument list. A call that has no task of the same
// ID only orders others.
type Call struct {
	ID string `json:"id"`
	// Before and After index Graph.Calls: the dependencies on each side of "&&".
	Before   []int `json:"before,omitempty"`
	After    []int `json:"after,omitempty"`
	Parallel bool  `json:"parallel,omitzero"`
}

func (c Call) size() int { return len(c.Before) + len(c.After) }

// child numbers a call's dependencies from the first of Before to the last of After.
func (c Call) child(i int) int {
	if i < len(c.Before) {
		return c.Before[i]
	}
	return c.After[i-len(c.Before)]
}

// edge is the position of a dependency in the call that names it.
type edge struct{ call, index int }

// Graph is a pipeline as one machine sees it. Nothing changes it once it is
// built, so goroutines may share it. It survives a round trip through JSON.
type Graph struct {
	// Name is the root recipe's namepath.
	Name      string   `json:"name"`
	Tagged    bool     `json:"tagged,omitzero"`
	Platforms []string `json:"platforms,omitempty"`
	Keep      []string `json:"keep,omitempty"`
	Copy      []string `json:"copy,omitempty"`
	// Beyond says that it runs a recipe outside the root's pipeline, or one with arguments of the caller's.
	Beyond bool `json:"beyond,omitzero"`
	// Tasks are sorted so that each follows its Needs.
	Tasks []Task `json:"tasks"`
	// Calls hold the order of the justfile. The first is the root.
	Calls []Call `json:"calls"`
	// Inside maps each recipe that runs only within a Whole task to that task.
	Inside map[string]string `json:"inside,omitempty"`
}

// taskOf gives, for each call, its index in Tasks, or -1.
func (g *Graph) taskOf() []int {
	byID := make(map[string]int, len(g.Tasks))
	for i, t := range g.Tasks {
		byID[t.ID] = i + 1
	}
	tasks := make([]int, len(g.Calls))
	for i, c := range g.Calls {
		tasks[i] = byID[c.ID] - 1
	}
	return tasks
}

// reach marks the calls that from leads to, themselves included.
func (g *Graph) reach(from []int) []bool {
	seen := make([]bool, len(g.Calls))
	var visit func(calls []int)
	visit = func(calls []int) {
		for _, c := range calls {
			if !seen[c] {
				seen[c] = true
				visit(g.Calls[c].Before)
				visit(g.Calls[c].After)
			}
		}
	}
	visit(from)
	return seen
}

// Mermaid draws the tasks and their Needs as a Mermaid flowchart.
func (g *Graph) Mermaid() string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	number := make(map[string]int, len(g.Tasks))
	for i, t := range g.Tasks {
		number[t.ID] = i
		fmt.Fprintf(&out, "  n%d[\"%s\"]\n", i, escape.Replace(t.ID))
	}
	for i, t := range g.Tasks {
		for _, need := range t.Needs {
			fmt.Fprintf(&out, "  n%d --> n%d\n", number[need], i)
		}
	}
	return out.String()
}

package api

import "github.com/odu-ci/odu/surface"

// HistoryKind says whose a failure is.
type HistoryKind string

// The kinds of history. The base is where the tested work left the default branch.
const (
	// HistoryKnown means that the same tests, or else the same cause, failed at the base.
	HistoryKnown HistoryKind = "known"
	// HistoryFlaky means that the node has both failed and passed on the same content.
	HistoryFlaky HistoryKind = "flaky"
	// HistoryNew means that it did not fail in this way at the base.
	HistoryNew HistoryKind = "new"
	// HistoryUnknown means that no run says how it does at the base.
	HistoryUnknown HistoryKind = "unknown"
)

// Enum lists the kinds.
func (HistoryKind) Enum() []string {
	return names(HistoryKnown, HistoryFlaky, HistoryNew, HistoryUnknown)
}

// FailureHistory is what the stored runs say of a failure. It never changes a verdict.
type FailureHistory struct {
	Kind    HistoryKind `json:"kind"`
	RunID   string      `json:"runId,omitzero" doc:"The run that shows it."`
	RunName string      `json:"runName,omitzero" doc:"That run's commit and number, such as 1a2b3c4#2."`
	Base    string      `json:"base,omitzero" doc:"The commit that it was compared with, or that has no run."`

	Failures int `json:"failures,omitzero" doc:"For flaky: how often it has failed on this content."`
	Passes   int `json:"passes,omitzero" doc:"For flaky: how often it has passed."`

	NewTests     []string `json:"newTests,omitempty" doc:"If the node failed at the base too: tests that did not."`
	KnownTests   []string `json:"knownTests,omitempty" doc:"And those that did."`
	Changed      []string `json:"changed,omitempty" doc:"For new: the first files that changed since the base."`
	ChangedTotal int      `json:"changedTotal,omitzero"`

	Suggestion []string `json:"suggestion,omitempty" doc:"For unknown: the command that tests the base."`
}

// PipelineStats serves `odu stats`.
var PipelineStats = surface.NewProcedure[StatsInput, Stats](Odu, "pipeline.stats",
	"Each recipe's times, failures and flaky tests over a pipeline's latest runs.", surface.ReadOnly())

// DefaultStatsRuns is how many runs the statistics cover unless the caller says.
const DefaultStatsRuns = 50

// StatsInput names a pipeline.
type StatsInput struct {
	Checkout string `json:"checkout" doc:"Absolute path of the checkout, or of the justfile's folder in it."`
	Limit    int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=200" doc:"Runs to cover; 50 by default."`
	Results  bool   `json:"results,omitzero" doc:"Also list the runs, and each recipe's result in each."`
}

// Stats is a pipeline's recipes over its latest finished runs.
type Stats struct {
	RepoRoot string        `json:"repoRoot"`
	Folder   string        `json:"folder,omitzero"`
	RunCount int           `json:"runCount"`
	Runs     []Row         `json:"runs,omitempty" doc:"With results: the runs, newest first."`
	Recipes  []RecipeStats `json:"recipes" doc:"The slowest first."`
}

// RecipeStats counts the attempts at one recipe on one platform.
type RecipeStats struct {
	Node      string `json:"node"`
	Passes    int    `json:"passes" doc:"Reused ones included."`
	Failures  int    `json:"failures" doc:"Its own failures and timeouts, not the machinery's."`
	Reused    int    `json:"reused"`
	MedianMs  int64  `json:"medianMs" doc:"Of the passes that ran; 0 if there were none."`
	SlowestMs int64  `json:"slowestMs"`

	Flaky      int            `json:"flaky" doc:"Failures on content that it also passed on."`
	FlakyTests []FlakyTest    `json:"flakyTests" doc:"The tests of those failures, the most frequent first."`
	Results    []RecipeResult `json:"results,omitempty" doc:"With results: one for each of runs."`
}

// FlakyTest is a test that failed on content that its recipe also passed on.
type FlakyTest struct {
	Name     string `json:"name"`
	File     string `json:"file,omitzero"`
	Failures int    `json:"failures"`
}

// RecipeResult is a recipe's latest attempt in one run. It is empty if the run did not have the recipe.
type RecipeResult struct {
	Status     Status `json:"status,omitzero"`
	DurationMs int64  `json:"durationMs,omitzero"`
	Reused     bool   `json:"reused,omitzero"`
}

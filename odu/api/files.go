package api

import "github.com/odu-ci/odu/surface"

// The limits on the files that come back from a workspace.
const (
	MaxArtifacts     = 10_000   // of one attempt
	MaxArtifactBytes = 1 << 30  // of one attempt, in all
	MaxChangedFiles  = 5_000    // in one lane's patch
	MaxChangedBytes  = 64 << 20 // of those files, in all
)

// The verbs on the files that a run's recipes made.
var (
	ArtifactList = surface.NewProcedure[ArtifactsInput, Artifacts](Odu, "artifact.list",
		"List the files that a run has kept with odu:artifact.", surface.ReadOnly())
	ArtifactRead = surface.NewProcedure[ArtifactInput, FilePage](Odu, "artifact.read",
		"Read a page of an artifact.", surface.ReadOnly())
	RunDiff = surface.NewProcedure[DiffInput, Diff](Odu, "run.diff",
		"Read what a run's recipes, such as a formatter, changed in its workspace, as a patch.", surface.ReadOnly())
	RunApply = surface.NewProcedure[ApplyInput, Applied](Odu, "run.apply",
		"Make a run's changes in its checkout: all or none, keeping later edits, staging nothing. Safe to repeat.")

	// ArtifactBytes and DiffBytes give the whole of what the verbs above give in pages.
	ArtifactBytes = surface.NewStream[ArtifactKey, []byte](Odu, "artifactBytes", "The exact bytes of an artifact.")
	DiffBytes     = surface.NewStream[ChangesOf, []byte](Odu, "diffBytes", "The exact bytes of a run's patch.")
	EditBytes     = surface.NewStream[EditsOf, []byte](Odu, "editBytes", "The edits that a snapshot tested, as a patch.")
)

// ArtifactCounts is how many files odu:artifact has matched.
type ArtifactCounts struct {
	Artifacts         int `json:"artifacts,omitzero" doc:"How many files were kept; see artifact_list."`
	ArtifactsWithheld int `json:"artifactsWithheld,omitzero" doc:"How many were not."`
}

// Add adds other to c, or with sign -1 takes it away.
func (c *ArtifactCounts) Add(other ArtifactCounts, sign int) {
	c.Artifacts += sign * other.Artifacts
	c.ArtifactsWithheld += sign * other.ArtifactsWithheld
}

// Products sums up the files that have come back from a run's workspaces.
type Products struct {
	ArtifactCounts
	Changes *Changes `json:"changes,omitzero" doc:"Recipes changed files; see run_diff and run_apply."`
}

// Changes says that recipes changed tracked files, or added some that git does not ignore.
type Changes struct {
	Files    int      `json:"files" doc:"How many."`
	Paths    []string `json:"paths" doc:"The first few, from the checkout's top folder."`
	Withheld string   `json:"withheld,omitzero" doc:"Why a lane's patch was not kept."`
}

// ArtifactsInput asks for a page of a run's artifacts.
type ArtifactsInput struct {
	RunID    string `json:"runId" doc:"The run. A linked retry also has those of the nodes that it did not run again."`
	Selector string `json:"selector,omitzero" doc:"Only those of the nodes that this names."`
	After    int    `json:"after,omitzero" jsonschema:"minimum=0" doc:"The next of the previous page."`
	Limit    int    `json:"limit,omitzero" jsonschema:"minimum=1,maximum=10000" doc:"The most to return; 50 by default."`
}

// Artifacts is a page of the files of each node's latest attempt.
type Artifacts struct {
	Artifacts []Artifact `json:"artifacts"`
	Total     int        `json:"total"`
	Next      *int       `json:"next" doc:"Pass as after for the next page; null on the last."`
}

// Artifact is a file that odu:artifact matched.
type Artifact struct {
	Node string `json:"node"`
	Key  string `json:"key,omitzero" doc:"For artifact_read, unless it is withheld."`
	ArtifactFile
}

// ArtifactFile is what a worker says of an artifact.
type ArtifactFile struct {
	Path       string `json:"path" doc:"From the justfile's folder."`
	Bytes      int64  `json:"bytes"`
	SHA256     string `json:"sha256,omitzero"`
	Executable bool   `json:"executable,omitzero"`
	Withheld   string `json:"withheld,omitzero" doc:"Why it was not kept."`
}

// ArtifactKey names an artifact's content.
type ArtifactKey struct {
	Key string `json:"key" doc:"A key from artifact_list."`
}

// PageOf says which part of a file to read.
type PageOf struct {
	Offset int64 `json:"offset,omitzero" jsonschema:"minimum=0" doc:"Where to start, in bytes."`
	Limit  int64 `json:"limit,omitzero" jsonschema:"minimum=1,maximum=1048576" doc:"In bytes; 12288 by default."`
	Base64 bool  `json:"base64,omitzero" doc:"Return the exact bytes in data, also if they are text."`
}

// ArtifactInput asks for a page of an artifact.
type ArtifactInput struct {
	ArtifactKey
	PageOf
}

// FilePage is a page of a file. It has text if its bytes are UTF-8, and else data.
type FilePage struct {
	Text       *string `json:"text,omitzero"`
	Data       []byte  `json:"data,omitzero"`
	Offset     int64   `json:"offset"`
	NextOffset int64   `json:"nextOffset"`
	Size       int64   `json:"size"`
	EOF        bool    `json:"eof"`
}

// ChangesOf names the changes of a run.
type ChangesOf struct {
	RunID    string `json:"runId" doc:"The run."`
	Platform string `json:"platform,omitzero" doc:"Only the changes made on this platform."`
}

// EditsOf names the uncommitted edits that a run tested. A run of a commit has none.
type EditsOf struct {
	RunID string `json:"runId" doc:"The run."`
}

// DiffInput asks for a page of a run's patch.
type DiffInput struct {
	ChangesOf
	PageOf
}

// Diff is a page of a patch in git's format.
type Diff struct {
	Changes
	FilePage
}

// ApplyInput asks for a run's changes to be made in its checkout.
type ApplyInput struct{ ChangesOf }

// Applied says what run_apply wrote.
type Applied struct {
	RepoRoot string   `json:"repoRoot"`
	Files    int      `json:"files" doc:"How many files were written or removed; 0 if the checkout had every change."`
	Paths    []string `json:"paths" doc:"The first 100 of them."`
}

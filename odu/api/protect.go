package api

import "github.com/odu-ci/odu/surface"

// ProtectApply is served only on the daemon's own socket.
var ProtectApply = surface.NewProcedure[ProtectInput, Protected](Odu, "protect.apply",
	"Make a GitHub branch require the statuses that the checkout's pipeline posts.")

// ProtectInput asks GitHub to require a pipeline's statuses before a merge.
// Sending it twice changes nothing more, so it needs no request id.
type ProtectInput struct {
	Checkout  string   `json:"checkout" doc:"Absolute path of the checkout, or of the folder in it that holds the justfile."`
	Root      string   `json:"root,omitzero" doc:"The root recipe, if not the justfile's own."`
	Branch    string   `json:"branch,omitzero" doc:"The branch to protect; by default the repository's default branch."`
	Platforms []string `json:"platforms,omitempty" doc:"Platforms to require; by default odu:platforms, else the hosts file's."`
	Create    bool     `json:"create,omitzero" doc:"Make a ruleset if the branch has none that Odu can choose."`
	Exact     bool     `json:"exact,omitzero" doc:"Also remove other tools' required checks, and other platforms'."`
	DryRun    bool     `json:"dryRun,omitzero" doc:"Only list the contexts; GitHub is not called."`
	Plan      bool     `json:"plan,omitzero" doc:"Read the rulesets and say what would change, but change nothing."`
}

// Protected says what a branch now requires. A plan says what it would.
// A dry run fills in only Contexts and Note.
type Protected struct {
	Contexts  []string `json:"contexts" doc:"The pipeline's status contexts."`
	Note      string   `json:"note,omitzero" doc:"Something that could keep these checks from ever passing."`
	Repo      string   `json:"repo,omitzero"`
	Branch    string   `json:"branch,omitzero"`
	Ruleset   string   `json:"ruleset,omitzero"`
	RulesetID int64    `json:"rulesetId,omitzero"`
	Created   bool     `json:"created" doc:"The ruleset is new."`
	Added     []string `json:"added"`
	Removed   []string `json:"removed"`
	Kept      []string `json:"kept" doc:"Required checks of other tools and platforms, left as they were."`
	Elsewhere []string `json:"elsewhere,omitempty" doc:"Other rulesets of the branch that require statuses of Odu's."`
}

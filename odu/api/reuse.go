package api

import (
	"cmp"
	"strings"

	"github.com/odu-ci/odu/surface"
)

// ReusedFrom names the run whose pass stands for a node that did not have to run.
type ReusedFrom struct {
	RunID   string `json:"runId"`
	Name    string `json:"name" doc:"That run's commit and number, such as 1a2b3c4#2."`
	SavedMs int64  `json:"savedMs" doc:"How long the recipe took then."`
}

// Reuse is what became of an attempt that odu:cache covers. For any other, it is empty.
type Reuse struct {
	ReusedFrom *ReusedFrom `json:"reusedFrom,omitzero" doc:"It did not run: that run's pass still holds."`
	RanBecause string      `json:"ranBecause,omitzero" doc:"Why it was not reused."`
}

// NodeReuse is the Reuse of a node's latest attempt.
type NodeReuse struct {
	Node string `json:"node"`
	Reuse
}

// ReuseOf lists the nodes that odu:cache covers, first those that had to run.
func ReuseOf(nodes []Node) []NodeReuse {
	var ran, reused []NodeReuse
	for _, n := range nodes {
		if n.ReusedFrom != nil {
			reused = append(reused, NodeReuse{n.ID, n.Reuse})
		} else if n.RanBecause != "" {
			ran = append(ran, NodeReuse{n.ID, n.Reuse})
		}
	}
	return append(ran, reused...)
}

// Savings sum up a run's reused nodes.
type Savings struct {
	Reused  int   `json:"reused,omitzero" doc:"How many nodes were reused."`
	SavedMs int64 `json:"savedMs,omitzero" doc:"How long those took, together, when they ran."`
}

// Add counts an attempt in, or with a sign of -1 out again.
func (s *Savings) Add(r Reuse, sign int) {
	if r.ReusedFrom != nil {
		s.Reused += sign
		s.SavedMs += int64(sign) * r.ReusedFrom.SavedMs
	}
}

// WhyFile is the name of the file, beside an attempt's log, that holds its Grounds.
const WhyFile = "why.json"

// Grounds are what a node's result rests on, and how that differed from its last pass.
type Grounds struct {
	Changed      []string    `json:"changed" doc:"What differed from the last recorded pass, each in a phrase."`
	ChangedTotal int         `json:"changedTotal"`
	Inputs       []NodeInput `json:"inputs"`
}

// NodeInput is one input of a node, or a folder that holds many.
type NodeInput struct {
	Kind  InputKind `json:"kind"`
	Name  string    `json:"name" doc:"A path is relative to the top of the repository, or absolute outside it."`
	Count int       `json:"count,omitzero" doc:"For the kind many: how many inputs are in the folder."`
}

// InputFolder is the folder under which an input of the kind many counts a path:
// up to two levels into the tree, and three elsewhere.
func InputFolder(name string) string {
	levels := 2
	if strings.HasPrefix(name, "/") {
		levels = 4 // the first is empty
	}
	parts := strings.SplitN(name, "/", levels+1)
	return cmp.Or(strings.Join(parts[:len(parts)-1], "/"), ".")
}

// InputKind says how a node used an input.
type InputKind string

// An InputValue is text that is no file of its own, such as a justfile variable.
const (
	InputFile     InputKind = "file"
	InputProgram  InputKind = "program"
	InputListing  InputKind = "listing"
	InputAbsent   InputKind = "absent"
	InputMany     InputKind = "many"
	InputVariable InputKind = "variable"
	InputValue    InputKind = "value"
)

// Enum lists the kinds.
func (InputKind) Enum() []string {
	return names(InputFile, InputProgram, InputListing, InputAbsent, InputMany, InputVariable, InputValue)
}

// GroundsInput names the attempt to explain.
type GroundsInput struct {
	LogKey string `json:"logKey" doc:"The attempt's log key."`
}

// NodeGrounds serves `odu why`. Its answer is too long for an agent, who has ranBecause.
var NodeGrounds = surface.NewProcedure[GroundsInput, Grounds](Odu, "node.grounds",
	"The inputs of an attempt that odu:cache covers, and all that had changed since its last pass.",
	surface.ReadOnly())

package api

import "github.com/odu-ci/odu/surface"

// Saves is what `odu check --watch` follows.
var Saves = surface.NewStream[SavesInput, Saved](Odu, "saves",
	"Changes to the files of a checkout that git does not ignore. The first frame says that they are being watched.")

// SavesInput names the checkout to watch.
type SavesInput struct {
	Checkout string `json:"checkout" doc:"An absolute path in the checkout. All of the checkout is watched."`
}

// Saved is a burst of changes. The content may be the same as before.
type Saved struct {
	Paths      []string `json:"paths" doc:"The first few, from the top of the checkout."`
	PathsTotal int      `json:"pathsTotal"`
}

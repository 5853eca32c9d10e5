package workspace

import (
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/mirror"
)

// These have moved, and stay here only until their callers follow.
type (
	Checkout  = checkout.Checkout
	Content   = mirror.Content
	Inventory = mirror.Inventory
)

var (
	Inspect    = checkout.Inspect
	InspectRef = checkout.InspectRef
)

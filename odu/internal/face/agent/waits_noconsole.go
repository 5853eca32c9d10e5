//go:build noconsole

package agent

import "github.com/odu-ci/odu/surface"

func consoleWaits() []*surface.Verb { return nil }

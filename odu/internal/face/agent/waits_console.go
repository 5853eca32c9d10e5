//go:build !noconsole

package agent

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/surface"
)

func consoleWaits() []*surface.Verb {
	return []*surface.Verb{
		finite(api.ScriptRun, api.ScriptRun.Call, func(in *api.ScriptInput) *int64 { return in.DeadlineMs }),
		finite(api.ScriptRead, api.ScriptRead.Call, func(in *api.ScriptReadInput) *int64 { return &in.DeadlineMs }),
	}
}

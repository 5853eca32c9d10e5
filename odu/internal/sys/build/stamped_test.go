package build

import (
	"runtime/debug"
	"testing"
)

func TestTheGoCommandsStamps(t *testing.T) {
	for want, info := range map[string]debug.BuildInfo{
		"dev ":   {Main: debug.Module{Version: "(devel)"}},
		"1.2.0 ": {Main: debug.Module{Version: "v1.2.0"}},
		"0.0.0-20270104120000-0123456789ab 0123456789ab":   {Main: debug.Module{Version: "v0.0.0-20270104120000-0123456789ab"}},
		"1.2.1-0.20270104120000-0123456789ab 0123456789ab": {Main: debug.Module{Version: "v1.2.1-0.20270104120000-0123456789ab"}},
		"dev abc-dirty": {Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"},
			{Key: "vcs.modified", Value: "true"}}},
	} {
		if version, commit := stamped(&info); version+" "+commit != want {
			t.Errorf("got %q and %q, want %q", version, commit, want)
		}
	}
}

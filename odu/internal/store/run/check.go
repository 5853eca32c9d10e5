package run

import (
	"fmt"
	"slices"
)

// CheckScope is the same for two checks of a checkout exactly when the later one replaces
// the earlier: they select the same recipes of one justfile, on the same platforms.
func (m *Manifest) CheckScope() string {
	scope := fmt.Sprintf("%q %q %t", m.Folder, m.Scope.Root, m.Scope.NoDeps)
	for _, lane := range m.Lanes {
		selectors := slices.Compact(slices.Sorted(slices.Values(lane.Selectors)))
		scope += fmt.Sprintf(" %q %q", lane.Platform, selectors)
	}
	return scope
}

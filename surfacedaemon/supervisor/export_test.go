package supervisor

import "testing"

var InUnit = inUnit

// UseShellDetacher takes macOS's way for one test, which must not be parallel.
func UseShellDetacher(t *testing.T) {
	usual := detacher
	detacher = func() []string { return shellDetacher }
	t.Cleanup(func() { detacher = usual })
}

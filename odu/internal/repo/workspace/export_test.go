package workspace

import (
	"path/filepath"
	"testing"
)

// Stamps gives a tree's recorded stamps, and those of its files now.
func Stamps(t *testing.T, tree string) (recorded, now map[string]string) {
	now, err := stampAll(tree)
	if err != nil {
		t.Fatal(err)
	}
	return readStamps(filepath.Join(tree, "..", "..", "stamps")).files, now
}

package run

import (
	"path/filepath"
	"regexp"
	"testing"
)

var oneWord = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

func FuzzParseCursor(f *testing.F) {
	for _, seed := range []string{
		Cursor(NewID(), 12), "a-b.0", "a-b.-1", "a-b.+1", "a-b.01", "../x-y.1", "a-b.99999999999999999999", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, seq, ok := ParseCursor(
			text,
		); ok &&
			(Cursor(id, seq) != text || seq < 0 || !oneWord.MatchString(text) || filepath.Base(id) != id) {
			t.Fatalf("%q gives %q, %d", text, id, seq)
		}
	})
}

func FuzzLogKey(f *testing.F) {
	for _, seed := range []string{
		"a-b.unit-0123456789.1", "a-b..0", "a-b./../x.1", "e2e[2-of-4]@x86_64-linux", "build('a b')@é", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if key, ok := ParseLogKey(
			text,
		); ok &&
			(key.String() != text || key.Attempt < 1 || !oneWord.MatchString(key.Run)) {
			t.Fatalf("%q gives %+v", text, key)
		}
		// Whatever a node is called, its key is one word that leads back to it.
		key := LogKey{"a-b", Slug(text), 2}
		if back, ok := ParseLogKey(
			key.String(),
		); !ok || back != key || !oneWord.MatchString(key.String()) ||
			key.Slug == Slug(text+"?") {
			t.Fatalf("the node %q has the key %s", text, key)
		}
	})
}

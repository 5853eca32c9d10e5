package literal_test

import (
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
	"pgregory.net/rapid"
)

func TestIndexIsLeftmostLongest(t *testing.T) {
	letters := rapid.RuneFrom([]rune("aAb\x00 "))
	rapid.Check(t, func(t *rapid.T) {
		shortest := rapid.IntRange(1, 9).Draw(t, "shortest")
		texts := rapid.SliceOfN(rapid.StringOfN(letters, shortest, 12, -1), 1, 3).Draw(t, "texts")
		fold := rapid.Bool().Draw(t, "fold")
		data := strings.Repeat(rapid.SampledFrom([]string{"x", "a", "xxb"}).Draw(t, "filler"), rapid.SampledFrom([]int{0, 1020, 3000}).Draw(t, "fill")) +
			strings.Join(rapid.SliceOf(rapid.OneOf(rapid.StringOf(letters), rapid.SampledFrom(texts))).Draw(t, "data"), "")

		norm := func(s string) string { return s }
		if fold {
			norm = strings.ToLower
		}
		wantStart, wantEnd := -1, -1
		for _, text := range texts {
			i := strings.Index(norm(data), norm(text))
			if i >= 0 && (wantStart < 0 || i < wantStart || i == wantStart && i+len(text) > wantEnd) {
				wantStart, wantEnd = i, i+len(text)
			}
		}
		if start, end := literal.New(texts, fold).Index([]byte(data)); start != wantStart || end != wantEnd {
			t.Fatalf("got %d..%d, want %d..%d", start, end, wantStart, wantEnd)
		}
	})
}

package command

import (
	"fmt"
	"strings"
)

// DidYouMean returns `; did you mean "x"?` for the name nearest to a mistyped
// word, or "" when none is near.
func DidYouMean(word string, names []string) string {
	word = strings.ToLower(word)
	letters := len(strings.TrimLeft(word, "-"))
	best, bound := "", min(letters/3+2, 4, letters)
	for _, name := range names {
		lower := strings.ToLower(name)
		if len(word) > len(lower)+bound {
			continue
		}
		d := distance(word, lower)
		if letters >= 3 && strings.HasPrefix(lower, word) {
			d = min(d, 1)
		}
		if d < bound {
			best, bound = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}

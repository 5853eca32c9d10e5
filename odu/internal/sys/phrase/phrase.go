// Package phrase puts long lists into short messages.
package phrase

import (
	"fmt"
	"strings"
)

// List joins at most so many names, and counts the rest: "a, b and 3 more".
func List(names []string, most int) string {
	shown := names[:min(len(names), most)]
	return AndMore(shown, len(names)-len(shown))
}

// AndMore is List for names that have been cut down already.
func AndMore(shown []string, more int) string {
	list := strings.Join(shown, ", ")
	if more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

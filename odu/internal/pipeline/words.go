package pipeline

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
	"github.com/odu-ci/odu/odu/internal/sys/phrase"
)

// list joins the first few names for a message.
func list(names []string) string { return phrase.List(names, 12) }

// nearest is the name that typed is most likely a slip for, or "".
func nearest(typed string, names []string) string {
	if len(typed) > 256 {
		return ""
	}
	best, least := "", min(len(typed), max(3, len(typed)/3+1))
	for _, name := range names {
		recipe := selector.Recipe(name)
		for _, form := range []string{name, recipe, baseName(recipe)} {
			if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(form)); d < least {
				best, least = name, d
			}
		}
	}
	return best
}

// baseName is a namepath without its modules.
func baseName(namepath string) string { return namepath[strings.LastIndex(namepath, ":")+1:] }

package pipeline

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
)

// list joins the first few names for a message.
func list(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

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

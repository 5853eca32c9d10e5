package runfiles

import (
	"os"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/run"
)

// sectionStart begins each file's part of a patch. No line of content can, since each has a sign first.
const sectionStart = "diff --git "

// Sections splits a patch in git's format into one part for each file.
func Sections(patch string) []string {
	var sections []string
	for patch != "" {
		end := strings.Index(patch, "\n"+sectionStart) + 1
		if end == 0 {
			end = len(patch)
		}
		sections = append(sections, patch[:end])
		patch = patch[end:]
	}
	return sections
}

// Header is a section's first line, which names its file.
func Header(section string) string {
	header, _, _ := strings.Cut(section, "\n")
	return header
}

// Patches reads a run's changes, oldest first, as patches to apply one after
// another. A change that several lanes made is given once. Where a lane had a
// second workspace, as for a retry, its later change of a file replaces the earlier.
func (s Store) Patches(changes []run.Changes) ([]string, error) {
	var patches []string
	given := map[string]bool{}
	changedLater := map[[2]string]bool{} // by lane and header
	for _, change := range slices.Backward(changes) {
		if change.Patch == "" {
			continue
		}
		data, err := os.ReadFile(s.Path(change.Patch))
		if err != nil {
			return nil, err
		}
		sections := Sections(string(data))
		var patch strings.Builder
		for _, section := range sections {
			if !given[section] && !changedLater[[2]string{change.Lane, Header(section)}] {
				given[section] = true
				patch.WriteString(section)
			}
		}
		// Only now, since a file that becomes a symlink has two sections.
		for _, section := range sections {
			changedLater[[2]string{change.Lane, Header(section)}] = true
		}
		if patch.Len() > 0 {
			patches = slices.Insert(patches, 0, patch.String())
		}
	}
	return patches, nil
}

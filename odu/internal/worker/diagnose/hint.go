package diagnose

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	notFound = lazy(`(?i)no such file|not ?found|ENOENT|(?:does not|doesn't) exist|no rule to make|`,
		`(?:can(?:no|')t|could ?n(?:o|')t|unable to|failed to) (?:find|open|read|resolve|load|stat|access|cd)`)
	pathWord = lazy(`[\w.@+~/-]*\w/?`)
)

// hint explains a failure that a file of the user's checkout caused by not being in the workspace.
func (p *placer) hint(d Diagnosis) string {
	// Each path that is tried costs a look at the disk.
	const mostTried = 300
	if p.WhyAbsent == nil {
		return ""
	}
	var lines []string
	for text := range strings.Lines(d.Excerpt) {
		if notFound.is(text) {
			lines = append(lines, text)
		}
	}
	if lines == nil {
		return ""
	}
	// Some languages do not say which file they missed, but the failing line may.
	if s := d.Snippet; s != nil {
		lines = append(lines, s.Lines[s.Line-s.FirstLine])
	}
	// Tests run in their package's folder, and imports start from their file's.
	folders := append(p.recipeFolders(), p.Recipe.Dir, ".")
	for _, test := range d.Tests[:min(len(d.Tests), 3)] {
		folders = append(folders, path.Dir(test.File))
	}
	tried := map[string]bool{}
	for _, word := range pathWords(strings.Join(lines, "\n")) {
		for _, file := range p.meanings(word, folders) {
			if tried[file] || len(tried) == mostTried {
				continue
			}
			tried[file] = true
			if why := p.WhyAbsent(file); why != "" {
				return why
			}
		}
	}
	return ""
}

// pathWords lists the words of text that have a dot or a slash, as paths do.
func pathWords(text string) []string {
	return slices.DeleteFunc(pathWord().FindAllString(text, -1), func(word string) bool {
		return !strings.ContainsAny(word, "./")
	})
}

// meanings lists the paths from the root that a word in a message may stand for.
func (p *placer) meanings(word string, folders []string) []string {
	if path.IsAbs(word) {
		// Only the workspace's near neighbours stand for the checkout's.
		beside, err := filepath.Rel(p.Workspace, word)
		if err != nil || strings.HasPrefix(beside, "../../../") {
			return nil
		}
		return []string{beside}
	}
	var files []string
	for _, folder := range folders {
		file := path.Join(folder, word)
		files = append(files, file)
		// An import leaves out the extension.
		if strings.HasPrefix(word, ".") && path.Ext(file) == "" {
			files = append(files, file+".js", file+".ts", file+".json")
		}
	}
	return files
}

package diagnose

import (
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// A finding is one failing test or one diagnostic, with the lines that report it.
type finding struct {
	api.FailedTest
	hint  string
	lines []string
	size  int
}

func (f *finding) append(line string) {
	if f.size <= MaxExcerpt {
		f.lines, f.size = append(f.lines, line), f.size+len(line)+1
	}
}

// findings keeps the first MaxTests and counts the rest.
type findings struct {
	kept  []*finding
	total int
}

func (fs *findings) add(f *finding) {
	if fs.total++; len(fs.kept) < MaxTests {
		fs.kept = append(fs.kept, f)
	}
}

func (fs *findings) diagnosis(places *placer, size int) Diagnosis {
	d := Diagnosis{Source: api.FromReporter, TestsTotal: fs.total, Truncated: fs.total > len(fs.kept)}
	var lines []string
	for _, f := range fs.kept {
		test := f.FailedTest
		if test.File != "" {
			test.File, _ = places.place(test.File, f.hint)
		}
		d.Tests = append(d.Tests, test)
		for _, line := range f.lines {
			line = places.relative(line)
			if size -= len(line) + 1; size < 0 {
				d.Truncated = true
				break
			}
			lines = append(lines, line)
		}
	}
	d.Excerpt = strings.Join(lines, "\n")
	return d
}

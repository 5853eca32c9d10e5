package diagnose

import (
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const maxName = 160

// A finding is one failing test or one diagnostic, with the lines that report it.
type finding struct {
	// File is as the tool printed it until the finding is settled.
	api.FailedTest
	rank rank
	// hint is the folder or package that File may be relative to.
	hint  string
	lines []line
	// focus indexes the line that matters most, after the first.
	focus int
	// through is the last log line that the report covers.
	through int64
	// foreign holds the log lines of the stack frames that were left out.
	foreign []int64
	// listedAfter, if set, is a log line. The reports up to there come before this one.
	listedAfter int64
	// wraps says that a stack trace goes on from the one before it.
	wraps bool
	// closeness is set for a mention.
	closeness closeness
	// settled says that File is in terms of the checkout. Other findings are only counted.
	settled bool
}

// fill takes the groups name, file and line from a match of p.
func (f *finding) fill(p pattern, m []string) {
	for i, group := range p().SubexpNames() {
		switch {
		case m[i] == "":
		case group == "name":
			f.Name = m[i]
		case group == "file":
			f.File = m[i]
		case group == "line":
			f.Line, _ = strconv.Atoi(m[i])
		}
	}
}

// findings keeps the first MaxTests and counts the rest.
type findings struct {
	kept  []*finding
	total int
	seen  map[api.FailedTest]bool
}

// add ignores a repeat of an earlier finding.
func (fs *findings) add(f *finding, places *placer) {
	if len(f.lines) == 0 {
		return
	}
	if f.Name == "" {
		f.Name = f.lines[0].text
	}
	f.Name = logfile.Clip([]byte(places.relative(strings.TrimSpace(f.Name))), 0, maxName)
	if fs.seen[f.FailedTest] {
		return
	}
	if fs.seen == nil {
		fs.seen = map[api.FailedTest]bool{}
	}
	fs.seen[f.FailedTest] = true
	fs.total++
	if len(fs.kept) < MaxTests && f.settled {
		fs.kept = append(fs.kept, f)
	}
}

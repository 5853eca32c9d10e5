package diagnose

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// maxReport is the largest JUnit file that is read.
	maxReport = 32 << 20
	// maxReportLines is more lines than an excerpt can show of one failure.
	maxReportLines = 200
	// clockTick allows for file times, which the kernel takes from a coarser clock.
	clockTick = 20 * time.Millisecond
)

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Reports diagnoses the JUnit XML files that match globs, from the folder dir of
// workspace, and were written after since. It returns nil when they name no
// failure. An error names the files that could not be read, and may come beside
// a diagnosis from the others. Each text goes through mask before it is
// cut, since a part of a secret could no longer be found.
func Reports(workspace, dir string, globs []string, since time.Time, mask func(string) string) (*Diagnosis, error) {
	places := &placer{Options: Options{Workspace: workspace, Dir: dir, Files: func() []string { return walk(workspace) }}}
	var found findings
	var errs []error
	seen := map[string]bool{}
	for _, glob := range globs {
		names, err := doublestar.Glob(os.DirFS(workspace), path.Join(dir, glob), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			errs = append(errs, fmt.Errorf("report pattern %q: %w", glob, err))
		}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			err := readReport(filepath.Join(workspace, name), since, func(c junitCase) { found.add(c.finding(places, mask), places) })
			if err != nil {
				errs = append(errs, fmt.Errorf("report %s: %w", name, err))
			}
		}
	}
	if found.total == 0 {
		return nil, errors.Join(errs...)
	}
	d := found.diagnosis(places, Diagnosis{})
	return &d, errors.Join(errs...)
}

// readReport calls failed for each failing case.
func readReport(file string, since time.Time, failed func(junitCase)) error {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(since.Add(-clockTick)) {
		return err
	}
	if info.Size() > maxReport {
		return fmt.Errorf("it is larger than %d MiB", maxReport>>20)
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	for decoder := xml.NewDecoder(f); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var c junitCase
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return err
			}
			if len(c.Failures)+len(c.Errors) > 0 {
				failed(c)
			}
		}
	}
}

func (c junitCase) finding(places *placer, mask func(string) string) *finding {
	problem := slices.Concat(c.Failures, c.Errors)[0]
	for _, text := range []*string{&c.Name, &c.Class, &c.File, &problem.Message, &problem.Text} {
		*text = mask(Plain([]byte(*text)))
	}
	f := &finding{FailedTest: api.FailedTest{Name: c.Name}, hint: c.Class}
	if c.Class != "" && !strings.Contains(c.Name, c.Class) {
		f.Name = c.Class + " " + c.Name
	}
	text := f.Name + "\n" + problem.Message + "\n" + strings.TrimSpace(problem.Text)
	if message, _, _ := strings.Cut(problem.Message, "\n"); strings.HasPrefix(strings.TrimSpace(problem.Text), message) {
		text = f.Name + "\n" + strings.TrimSpace(problem.Text)
	}
	for text := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if len(f.lines) == maxReportLines {
			break
		}
		f.lines = append(f.lines, line{text: logfile.Clip([]byte(text), 0, maxLine)})
	}
	// The line that failed is in the text; the attribute only says where the test starts.
	f.readTraceback(places)
	f.locateFirst(places)
	if f.File == "" {
		f.File = c.File
		f.Line, _ = strconv.Atoi(c.Line)
	}
	return f
}

// walk lists a workspace's files, less the folders that hold other people's.
func walk(root string) (files []string) {
	_ = filepath.WalkDir(root, func(file string, entry os.DirEntry, err error) error {
		if err != nil {
			return nil // an unreadable folder only leaves paths unplaced
		}
		if !entry.IsDir() {
			files = append(files, strings.TrimPrefix(file, root+"/"))
		} else if file != root && slices.Contains([]string{".git", "node_modules", "target", ".venv", "site-packages"}, entry.Name()) {
			return filepath.SkipDir
		}
		return nil
	})
	return files
}

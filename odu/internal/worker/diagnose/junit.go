package diagnose

import (
	"bytes"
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
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// maxReport is the largest JUnit file that is read.
	maxReport = 32 << 20
	// maxCaseText is how much is kept of a failure's text, and of the test's output.
	maxCaseText = 12 << 10
	// clockTick allows for file times, which the kernel takes from a coarser clock.
	clockTick = 20 * time.Millisecond
)

// A Report holds the failures in a recipe's JUnit files, as masked plain text.
type Report struct {
	// Cases holds the first MaxTests of Total.
	Cases []Case `json:"cases"`
	Total int    `json:"total"`
}

// A Case is one failing test of a Report.
type Case struct {
	Name  string `json:"name"`
	Class string `json:"class,omitzero"`
	// File and Line are where the test starts.
	File string `json:"file,omitzero"`
	Line int    `json:"line,omitzero"`
	// Text says why it failed, and Output is what it printed.
	Text   string `json:"text,omitzero"`
	Output string `json:"output,omitzero"`
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Stdout   string         `xml:"system-out"`
	Stderr   string         `xml:"system-err"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Reports reads the JUnit XML files that match globs, from the folder dir of
// workspace, and were written after since. It returns a Diagnosis with only its
// Report, or nil when they name no failure.
//
// An error names the files that could not be read, and may come beside
// a report from the others. Each text goes through mask before it is cut, since
// a part of a secret could no longer be found.
func Reports(workspace, dir string, globs []string, since time.Time, mask func(string) string) (*Diagnosis, error) {
	var report Report
	add := func(c junitCase) {
		report.Total++
		if len(report.Cases) < MaxTests {
			report.Cases = append(report.Cases, c.masked(mask))
		}
	}
	var errs []error
	seen := map[string]bool{}
	for _, glob := range globs {
		names, err := doublestar.Glob(os.DirFS(workspace), path.Join(dir, glob),
			doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			errs = append(errs, fmt.Errorf("report pattern %q: %w", glob, err))
		}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			if err := readReport(filepath.Join(workspace, name), since, add); err != nil {
				errs = append(errs, fmt.Errorf("report %s: %w", name, err))
			}
		}
	}
	if report.Total == 0 {
		return nil, errors.Join(errs...)
	}
	return &Diagnosis{Report: &report}, errors.Join(errs...)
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
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(strings.NewReader(legalXML(data)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" {
			continue
		}
		var c junitCase
		if err := decoder.DecodeElement(&c, &start); err != nil {
			return err
		}
		if len(c.Failures)+len(c.Errors) > 0 {
			failed(c)
		}
	}
}

// escapeStandIn carries the escape character, which XML forbids and runners write, through the parser.
const escapeStandIn = '\uE01B'

var (
	escapeReference  = lazy(`&#(?:0*27|x0*1[bB]);`)
	controlReference = lazy(`&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcefBCEF]|1[\da-fA-F]));`)
	declaresLatin1   = lazy(`(?i)^<\?xml[^>]*encoding=["'](?:iso-?8859|latin|windows-125|cp125)`)
)

// legalXML returns a report as UTF-8 without the characters that XML forbids.
func legalXML(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad bytes are replaced
	latin1 := declaresLatin1().Match(data)
	data = escapeReference().ReplaceAll(data, []byte(string(escapeStandIn)))
	data = controlReference().ReplaceAll(data, nil)
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r != escapeStandIn && (latin1 || size == 1) {
			r, size = rune(data[0]), 1
		}
		data = data[size:]
		switch {
		case r == '\x1b':
			text.WriteRune(escapeStandIn)
		case r >= ' ' && r != 0xFFFE && r != 0xFFFF, r == '\n', r == '\r', r == '\t':
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (c junitCase) masked(mask func(string) string) Case {
	clean := func(text string) string {
		raw := bytes.ReplaceAll([]byte(text), []byte(string(escapeStandIn)), []byte("\x1b"))
		return strings.TrimSpace(mask(Plain(raw)))
	}
	short := func(text string) string { return logfile.Clip([]byte(clean(text)), 0, maxLine) }
	problem := slices.Concat(c.Failures, c.Errors)[0]
	message, text := clean(problem.Message), clean(problem.Text)
	firstLine, _, _ := strings.Cut(message, "\n")
	if !strings.Contains(text, firstLine) {
		text = strings.TrimSpace(message + "\n" + text)
	}
	line, _ := strconv.Atoi(c.Line)
	return Case{Name: short(c.Name), Class: short(c.Class), File: short(c.File), Line: line,
		Text: withoutMiddle(text), Output: withoutMiddle(clean(c.Stdout + "\n" + c.Stderr))}
}

// withoutMiddle cuts a text to maxCaseText. Some tools state the cause first, and others last.
func withoutMiddle(text string) string {
	if len(text) <= maxCaseText {
		return text
	}
	return strings.ToValidUTF8(text[:maxCaseText/2]+gap+"\n"+gap+text[len(text)-maxCaseText/2:], "")
}

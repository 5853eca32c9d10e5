package diagnose

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// maxLine is how much of one line an excerpt shows.
	maxLine = 600
	// tailReach is how far back the tail looks for text among progress bars and colour.
	tailReach = 1 << 20
)

// Plain returns output as a terminal would leave it: valid UTF-8 without
// escapes or control characters, and only the last frame of each progress bar.
func Plain(output []byte) string {
	var scratch []byte
	var text strings.Builder
	for line := range bytes.Lines(logfile.StripEscapes(&scratch, output)) {
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		text.WriteString(logfile.Text(logfile.LastFrame(line)))
		if ended {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// tail returns the last lines that fit in size bytes.
func tail(ctx context.Context, path string, size int) (Diagnosis, error) {
	page, err := logfile.Read(path, -tailReach, tailReach, true, false)
	if err != nil {
		return Diagnosis{}, err
	}
	d := Diagnosis{Source: api.FromTail}
	var lines []string
	var scratch []byte
	rest := page.Data
	for len(rest) > 0 {
		start := logfile.LineStart(rest, len(rest)-1)
		frame := logfile.LastFrame(logfile.StripEscapes(&scratch, bytes.TrimSuffix(rest[start:], []byte("\n"))))
		line := logfile.Clip(frame, 0, maxLine)
		if len(frame) > maxLine {
			// Output without a newline runs into whatever is said next, so the end matters too.
			line = logfile.Clip(frame, 0, maxLine/2) + logfile.Clip(frame, len(frame), maxLine/2)
			line = strings.Replace(line, "……", "…", 1)
		}
		if size -= len(line) + 1; size < 0 {
			break
		}
		d.Truncated = d.Truncated || len(frame) > maxLine
		if rest = rest[:start]; len(lines) > 0 || strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return Diagnosis{Source: api.FromNothing}, nil
	}
	slices.Reverse(lines)
	offset := page.Offset + int64(len(rest))
	at, err := logfile.LineAt(ctx, path, offset)
	d.Excerpt, d.Line, d.Truncated = strings.Join(lines, "\n"), at.Line, d.Truncated || offset > 0
	return d, err
}

package diagnose

import (
	"bytes"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

// maxLine is how much of one line an excerpt shows.
const maxLine = 600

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

// Message is the diagnosis of a failure that Odu itself can explain.
func Message(text string) *Diagnosis {
	plain := Plain([]byte(text))
	excerpt := strings.ToValidUTF8(plain[:min(len(plain), MaxExcerpt)], "")
	return &Diagnosis{Excerpt: excerpt, Source: api.FromReporter, Truncated: len(plain) > MaxExcerpt}
}

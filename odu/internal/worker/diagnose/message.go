package diagnose

import (
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// Message is the diagnosis of a failure that Odu itself can explain.
func Message(text string) *Diagnosis {
	plain := Plain([]byte(text))
	return &Diagnosis{Excerpt: strings.ToValidUTF8(plain[:min(len(plain), MaxExcerpt)], ""), Source: api.FromReporter, Truncated: len(plain) > MaxExcerpt}
}

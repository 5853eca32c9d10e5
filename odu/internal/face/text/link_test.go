package text_test

import (
	"io"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/face/text"
)

func TestOnlyOurOwnLinksReachATerminal(t *testing.T) {
	forged := "\x1b]8;;https://evil.example\alog\x1b]8;;\a"
	input := text.Link("a.go:3", "/my app/é\x1b.go", 3) + " " + forged
	for links, want := range map[bool]string{
		true:  "\x1b]8;;file:///my%20app/%C3%A9%1B.go#3\x1b\\a.go:3\x1b]8;;\x1b\\ log",
		false: "a.go:3 log",
	} {
		var out strings.Builder
		filter := text.NewFilter(&out, links)
		if links {
			filter.PassLinks()
		}
		if _, err := io.WriteString(filter, input); err != nil || out.String() != want {
			t.Errorf("with links %v: got %q, %v", links, &out, err)
		}
	}
}

package text_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

func TestLogLineKeepsColourAndNothingElse(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m é\n":              "\x1b[1;31mred\x1b[0m é",
		"\x1b[38:2::1:2:3mx":                    "\x1b[38:2::1:2:3mx",
		"a\x1b[2J\x1b[?1049l\x1b[>4;2m\x1bcb\a": "ab",
		"\x1b]0;title\a\x1b]52;c;eA==\x1b\\c":   "c",
		"10%\r50%\r100%\r\x1b[0m\r\n":           "100%",
		"a\u009b2Jb\tc":                         "a2Jb    c",
	} {
		if got := text.LogLine([]byte(in)); got != want {
			t.Errorf("LogLine(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestFilterLetsNoControlThroughHoweverItIsSplit(t *testing.T) {
	colour := regexp.MustCompile("\x1b\\[[0-9;:]*m")
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"\x1b", "[", "]", "P", "?", "m", ";", ":", "31", "\a", "\x9b", "\xc2", "é",
			"\xf0\x9f", "\n", "\r", "\\"}),
		rapid.Map(rapid.Byte(), func(b byte) string { return string([]byte{b}) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		f := text.NewFilter(&out, true)
		for _, p := range append(rapid.SliceOfN(piece, 0, 200).Draw(t, "writes"), "\nEND") {
			if _, err := f.Write([]byte(p)); err != nil {
				t.Fatal(err)
			}
		}
		rest := colour.ReplaceAllString(out.String(), "")
		control := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\n\r\t", r) }
		if !utf8.ValidString(rest) || strings.ContainsFunc(rest, control) || !strings.HasSuffix(rest, "\nEND") {
			t.Fatalf("output %q", out.String())
		}
	})
}

func TestCommandSurvivesAShell(t *testing.T) {
	args := []string{"it's my $app", "", "e2e[1-of-2]@x", "a#1", "ci::unit", "~", "a b"}
	out, err := exec.Command("sh", "-c", api.CommandLine(append([]string{"printf", "%s|"}, args...)...)).Output()
	if want := strings.Join(args, "|") + "|"; string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

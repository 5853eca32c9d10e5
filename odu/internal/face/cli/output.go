package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/odu-ci/odu/odu/internal/face/text"
)

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	words []string
	value string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return fmt.Errorf("choose %s", strings.Join(c.words, " or "))
	}
	c.value = value
	return nil
}

func (a *app) formatFlag(f *pflag.FlagSet) {
	a.format = choice{words: []string{"text", "json"}}
	f.VarP(&a.format, "output", "o", "The format of the answer.")
}

func (a *app) json() bool { return a.format.value == "json" }

func isTerminal(file any) bool {
	f, ok := file.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// prose wraps an output for text that holds names and excerpts from elsewhere.
func (a *app) prose(w io.Writer, terminal bool) io.Writer {
	styled := terminal && a.env.Get("NO_COLOR") == "" && a.env.Get("TERM") != "dumb"
	filter := text.NewFilter(w, styled)
	if styled {
		filter.PassLinks()
	}
	return filter
}

func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(a.out, format, args...)
	return err
}

// note may be called from any goroutine: it keeps clear of a.err's state.
func (a *app) note(message string) {
	fmt.Fprintf(a.prose(a.call.Stderr, isTerminal(a.call.Stderr)), "odu: %s\n", message)
}

// printJSON writes one value on one line, or indented on a terminal.
func (a *app) printJSON(value any) error {
	options := []json.Options{jsontext.AllowInvalidUTF8(true)}
	if a.call.Terminal() != nil {
		options = append(options, jsontext.WithIndent("  "))
	}
	out := bufio.NewWriterSize(a.call.Stdout, 64<<10)
	if err := json.MarshalEncode(jsontext.NewEncoder(c1Escaper{out}, options...), value); err != nil {
		return err
	}
	return out.Flush()
}

// c1Escaper escapes the control characters that JSON allows and terminals obey.
// An encoder writes whole tokens, so none is split between two writes.
type c1Escaper struct{ out io.Writer }

func (e c1Escaper) Write(data []byte) (int, error) {
	escaped := data
	if bytes.IndexByte(data, 0xc2) >= 0 { // each starts with it
		escaped = c1.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, char[1]) })
	}
	if _, err := e.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(data), nil
}

var c1 = regexp.MustCompile(`[\x{80}-\x{9f}]`)

// answer prints a value as JSON if that was asked for, and else in words.
func (a *app) answer(value any, words string) error {
	if a.json() {
		return a.printJSON(value)
	}
	return a.printf("%s", words)
}

// table aligns rows whose cells may be styled.
func table(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			if widths[i] > 0 {
				line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

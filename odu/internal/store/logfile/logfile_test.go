package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func put(path, content string) string {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		panic(err)
	}
	return path
}

func logPath(t *testing.T) string { return filepath.Join(t.TempDir(), "log") }

func TestEmptyLogHasNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "log")
	w := Create(path)
	must(w.Write(nil))
	if got := must(w.Seal()); got != (Sealed{0, true}) {
		t.Errorf("sealed as %+v", got)
	}
	if _, err := os.Stat(filepath.Dir(path)); err == nil {
		t.Error("the folder was made")
	}
	if page := must(Read(path, -5, 10, true, false)); page.Size != 0 || len(page.Data) != 0 {
		t.Errorf("read %+v", page)
	}
	if at := must(Locate(t.Context(), path, 7)); at != (Position{1, 0}) {
		t.Errorf("located %+v", at)
	}
}

func TestWriterKeepsBytesPrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", "log")
	w := Create(path)
	want := bytes.Repeat([]byte("a\xffb\r\n"), writebackStep/2)
	must(w.Write(want))
	if got := must(w.Seal()); got != (Sealed{int64(len(want)), true}) || !bytes.Equal(must(os.ReadFile(path)), want) {
		t.Errorf("sealed as %+v, or the bytes differ", got)
	}
	file, dir := must(os.Stat(path)).Mode().Perm(), must(os.Stat(filepath.Dir(path))).Mode().Perm()
	if file != 0o600 || dir != 0o700 {
		t.Errorf("modes %v and %v", file, dir)
	}
	if _, err := w.Write([]byte("late")); !errors.Is(err, ErrSealed) {
		t.Errorf("a late write gave %v", err)
	}
}

func TestWriterPastItsLimit(t *testing.T) {
	for input, want := range map[string]string{
		"headtail":              "headtail",
		"head0123456789abctail": "head\n[odu: the log passed its size limit; 13 bytes are left out here]\ntail",
	} {
		w := &Writer{path: logPath(t), head: 4, tail: 4}
		for i := 0; i < len(input); i += 3 {
			must(w.Write([]byte(input[i:min(i+3, len(input))])))
		}
		sealed := must(w.Seal())
		if got := string(must(os.ReadFile(w.path))); got != want || sealed != (Sealed{int64(len(want)), input == want}) {
			t.Errorf("%q gave %q, %+v", input, got, sealed)
		}
	}
}

func TestFailedWriteIsNeverComplete(t *testing.T) {
	w := Create(filepath.Join(put(logPath(t), "a file"), "log"))
	if _, err := w.Write([]byte("x")); err == nil {
		t.Error("the write passed")
	}
	if sealed, err := w.Seal(); err == nil || sealed.Complete {
		t.Errorf("sealed as %+v, %v", sealed, err)
	}
}

func TestTextPagesCoverTheLogAndSplitNoCharacter(t *testing.T) {
	path := logPath(t)
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.SampledFrom([]string{"a", "é", "€", "😀", "\xff", "\x80", "\xf0\x9f"})
		content := strings.Join(rapid.SliceOf(part).Draw(t, "parts"), "")
		limit := rapid.Int64Range(1, 9).Draw(t, "limit")
		put(path, content)
		var runes []rune
		var joined string
		for int64(len(joined)) < int64(len(content)) {
			page := must(Read(path, int64(len(joined)), limit, true, false))
			if len(page.Data) == 0 || page.Offset != int64(len(joined)) ||
				int64(len(page.Data)) > max(limit, utf8.UTFMax) {
				t.Fatalf("page %+v at %d", page, len(joined))
			}
			joined += string(page.Data)
			runes = append(runes, []rune(string(page.Data))...)
		}
		if joined != content || string(runes) != string([]rune(content)) {
			t.Fatalf("got %q", string(runes))
		}
	})
}

func TestReadEdges(t *testing.T) {
	path := put(logPath(t), "a😀b\xf0\x9f")
	for _, c := range []struct {
		offset     int64
		text, open bool
		want       string
	}{
		{-5, true, false, "b\xf0\x9f"},
		{-5, false, false, "\x98\x80b\xf0\x9f"},
		{-99, true, true, "a😀b"},
		{6, true, true, ""},
		{99, true, false, ""},
	} {
		got := must(Read(path, c.offset, 100, c.text, c.open))
		if string(got.Data) != c.want || got.NextOffset-got.Offset != int64(len(c.want)) {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func searchAll(t *testing.T, path, pattern string, q Query) (all []Match) {
	q.Pattern = must(Compile(pattern))
	for {
		found := must(Search(t.Context(), path, q))
		all = append(all, found.Matches...)
		if found.Next == nil {
			return all
		}
		q.From = *found.Next
	}
}

func TestSearchAgreesWithRegexpLineByLine(t *testing.T) {
	path := logPath(t)
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching(`(error|ERROR|ok|o\x{212a}|fail|é|É| |1){0,4}`)).Draw(r, "lines")
		pattern := rapid.SampledFrom([]string{
			"error", "(?i)error", "^ok$", "(?i)ok", "fail|error", `\d+`, "^$", "(?i)é", "(ok)?fail", "(?:ok){2,}|1 ",
		}).Draw(r, "pattern")
		colour := rapid.Bool().Draw(r, "colour")
		var content string
		var want []Match
		for i, line := range lines {
			if regexp.MustCompile(pattern).MatchString(line) {
				want = append(want, Match{Position: Position{int64(i + 1), int64(len(content))}, Text: line})
			}
			if colour {
				line = strings.ReplaceAll(line, "o", "\x1b[1;31mo\x1b[0m") + "\r"
			}
			content += line + "\n"
		}
		got := searchAll(t, put(path, content), pattern, Query{Limit: rapid.IntRange(1, 4).Draw(r, "limit")})
		if diff := cmp.Diff(want, got); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestSearchContextAndFrames(t *testing.T) {
	path := put(logPath(t), "one\n\x1b[2mtwo\x1b[0m\n10%\rneedle\xff\r100%\nfour\nfive")
	got := searchAll(t, path, "needle", Query{Context: 3, Limit: 5})
	want := []Match{{Position{3, 16}, "needle\uFFFD", []string{"one", "two"}, []string{"four", "five"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLongLines(t *testing.T) {
	first := strings.Repeat("x", 5<<20) + "needle\n"
	second := strings.Repeat("x", MaxLine-3) + "needle" + strings.Repeat("x", MaxLine) + "needle\n"
	path := put(logPath(t), first+second+"END needle")
	want := []Position{{1, 0}, {2, int64(len(first))}, {3, int64(len(first + second))}}
	got := searchAll(t, path, "needle", Query{Limit: 1, Context: 1})
	if len(got) != len(want) {
		t.Fatalf("%d matches", len(got))
	}
	for i, m := range got {
		if m.Position != want[i] || !strings.Contains(m.Text, "needle") || len(m.Text) > MaxText+6 {
			t.Errorf("match %d is %+v", i, m)
		}
		if at := must(Locate(t.Context(), path, m.Line)); at != m.Position {
			t.Errorf("line %d is at %+v", m.Line, at)
		}
	}
	if at := must(LineAt(t.Context(), path, want[2].Offset-2)); at != want[1] {
		t.Errorf("the end of line 2 is in %+v", at)
	}
}

func TestPositionsAcrossBlocks(t *testing.T) {
	var content strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&content, "%07d\n", i+1)
	}
	path := put(logPath(t), content.String())
	for _, line := range []int64{1, blockSize / 8, blockSize/8 + 1, 100_000, 100_001} {
		want := Position{min(line, 100_000), (min(line, 100_000) - 1) * 8}
		if a, b := must(Locate(t.Context(), path, line)), must(LineAt(t.Context(), path, line*8-1)); a != want || b != want {
			t.Errorf("line %d: %+v and %+v", line, a, b)
		}
	}
	// A deadline that has passed still moves on, and loses nothing.
	got := searchAll(t, path, "0000$", Query{Limit: 100, Deadline: time.Unix(1, 0)})
	if len(got) != 10 || got[9].Line != 100_000 {
		t.Errorf("got %+v", got)
	}
	found := must(Search(t.Context(), path, Query{Pattern: must(Compile("0")), Limit: 100, Bytes: 14}))
	if len(found.Matches) != 2 || found.Next.Line != 3 {
		t.Errorf("a page of 14 bytes is %+v", found)
	}
}

func TestBadPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "empty", "foo(": `\Q`, strings.Repeat("a", MaxPattern+1): "limit", strings.Repeat(".{1000}", 9): "repeats",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v", pattern, err)
		}
	}
}

package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

const (
	// MaxPattern is the longest pattern, in bytes.
	MaxPattern = 1024
	// maxProgram bounds the work for each byte: a short pattern can repeat a lot.
	maxProgram = 4096
)

// A Pattern is a compiled RE2 expression. It is safe for concurrent use.
type Pattern struct {
	re *regexp.Regexp
	// required holds strings of which every match contains one, so that re sees
	// only those lines. It is nil when the expression has none.
	required *literal.Set
	fold     bool
}

// Compile parses an RE2 expression. Its errors are the user's to fix.
func Compile(pattern string) (*Pattern, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty")
	}
	if len(pattern) > MaxPattern {
		return nil, fmt.Errorf("the pattern has %d bytes; the limit is %d", len(pattern), MaxPattern)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf(`%w; to search for plain text, put \Q before it`, err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return nil, errors.New("the pattern repeats too much; use smaller counts in {…}")
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	p := &Pattern{re: re}
	if texts, fold := required(tree); texts != nil {
		p.required, p.fold = literal.New(texts, fold), fold
	}
	return p, nil
}

// filter returns what a line of text must hold to match, or nil when any may.
func (p *Pattern) filter(text []byte) *literal.Set {
	// The Kelvin sign and the long s fold onto k and s, which a Set does not know.
	if p.fold && (bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f"))) {
		return nil
	}
	return p.required
}

// required returns strings of which every match of re contains one, and whether
// case must be ignored in looking for them.
func required(re *syntax.Regexp) (texts []string, fold bool) {
	switch re.Op {
	case syntax.OpLiteral:
		text, fold := string(re.Rune), re.Flags&syntax.FoldCase != 0
		// The replacement character also matches any invalid byte.
		if strings.ContainsRune(text, utf8.RuneError) || fold && len(text) != len(re.Rune) {
			return nil, false
		}
		return []string{text}, fold
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if t, f := required(sub); shortest(t) > shortest(texts) {
				texts, fold = t, f
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			t, f := required(sub)
			if t == nil {
				return nil, false
			}
			texts = append(texts, t...)
			fold = fold || f
		}
	default: // the rest need no particular text
	}
	return texts, fold
}

func shortest(texts []string) int {
	if texts == nil {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

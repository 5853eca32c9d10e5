package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

// completeWord is the hidden first argument by which the shell scripts ask for
// candidates. The words so far follow it, the last being the one under the cursor.
const completeWord = "__complete"

// filesLine is the answer that leaves the word to the shell's file completion.
const filesLine = ":files"

// A Candidate is one way to finish a word.
type Candidate struct{ Value, Doc string }

// A Completer offers candidates for the word under the cursor, given the flags
// and arguments before it. Those that do not start with prefix are dropped.
type Completer func(ctx context.Context, c *Call, prefix string) []Candidate

// OneOf completes a fixed list of words.
func OneOf(words ...string) Completer {
	return func(context.Context, *Call, string) []Candidate {
		list := make([]Candidate, len(words))
		for i, word := range words {
			list[i].Value = word
		}
		return list
	}
}

func (c *Call) complete(ctx context.Context, words []string) error {
	if len(words) == 0 {
		words = []string{""}
	}
	word := words[len(words)-1]
	list, files := c.candidates(ctx, words[:len(words)-1], word)
	var b strings.Builder
	if files {
		b.WriteString(filesLine + "\n")
	}
	for _, item := range list {
		if strings.HasPrefix(item.Value, word) && !strings.ContainsFunc(item.Value, unicode.IsControl) {
			doc := strings.FieldsFunc(item.Doc, unicode.IsControl)
			fmt.Fprintf(&b, "%s\t%s\n", item.Value, strings.Join(doc, " "))
		}
	}
	_, err := io.WriteString(c.Stdout, b.String())
	return err
}

func (c *Call) candidates(ctx context.Context, before []string, word string) (list []Candidate, files bool) {
	rest, _, err := c.descend(before)
	if err == nil {
		err = c.parse(rest, true)
	}
	c.Args = c.Flags.Args()
	cmd := c.command()

	if len(before) > 0 && err != nil {
		if f := c.flagSpelled(before[len(before)-1]); f != nil && f.NoOptDefVal == "" {
			return c.flagValues(ctx, f, word)
		}
		return nil, false
	}
	if name, value, ok := strings.Cut(word, "="); ok && c.flagSpelled(name) != nil {
		list, files = c.flagValues(ctx, c.flagSpelled(name), value)
		for i := range list {
			list[i].Value = name + "=" + list[i].Value
		}
		return list, files
	}
	if strings.HasPrefix(word, "-") {
		for _, f := range c.visibleFlags() {
			_, doc := pflag.UnquoteUsage(f)
			list = append(list, Candidate{"--" + f.Name, doc})
		}
		return append(list, Candidate{"--help", "Show help."}), false
	}
	if len(c.Args) == 0 {
		children, _ := cmd.children() // descend has already loaded them without error
		for _, sub := range visible(children) {
			list = append(list, Candidate{sub.Name, sub.Summary})
		}
	}
	if cmd.Args.max >= 0 && len(c.Args) >= cmd.Args.max {
		return list, false
	}
	if cmd.Complete == nil {
		return list, len(list) == 0
	}
	return append(list, cmd.Complete(ctx, c, word)...), false
}

func (c *Call) flagSpelled(word string) *pflag.Flag {
	if name, ok := strings.CutPrefix(word, "--"); ok {
		return c.Flags.Lookup(name)
	}
	if len(word) == 2 && word[0] == '-' {
		return c.Flags.ShorthandLookup(word[1:])
	}
	return nil
}

func (c *Call) flagValues(ctx context.Context, f *pflag.Flag, prefix string) (list []Candidate, files bool) {
	for _, cmd := range slices.Backward(c.path) {
		if complete := cmd.CompleteFlag[f.Name]; complete != nil {
			return slices.Clone(complete(ctx, c, prefix)), false
		}
	}
	return nil, true
}

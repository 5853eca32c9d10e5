package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

// tailOffset is where the last so many lines of a log begin. It reads back from the end, in growing pages.
func (a *app) tailOffset(ctx context.Context, key string, lines int) (int64, error) {
	last, err := client.ReadLog(ctx, a.client, api.LogInput{Key: key, Offset: -1, Base64: true, Limit: 1})
	if err != nil || lines == 0 {
		return last.NextOffset, err
	}
	// The last byte belongs to the last line, whether or not it is a line break.
	end := last.Offset
	for size := int64(api.DefaultLogPage); end > 0; size = min(4*size, api.MaxLogPage) {
		start := max(0, end-size)
		in := api.LogInput{Key: key, Offset: start, Limit: end - start, Base64: true}
		page, err := client.ReadLog(ctx, a.client, in)
		if err != nil {
			return 0, err
		}
		for data := page.Data; bytes.IndexByte(data, '\n') >= 0; {
			data = data[:bytes.LastIndexByte(data, '\n')]
			lines--
			if lines == 0 {
				return start + int64(len(data)) + 1, nil
			}
		}
		end = start
	}
	return 0, nil
}

// grep prints the lines that match, of one log or, each with its node, of all of a run's.
// Unless tail is negative, it prints only the last so many. It exits 1 if no line matches.
func (a *app) grep(ctx context.Context, run api.Row, in api.SearchInput, tail int) error {
	const page = 1000
	in.Limit = page
	var held []api.Match
	found := false
	for {
		answer, err := client.Call(ctx, a.client, api.LogSearch, in)
		if err != nil {
			return err
		}
		found = found || len(answer.Matches) > 0
		held = append(held, answer.Matches...)
		if tail >= 0 {
			held = held[max(0, len(held)-tail):]
		}
		if tail < 0 || answer.Next == nil {
			if err := a.printMatches(run, held, in.Key == ""); err != nil {
				return err
			}
			held = nil
		}
		if answer.Next == nil {
			break
		}
		in.After = *answer.Next
	}
	if !found {
		return exit(exitFailed)
	}
	return nil
}

func (a *app) printMatches(run api.Row, matches []api.Match, withNode bool) error {
	var b strings.Builder
	for _, m := range matches {
		if a.json() {
			if err := a.printJSON(m); err != nil {
				return err
			}
			continue
		}
		if withNode {
			b.WriteString(text.Dim.Of(fmt.Sprintf("%s:%d:", text.Inline(text.NodeName(run, m.Node)), m.Line)))
		}
		b.WriteString(m.Text + "\n")
	}
	return a.printf("%s", &b)
}

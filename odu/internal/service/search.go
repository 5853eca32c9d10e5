package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// A page of matches ends at its limit, or at one of these.
const (
	searchBytesPerMatch = 256
	searchMinBytes      = 16 << 10
	searchTime          = 20 * time.Second
)

// searched is a log to search, and its node.
type searched struct {
	key  run.LogKey
	node string
}

func (s *Service) searchLogs(ctx context.Context, in api.SearchInput) (out api.Matches, err error) {
	pattern, err := logfile.Compile(in.Pattern)
	if err != nil {
		return out, api.Refuse(api.BadInput, "%v", err)
	}
	logs, err := s.logsToSearch(in)
	if err != nil {
		return out, err
	}
	limit := cmp.Or(in.Limit, 50)
	query := logfile.Query{Pattern: pattern, Context: in.Context, Limit: limit,
		Bytes: max(searchMinBytes, limit*searchBytesPerMatch), Deadline: time.Now().Add(searchTime)}
	if in.After != "" {
		place, key, _ := strings.Cut(in.After, ".")
		_, err := fmt.Sscanf(place, "%d-%d", &query.From.Line, &query.From.Offset)
		i := slices.IndexFunc(logs, func(l searched) bool { return l.key.String() == key })
		if err != nil || i < 0 || query.From.Line < 0 || query.From.Offset < 0 {
			return out, api.Refuse(api.BadCursor,
				"after is not the next of an earlier page of this search; leave it out to start again")
		}
		logs = logs[i:]
	}
	next := func(l searched, at logfile.Position) *string {
		return new(fmt.Sprintf("%d-%d.%s", at.Line, at.Offset, l.key))
	}
	for _, l := range logs {
		if query.Limit == 0 || query.Bytes <= 0 {
			out.Next = next(l, logfile.Position{})
			break
		}
		found, err := logfile.Search(ctx, s.Catalog.LogPath(l.key), query)
		if err != nil {
			return out, err
		}
		for _, m := range found.Matches {
			out.Matches = append(out.Matches, api.Match{Key: l.key.String(), Node: l.node,
				Line: m.Line, Offset: m.Offset, Text: m.Text, Before: m.Before, After: m.After})
		}
		if found.Next != nil {
			out.Next = next(l, *found.Next)
			break
		}
		query.From = logfile.Position{}
		query.Limit -= len(found.Matches)
		query.Bytes -= found.Bytes
	}
	return out, nil
}

func (s *Service) logsToSearch(in api.SearchInput) ([]searched, error) {
	if in.Node != "" {
		key, err := s.logKey(in.Key, in.RunID, in.Node)
		if err != nil {
			return nil, err
		}
		in.Key, in.RunID = key, ""
	}
	if (in.Key == "") == (in.RunID == "") {
		return nil, api.Refuse(api.BadInput, "give either key, for one log, or runId, for all of a run's logs")
	}
	if in.Key != "" {
		l, err := s.openLog(in.Key)
		if err != nil {
			return nil, err
		}
		in.RunID = l.key.Run
	}
	target, err := s.registry.Open(in.RunID)
	if err != nil {
		return nil, err
	}
	var logs []searched
	target.View(func(state *history.State) {
		// The results of a relaunched retry include those that it took over from earlier runs.
		for _, n := range state.Results().Nodes {
			for _, a := range n.Attempts {
				key, ok := run.ParseLogKey(a.LogKey)
				if ok && (in.Key == "" || in.Key == a.LogKey) {
					logs = append(logs, searched{key, n.ID})
				}
			}
		}
	})
	return logs, nil
}

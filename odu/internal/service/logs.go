package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline/selector"
	"github.com/odu-ci/odu/odu/internal/service/registry"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// tailEvery is the shortest time between two values of a log's tail.
const tailEvery = 100 * time.Millisecond

// attemptLog is a log that a key was found to name.
type attemptLog struct {
	run  *registry.Run
	key  run.LogKey
	path string
}

// logKey gives the key itself, or else that of the latest attempt at the node that has this name.
func (s *Service) logKey(key, runID, name string) (string, error) {
	if key != "" && name == "" {
		return key, nil
	}
	if key != "" || name == "" || runID == "" {
		return "", api.Refuse(api.BadInput, "give either key, or runId and node")
	}
	target, err := s.registry.Open(runID)
	if err != nil {
		return "", err
	}
	var nodes []api.Node
	target.View(func(state *history.State) { nodes = state.Results().Nodes })
	found := selector.ClosestNodes(name, nodes)
	switch len(found) {
	case 0:
		first := api.NodeIDs(nodes[:min(len(nodes), 10)])
		return "", api.Refuse(api.BadInput, "run %s has no node %.120q; it has %q", runID, name, first)
	case 1:
		return found[0].LogKey, nil
	}
	return "", api.Refuse(api.BadInput, "%.120q names %d nodes, such as %s and %s; name one",
		name, len(found), found[0].ID, found[1].ID)
}

func (s *Service) openLog(text string) (attemptLog, error) {
	const wayOut = "take a logKey from a failure or from the run's nodes"
	key, ok := run.ParseLogKey(text)
	if !ok {
		return attemptLog{}, api.Refuse(api.BadInput, "%.120q is not a log key; %s", text, wayOut)
	}
	target, err := s.registry.Open(key.Run)
	if err != nil {
		return attemptLog{}, err
	}
	l := attemptLog{target, key, s.Catalog.LogPath(key)}
	if !l.exists() {
		target.CatchUp() // the key may come from a process that has read further
	}
	if !l.exists() {
		return l, api.Refuse(api.BadInput, "run %s has no log %.120q; %s", key.Run, text, wayOut).
			Suggest("odu", "surface", "get", "nodes", fmt.Sprintf(`{"runId":%q}`, key.Run))
	}
	return l, nil
}

func (l attemptLog) exists() bool {
	attempt, _ := l.attempt()
	return attempt.Attempt != 0
}

func (l attemptLog) attempt() (attempt api.Attempt, changed <-chan struct{}) {
	changed = l.run.View(func(state *history.State) {
		stored := state.Attempt(l.key)
		if stored == nil {
			return
		}
		attempt = *stored
		if state.Damage != "" && !attempt.Status.Done() {
			attempt.Status = api.Lost
		}
	})
	return attempt, changed
}

// page reads the attempt before the file, so a page that is not open has seen the log's end.
func (l attemptLog) page(offset, limit int64, text bool) (api.LogPage, <-chan struct{}, error) {
	attempt, changed := l.attempt()
	open := !attempt.Status.Done()
	read, err := logfile.Read(l.path, offset, limit, text, open)
	page := api.LogPage{Key: l.key.String(), Offset: read.Offset, NextOffset: read.NextOffset, Size: read.Size,
		EOF: read.NextOffset == read.Size, Complete: attempt.LogComplete && read.Size == attempt.LogBytes, Open: open}
	if text {
		page.Text = new(strings.ToValidUTF8(string(read.Data), "\uFFFD"))
	} else {
		page.Data = append([]byte{}, read.Data...)
	}
	return page, changed, err
}

// await reads a page until it is wanted or timeout fires, looking again only when the log or the run has changed.
func (s *Service) await(ctx context.Context, l attemptLog, timeout <-chan time.Time,
	read func() (api.LogPage, <-chan struct{}, error), wanted func(api.LogPage) bool) (api.LogPage, error) {
	page, _, err := read()
	for due := false; err == nil && !wanted(page) && !due; {
		grown, stop, watchErr := s.files.Next(l.path)
		if watchErr != nil {
			return page, watchErr
		}
		var changed <-chan struct{}
		page, changed, err = read()
		if err == nil && !wanted(page) {
			select {
			case <-grown:
			case <-changed:
			case <-timeout:
				due = true
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		stop()
	}
	return page, err
}

func (s *Service) readLog(ctx context.Context, in api.LogInput) (api.LogPage, error) {
	key, err := s.logKey(in.Key, in.RunID, in.Node)
	if err != nil {
		return api.LogPage{}, err
	}
	l, err := s.openLog(key)
	if err != nil {
		return api.LogPage{}, err
	}
	var at logfile.Position
	if in.Line > 0 {
		at, err = logfile.Locate(ctx, l.path, in.Line)
		if err != nil {
			return api.LogPage{}, err
		}
		in.Offset = at.Offset
	}
	timeout := time.NewTimer(time.Duration(in.WaitMs) * time.Millisecond)
	defer timeout.Stop()
	page, err := s.await(ctx, l, timeout.C,
		func() (api.LogPage, <-chan struct{}, error) {
			return l.page(in.Offset, cmp.Or(in.Limit, api.DefaultLogPage), !in.Base64)
		},
		func(page api.LogPage) bool { return in.WaitMs == 0 || !page.Open || page.NextOffset > page.Offset })
	if err == nil && in.Number && in.Line == 0 {
		at, err = logfile.LineAt(ctx, l.path, page.Offset)
	}
	page.Line = at.Line
	return page, err
}

func (s *Service) sendLog(_ context.Context, in api.LogRange, send func([]byte) error) error {
	l, err := s.openLog(in.Key)
	if err != nil {
		return err
	}
	return logfile.Send(l.path, in.Offset, in.Limit, send)
}

func (s *Service) followTail(ctx context.Context, key string, send func(api.LogTail, bool) error) error {
	l, err := s.openLog(key)
	if isRefusal(err) {
		return send(api.LogTail{}, false)
	} else if err != nil {
		return err
	}
	sent := int64(-1)
	for {
		page, err := s.await(ctx, l, nil,
			func() (api.LogPage, <-chan struct{}, error) { return l.page(-api.LogTailBytes, api.LogTailBytes, true) },
			func(page api.LogPage) bool { return !page.Open || page.Size != sent })
		if err != nil {
			return err
		}
		tail := api.LogTail{Key: key, Text: *page.Text, TotalBytes: page.Size, Complete: page.Complete, Open: page.Open}
		if err := send(tail, true); err != nil || !page.Open {
			return err
		}
		sent = page.Size
		select {
		case <-time.After(tailEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

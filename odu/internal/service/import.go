package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/store/history"
	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// importsAtOnce lets the disk gather the syncs of many records into one.
const importsAtOnce = 32

func (s *Service) importRecords(ctx context.Context, in api.ImportInput) (api.ImportResult, error) {
	out := api.ImportResult{DryRun: in.DryRun}
	if err := checkPath(in.Checkout); err != nil {
		return out, err
	}
	root := checkoutRoot(in.Checkout)
	records, err := legacy.Read(root)
	if err != nil {
		return out, api.Refuse(api.CheckoutRefused, "the records in %s cannot be read: %v", filepath.Join(root, ".ci"), err)
	}
	var fresh []importing
	highest, seen := map[string]int{}, map[string]bool{}
	for _, record := range records {
		m := importedManifest(root, record)
		if record.RunID != "" || seen[m.ID] || s.Catalog.Has(m.ID) {
			continue
		}
		// Each run of a commit replaces the logs of the one before.
		if highest[record.SHA] == 0 {
			highest[record.SHA] = legacy.HighestSeq(root, record.SHA)
		}
		seen[m.ID], fresh = true, append(fresh, importing{manifest: m, record: record, withLogs: highest[record.SHA] == record.Seq})
	}
	if !in.DryRun && len(fresh) > 0 {
		if err := s.store(ctx, fresh); err != nil {
			return out, err
		}
	}
	for _, each := range fresh {
		if !each.taken {
			out.Imported = append(out.Imported, each.manifest.ID)
		}
	}
	out.Skipped = len(records) - len(out.Imported)
	return out, nil
}

// importing is a record that the catalog lacks.
type importing struct {
	manifest *run.Manifest
	record   api.Record
	withLogs bool
	taken    bool // another import stored it first
}

func (s *Service) store(ctx context.Context, fresh []importing) error {
	batch, err := s.Catalog.Batch()
	if err != nil {
		return err
	}
	storing, unfailed := errgroup.WithContext(ctx)
	storing.SetLimit(importsAtOnce)
	for i := 0; i < len(fresh) && unfailed.Err() == nil; i++ {
		each, m := &fresh[i], fresh[i].manifest
		storing.Go(func() error {
			err := batch.Store(m, func(j *history.Journal) error { return replayRecord(j, each.record, each.withLogs) })
			if each.taken = errors.Is(err, history.ErrClaimed); each.taken {
				return nil
			} else if err != nil {
				return err
			}
			s.registry.Refresh(m.ID)
			return s.Catalog.KeepSeq(context.WithoutCancel(ctx), m.SHA, m.ID, m.Seq)
		})
	}
	return cmp.Or(storing.Wait(), batch.Close(), ctx.Err())
}

// importedManifest has an id made from the record, so importing twice adds
// nothing. A record does not say what was left out, so it is never the full scope.
func importedManifest(root string, record api.Record) *run.Manifest {
	m := &run.Manifest{Format: api.StorageVersion, CreatedAt: max(0, int64(record.StartedAt)), Repo: filepath.Base(root), RepoRoot: root,
		SHA: record.SHA, Dirty: record.Dirty, Mode: api.Imported, Seq: record.Seq, Scope: api.Scope{Root: record.Pipeline}}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s|%d", m.SHA, m.Seq))
	m.ID = run.IDAt(m.CreatedAt, fmt.Sprintf("i%x", sum[:4]))
	if record.Repo != nil {
		m.Repo = *record.Repo
	}
	if !m.Dirty {
		m.ContentSHA = m.SHA
	}
	for _, n := range record.Nodes {
		name, platform := api.SplitNodeID(n.ID)
		if !slices.Contains(m.Scope.Platforms, platform) {
			m.Scope.Platforms, m.Lanes = append(m.Scope.Platforms, platform), append(m.Lanes, run.LanePlan{Platform: platform})
		}
		if name != api.SetupName {
			m.Scope.Selectors = append(m.Scope.Selectors, n.ID)
		}
	}
	return m
}

// replayRecord writes the events that give a record's results.
func replayRecord(j *history.Journal, record api.Record, withLogs bool) error {
	m := j.Manifest
	add := func(at int64, e run.Event) {
		e.At = at
		j.Add(e)
	}
	hosts, recorded := map[string]string{}, map[string]api.RecordNode{}
	for _, lane := range record.Lanes {
		hosts[lane.Platform] = lane.Host
	}
	for _, lane := range m.Lanes {
		graph := &run.Graph{Platform: lane.Platform}
		for _, n := range record.Nodes {
			recorded[n.ID] = n
			if name, platform := api.SplitNodeID(n.ID); platform == lane.Platform && name != api.SetupName {
				graph.Nodes = append(graph.Nodes, run.NodeSpec{ID: n.ID, Kind: api.RecipeNode})
			}
		}
		add(m.CreatedAt, run.Event{Graph: graph})
	}
	for _, node := range j.Nodes {
		n, ok := recorded[node.ID]
		if !ok {
			n.Status = api.OK // a setup node that the record leaves out; its recipes show that it ran
		}
		end := &run.Finished{Node: node.ID, Status: n.Status, ExitCode: n.ExitCode}
		if !n.Status.Done() {
			end.Status = api.Lost
		}
		endedAt := m.CreatedAt
		if n.DurationMs != nil {
			_, platform := api.SplitNodeID(node.ID)
			add(m.CreatedAt, run.Event{Started: &run.Started{Node: node.ID, Host: hosts[platform]}})
			endedAt += int64(*n.DurationMs)
		}
		if withLogs {
			var err error
			if end.LogBytes, err = importLog(m.RepoRoot, legacy.LogPath(m.SHA, node.ID), j.LogPath(node, 1)); err != nil {
				return err
			}
		}
		if n.Status.Red() {
			d, err := diagnose.Log(context.Background(), j.LogPath(node, 1), diagnose.Options{})
			if err != nil {
				return err
			}
			end.Diagnosis = &d
		}
		add(endedAt, run.Event{Finished: end})
	}
	// A record that is not a pass must not become one, whatever its nodes say.
	if record.Outcome != api.OutcomePassed && j.Row().Counts.OK == len(j.Nodes) {
		add(int64(record.FinishedAt), run.Event{Lost: &run.Lost{}})
	} else {
		add(int64(record.FinishedAt), run.Event{Settled: true})
	}
	return nil
}

// importLog copies a log from the checkout. A record cannot name a file outside it.
func importLog(root, from, to string) (int64, error) {
	source, err := os.OpenInRoot(root, from)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer source.Close()
	log := logfile.Create(to)
	_, err = io.Copy(log, source)
	sealed, sealErr := log.Seal()
	return sealed.Bytes, errors.Join(err, sealErr)
}

package cifolder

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

// newRecord is a record that the catalog lacks.
type newRecord struct {
	api.Record
	manifest *run.Manifest
	withLogs bool
	taken    bool // another import stored it first
}

// Import copies the TypeScript Odu's records from a checkout's top folder into the catalog.
func (f Folders) Import(ctx context.Context, checkout string, dryRun bool) (api.ImportResult, error) {
	out := api.ImportResult{DryRun: dryRun}
	records, err := readRecords(checkout, ".ci/*/runs")
	if err != nil {
		return out, api.Refuse(api.CheckoutRefused, "the records in %s cannot be read: %v",
			filepath.Join(checkout, ".ci"), err)
	}
	var fresh []*newRecord
	highest, seen := map[string]int{}, map[string]bool{}
	for _, record := range records {
		m := importedManifest(checkout, record)
		if record.RunID != "" || seen[m.ID] || f.Catalog.Has(m.ID) {
			continue
		}
		seen[m.ID] = true
		if highest[record.SHA] == 0 {
			highest[record.SHA] = f.HighestSeq(checkout, record.SHA)
		}
		// Each run of a commit replaces the logs of the one before.
		fresh = append(fresh, &newRecord{Record: record, manifest: m, withLogs: highest[record.SHA] == record.Seq})
	}
	if !dryRun && len(fresh) > 0 {
		if err := f.store(ctx, fresh); err != nil {
			return out, err
		}
	}
	for _, record := range fresh {
		if !record.taken {
			out.Imported = append(out.Imported, record.manifest.ID)
		}
	}
	out.Skipped = len(records) - len(out.Imported)
	return out, nil
}

func (f Folders) store(ctx context.Context, records []*newRecord) error {
	batch, err := f.Catalog.Batch()
	if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(importsAtOnce)
	for _, record := range records {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			m := record.manifest
			err := batch.Store(m, record.replay)
			record.taken = errors.Is(err, history.ErrClaimed)
			if record.taken {
				return nil
			} else if err != nil {
				return err
			}
			return f.Catalog.KeepSeq(context.WithoutCancel(ctx), m.SHA, m.ID, m.Seq)
		})
	}
	return cmp.Or(group.Wait(), batch.Close(), ctx.Err())
}

// importedManifest has an id made from the record, so importing twice adds
// nothing. A record does not say what was left out, so it is never the full scope.
func importedManifest(checkout string, record api.Record) *run.Manifest {
	m := &run.Manifest{
		Format: api.StorageVersion, CreatedAt: max(0, int64(record.StartedAt)),
		Repo: filepath.Base(checkout), RepoRoot: checkout, SHA: record.SHA, Dirty: record.Dirty,
		Mode: api.Imported, Seq: record.Seq, Scope: api.Scope{Root: record.Pipeline},
	}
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
			m.Scope.Platforms = append(m.Scope.Platforms, platform)
			m.Lanes = append(m.Lanes, run.LanePlan{Platform: platform})
		}
		if name != api.SetupName {
			m.Scope.Selectors = append(m.Scope.Selectors, n.ID)
		}
	}
	return m
}

// replay writes the events that give the record's results.
func (r *newRecord) replay(j *history.Journal) error {
	for _, lane := range r.manifest.Lanes {
		graph := &run.Graph{Platform: lane.Platform}
		for _, n := range r.Nodes {
			name, platform := api.SplitNodeID(n.ID)
			if platform == lane.Platform && name != api.SetupName {
				graph.Nodes = append(graph.Nodes, run.NodeSpec{ID: n.ID, Kind: api.RecipeNode})
			}
		}
		j.Add(run.Event{At: r.manifest.CreatedAt, Graph: graph})
	}
	hosts, recorded := map[string]string{}, map[string]api.RecordNode{}
	for _, lane := range r.Lanes {
		hosts[lane.Platform] = lane.Host
	}
	for _, n := range r.Nodes {
		recorded[n.ID] = n
	}
	for _, node := range j.Nodes {
		result, ok := recorded[node.ID]
		if !ok {
			result.Status = api.OK // a setup node that the record leaves out; its recipes show that it ran
		}
		_, platform := api.SplitNodeID(node.ID)
		if err := r.replayNode(j, node, result, hosts[platform]); err != nil {
			return err
		}
	}
	// A record that is not a pass must not become one, whatever its nodes say.
	if r.Outcome != api.OutcomePassed && j.Row().Counts.AllPassed() {
		j.Add(run.Event{At: int64(r.FinishedAt), Lost: &run.Lost{}})
	} else {
		j.Add(run.Event{At: int64(r.FinishedAt), Settled: true})
	}
	return nil
}

func (r *newRecord) replayNode(j *history.Journal, node *history.Node, result api.RecordNode, host string) error {
	m := r.manifest
	end := &run.Finished{Node: node.ID, Status: result.Status, ExitCode: result.ExitCode}
	if !result.Status.Done() {
		end.Status = api.Lost
	}
	endedAt := m.CreatedAt
	if result.DurationMs != nil {
		j.Add(run.Event{At: m.CreatedAt, Started: &run.Started{Node: node.ID, Host: host}})
		endedAt += int64(*result.DurationMs)
	}
	if r.withLogs {
		size, err := importLog(m.RepoRoot, legacy.LogPath(m.SHA, "", node.ID), j.LogPath(node, 1))
		if err != nil {
			return err
		}
		end.LogBytes = size
	}
	if result.Status.Red() {
		diagnosis, err := diagnose.Log(context.Background(), j.LogPath(node, 1), diagnose.Options{})
		if err != nil {
			return err
		}
		end.Diagnosis = &diagnosis
	}
	j.Add(run.Event{At: endedAt, Finished: end})
	return nil
}

// importLog copies a log from the checkout. A record cannot name a file outside it.
func importLog(checkout, from, to string) (int64, error) {
	source, err := os.OpenInRoot(checkout, from)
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

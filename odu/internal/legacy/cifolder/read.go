// Package cifolder keeps the copies of records and logs in a checkout's .ci folder.
// They are no part of a verdict. It writes and removes only paths that git ignores.
package cifolder

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/legacy"
	"github.com/odu-ci/odu/odu/internal/store/history"
)

// Folders is the .ci folders of all checkouts, as the service uses them.
type Folders struct{ Catalog *history.Catalog }

// Record is what a .ci folder holds for a run.
func (Folders) Record(run api.Row, nodes []api.Node, debt []api.Debt) api.Record {
	return legacy.NewRecord(run, nodes, debt)
}

// HighestSeq is the highest seq that a commit's records and reservations take, or 0.
func (Folders) HighestSeq(checkout, sha string) int {
	entries, _ := os.ReadDir(filepath.Join(checkout, recordsDir(sha))) // no folder, no runs
	highest := 0
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		seq, err := strconv.ParseInt(name, 10, 32)
		if isJSON && err == nil {
			highest = max(highest, int(seq))
		}
	}
	return highest
}

func recordsDir(sha string) string { return path.Dir(legacy.RecordPath(sha, 1)) }

// readRecords returns the records in the folders that match a pattern, oldest first.
// Reservations and files that are not records are passed over.
func readRecords(checkout, folders string) ([]api.Record, error) {
	files := os.DirFS(checkout)
	names, err := fs.Glob(files, folders+"/*.json")
	if err != nil {
		return nil, err
	}
	var records []api.Record
	for _, name := range names {
		info, err := fs.Stat(files, name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("reading the records of %s: %w", checkout, err)
		}
		var record api.Record
		if json.Unmarshal(data, &record) == nil && valid(record) {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b api.Record) int {
		return cmp.Or(cmp.Compare(a.StartedAt, b.StartedAt), cmp.Compare(a.Seq, b.Seq))
	})
	return records, nil
}

// valid reports whether r is a run's record, and not a reservation or damaged.
func valid(r api.Record) bool {
	if r.Version != 1 || r.Seq < 1 || len(r.SHA) < 40 || strings.Trim(r.SHA, "0123456789abcdef") != "" ||
		!slices.Contains(r.Outcome.Enum(), string(r.Outcome)) {
		return false
	}
	return !slices.ContainsFunc(r.Nodes, func(n api.RecordNode) bool {
		name, platform := api.SplitNodeID(n.ID)
		return name == "" || platform == "" || !slices.Contains(n.Status.Enum(), string(n.Status))
	})
}

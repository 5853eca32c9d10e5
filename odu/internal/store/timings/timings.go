// Package timings remembers how long each node of a pipeline takes, and whether it failed last time.
// It keeps one small file for each pipeline, so a run learns this at the same cost however many are stored.
// No verdict rests on it: a file that is missing or damaged only means that nothing is known.
package timings

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/durable"
	"github.com/odu-ci/odu/odu/internal/sys/filelock"
)

const (
	// samples is how many of a node's latest passes give its usual time.
	samples = 5
	// keepFor is how long a node, or a pipeline, is remembered after its last run.
	keepFor = 60 * 24 * time.Hour
)

// Node is what the earlier runs say of one node.
type Node struct {
	PassesMs []int64 `json:"passesMs,omitempty"` // oldest first
	Failed   bool    `json:"failed,omitzero"`
	At       int64   `json:"at"`
}

// UsualMs is the median time of the node's latest passes, or 0 if it has had none.
func (n Node) UsualMs() int64 {
	if len(n.PassesMs) == 0 {
		return 0
	}
	return max(1, slices.Sorted(slices.Values(n.PassesMs))[len(n.PassesMs)/2])
}

// File is the path of one pipeline's timings.
type File string

// Of finds the file, under a state folder, of the pipeline that a run belongs to.
func Of(stateRoot string, m *run.Manifest) File {
	sum := sha256.Sum256([]byte(m.RepoRoot + "\x00" + m.Folder))
	return File(filepath.Join(stateRoot, "timings", hex.EncodeToString(sum[:12])))
}

// Read gives what is known, by node id.
func (f File) Read() map[string]Node {
	var known map[string]Node
	if err := durable.ReadJSON(string(f), &known); err != nil || known == nil {
		return map[string]Node{}
	}
	return known
}

// Add records the latest attempts of a run's nodes. If another run is doing so just now, it does nothing.
func (f File) Add(nodes []api.Node, now time.Time) error {
	// The state folder itself is not made again, if the user has removed it.
	dir := filepath.Dir(string(f))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	lock, err := filelock.Try(string(f))
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()

	known, tooOld := f.Read(), now.Add(-keepFor)
	if len(known) == 0 { // only a new pipeline makes the folder grow
		_ = durable.RemoveOlder(dir, tooOld) // else the next one does
	}
	maps.DeleteFunc(known, func(_ string, n Node) bool { return n.At < tooOld.UnixMilli() })
	for _, n := range nodes {
		if n.Kind != api.SetupNode && (n.Status.Passed() || n.Status == api.Failed) {
			known[n.ID] = known[n.ID].after(n.Attempt, now)
		}
	}
	text, err := json.Marshal(known, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// It is written in place and never synced, as the verdict waits for this.
	_, err = lock.File().WriteAt(text, 0)
	return errors.Join(err, lock.File().Truncate(int64(len(text))))
}

func (n Node) after(a api.Attempt, now time.Time) Node {
	n.Failed, n.At = !a.Status.Passed(), now.UnixMilli()
	if a.Status.Passed() && a.DurationMs != nil && a.ReusedFrom == nil {
		n.PassesMs = append(n.PassesMs[max(0, len(n.PassesMs)-samples+1):], *a.DurationMs)
	}
	return n
}

// Package records keeps the passes that later runs may reuse. Lanes share its folder without locks:
// a file that is torn or damaged fails its check, and counts as absent.
//
//	REPOSITORY/salt
//	REPOSITORY/NODE/RUN.ID.record   its time is that of its last use
//	REPOSITORY/NODE/RUN.ID.log
package records

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/codec"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
)

const (
	// MostPerNode is how many passes of one node are kept.
	MostPerNode = 12
	// MostBytes bounds one node's records and logs together, and so any one log.
	MostBytes = 256 << 20
)

// Record is one pass of one node.
type Record struct {
	// ID starts with the id of the run.
	ID         string
	RunID      string
	RunName    string
	DurationMs int
	LogSum     uint32
	// Warm says that it rests on odu:keep or odu:copy files.
	Warm    bool
	Outputs Outputs
	// Products are the outermost outputs that git may not ignore, with NULs between. A folder ends in a slash.
	Products string
	// Signature sums up all of its inputs.
	Signature string
	// Summary lists its inputs for people.
	Summary string

	// Values are the digests of what is not a file, by its name in a sentence. Any other value is a change.
	Values map[string]string
	// Extras are the digests of what counts for this pass, though not for every one.
	Extras map[string]string
	// Matched has the paths that odu:inputs matched, and Tree every path, if all count. NULs are between them.
	Matched, Tree string
	Inputs        []footprint.Input
}

// Outputs says what a pass left in the tree.
type Outputs uint8

const (
	NoOutputs Outputs = iota
	KnownOutputs
	UnknownOutputs
)

// Salt gives the random bytes that all digests of a repository's records start with.
// If it cannot be stored, the caller gets one of its own, which no record matches.
func Salt(repository string) []byte {
	path := filepath.Join(repository, "salt")
	// A link is made whole or not at all, so lanes that race agree.
	salt, err := os.Readlink(path)
	if err == nil {
		return []byte(salt)
	}
	if !errors.Is(err, os.ErrNotExist) {
		_ = os.Remove(path) // it is damaged
	}
	fresh := rand.Text()
	_ = os.MkdirAll(repository, 0o700) // reading it back tells
	_ = os.Symlink(fresh, path)
	salt, _ = os.Readlink(path)
	return []byte(cmp.Or(salt, fresh))
}

// Node is the folder of one node's records.
type Node string

// NewID names a record of a run.
func NewID(runID string) string { return runID + "." + rand.Text()[:8] }

func (n Node) recordPath(id string) string { return filepath.Join(string(n), id+".record") }

// LogPath is where a record's log is.
func (n Node) LogPath(id string) string { return filepath.Join(string(n), id+".log") }

// IDs lists the records, the most recently used first.
func (n Node) IDs() []string {
	entries, _ := os.ReadDir(string(n)) // there may be none
	var ids []string
	used := map[string]time.Time{}
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".record")
		if !isRecord {
			continue
		}
		if info, err := entry.Info(); err == nil {
			ids = append(ids, id)
			used[id] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return used[b].Compare(used[a]) })
	return ids
}

// Use makes a record the most recently used.
func (n Node) Use(id string) {
	now := time.Now()
	_ = os.Chtimes(n.recordPath(id), now, now) // it only orders the records
}

// Remove deletes a record and its log.
func (n Node) Remove(id string) error {
	return errors.Join(os.RemoveAll(n.recordPath(id)), os.RemoveAll(n.LogPath(id)))
}

// Save stores a record whose log is already in place, and drops the oldest that no longer fit.
func (n Node) Save(r *Record) error {
	var w codec.Writer
	for _, text := range []string{r.RunID, r.RunName, r.Signature, r.Summary, r.Matched, r.Tree, r.Products} {
		w.String(text)
	}
	w.Int(r.DurationMs)
	w.Uint(uint64(r.LogSum))
	w.Bool(r.Warm)
	w.Uint(uint64(r.Outputs))
	for _, values := range []map[string]string{r.Values, r.Extras} {
		w.Int(len(values))
		for name, digest := range values {
			w.String(name)
			w.String(digest)
		}
	}
	const usualInputBytes = 96
	w.Grow(len(r.Inputs) * usualInputBytes)
	w.Int(len(r.Inputs))
	for _, input := range r.Inputs {
		w.String(input.Name)
		w.String(input.Content)
		input.Encode(&w)
		w.Uint(uint64(input.Role))
	}
	if err := w.WriteFile(n.recordPath(r.ID)); err != nil {
		return err
	}
	n.Use(r.ID) // a file's own time is too coarse to order two quick runs
	var bytes int64
	for i, id := range n.IDs() {
		bytes += size(n.recordPath(id)) + size(n.LogPath(id))
		if id != r.ID && (i >= MostPerNode || bytes > MostBytes) {
			_ = n.Remove(id) // the next save tries again
		}
	}
	return nil
}

func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Load reads a record.
func (n Node) Load(id string) (*Record, error) {
	file, err := codec.ReadFile(n.recordPath(id))
	if err != nil {
		return nil, err
	}
	r := &Record{ID: id, Values: map[string]string{}, Extras: map[string]string{}}
	for _, text := range []*string{&r.RunID, &r.RunName, &r.Signature, &r.Summary, &r.Matched, &r.Tree, &r.Products} {
		*text = file.String()
	}
	r.DurationMs = file.Int()
	r.LogSum = uint32(file.Uint())
	r.Warm = file.Bool()
	r.Outputs = Outputs(file.Uint())
	for _, values := range []map[string]string{r.Values, r.Extras} {
		for range file.Count() {
			name := file.String()
			values[name] = file.String()
		}
	}
	r.Inputs = make([]footprint.Input, file.Count())
	for i := range r.Inputs {
		r.Inputs[i] = footprint.Input{
			Name: file.String(), Content: file.String(),
			State: footprint.DecodeState(file), Role: footprint.Role(file.Uint()),
		}
	}
	return r, nil
}

// Prune removes the records and logs under root that keep turns down. It is given a file's run and its last use.
func Prune(root string, keep func(runID string, used time.Time) bool) error {
	var errs []error
	repositories, _ := os.ReadDir(root) // there may be none
	for _, repository := range repositories {
		nodes, _ := os.ReadDir(filepath.Join(root, repository.Name()))
		for _, node := range nodes {
			if node.IsDir() {
				errs = append(errs, Node(filepath.Join(root, repository.Name(), node.Name())).prune(keep))
			}
		}
	}
	return errors.Join(errs...)
}

func (n Node) prune(keep func(runID string, used time.Time) bool) error {
	entries, _ := os.ReadDir(string(n)) // another lane may have removed it
	var errs []error
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if extension != ".record" && extension != ".log" {
			continue
		}
		id := strings.TrimSuffix(entry.Name(), extension)
		info, err := os.Stat(n.recordPath(id))
		if err != nil {
			info, err = entry.Info() // a log whose recipe is running, or was killed
		}
		runID := strings.TrimSuffix(id, filepath.Ext(id))
		if err == nil && !keep(runID, info.ModTime()) {
			errs = append(errs, n.Remove(id))
		}
	}
	_ = os.Remove(string(n)) // only if it is empty
	return errors.Join(errs...)
}

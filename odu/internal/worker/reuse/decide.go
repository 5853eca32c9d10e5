package reuse

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

// Node is one attempt of a task that takes part in reuse.
type Node struct {
	Task                   pipeline.Task
	Attempt                int
	ShardIndex, ShardTotal int
	// Globs are the task's odu:inputs, from the top of the tree.
	Globs []string
	Env   environ.Env
	// Values are what else decides the command, by their names in a sentence.
	Values map[string]string
	// Text is the source of the task's recipes, and of the variables that they use.
	Text string
	// Secrets must stand in no record.
	Secrets []string
}

// Attempt is the decision about a node and, if it runs, the watch over it. It belongs to one goroutine.
type Attempt struct {
	lane    *Lane
	node    Node
	view    footprint.View
	key     string
	records records.Node
	values  map[string]string // digests
	matched []string          // by the globs

	// reused is the pass that stands for the node, and log that pass's open log.
	reused *records.Record
	log    *os.File

	// because says why the node runs, and changes what differs from its last pass.
	because string
	changes changes
	// sameInputs are the passes that a failure now would prove wrong.
	sameInputs []string

	running
}

// Decide looks for a pass that holds for the workspace as it is now. If there is one, its outputs are
// back in the tree, and the caller calls Replay. Otherwise it calls Watch and Finish.
func (l *Lane) Decide(n Node) *Attempt {
	a := &Attempt{lane: l, node: n, key: l.key(n), values: map[string]string{}}
	task := n.Task.ID
	a.view = footprint.View{Site: l.site, Node: task, Before: l.before[task], Last: !l.hasFollowers[task]}
	a.records = records.Node(filepath.Join(l.config.Records, a.key))
	for _, values := range []map[string]string{variables(n.Env, n.Text), n.Values, l.config.Values} {
		for name, value := range values {
			a.values[name] = a.digest(value)
		}
	}
	// A pass that was vouched for says nothing once the tag is gone, as when the recipe becomes the root.
	a.values["its odu:cache tag"] = string(n.Task.Cache)
	a.matched = l.match(n.Globs)

	a.because = l.config.NoReuse
	if n.Attempt > 1 {
		a.because = RetryReason
	}
	if n.Task.Cache == pipeline.CacheNever {
		a.because = "It is watched, since an editable Python install may lead it to your checkout."
	}
	mustRun := a.because != ""
	ids := a.records.IDs()
	// Only one record's outputs can be here, so it is the best to reuse and the best to compare with.
	if i := slices.IndexFunc(ids, func(id string) bool { return l.config.Shelf.Holds(a.key, id) }); i > 0 {
		ids = append([]string{ids[i]}, slices.Delete(ids, i, i+1)...)
	}
	var last *records.Record
	for _, id := range ids {
		record, err := a.records.Load(id)
		if err != nil {
			_ = a.records.Remove(id) // it is of no use to anyone
			continue
		}
		if last == nil {
			last = record
		}
		if !isEmpty(a.differences(record, false)) {
			continue
		}
		a.sameInputs = append(a.sameInputs, id)
		if mustRun {
			continue
		}
		obstacle := a.take(record)
		if obstacle == "" {
			return a
		}
		if a.because == "" {
			a.because = sentence(obstacle)
		}
	}
	if last != nil && len(a.sameInputs) == 0 {
		a.changes = gather(a.differences(last, true))
	}
	if a.because == "" {
		a.because = a.changes.sentence(last != nil)
	}
	return a
}

// The reasons for running that hold for a whole run.
const (
	RetryReason   = "A retry reuses nothing."
	NoCacheReason = "The run was started with --no-cache."
)

// take reuses a pass whose inputs hold, or says what stands in the way.
func (a *Attempt) take(record *records.Record) (obstacle string) {
	l := a.lane
	if record.Warm && l.config.Strict {
		return "its last pass rested on odu:keep or odu:copy files, which a strict run does not have"
	}
	var left []footprint.Input
	for _, input := range record.Inputs {
		if input.Role == footprint.Left {
			left = append(left, input)
		}
	}
	for d := range a.view.Differences(left) {
		return a.describe(d)
	}
	needsOutputs := l.hasFollowers[a.node.Task.ID]
	if needsOutputs && record.Outputs == records.UnknownOutputs {
		return "other recipes come after it, and Odu could not see what it made for them"
	}
	if record.Outputs == records.UnknownOutputs && l.belongsInPatch(record) {
		return "it makes files that git does not ignore, and Odu could not see all of them"
	}
	log, err := openLog(a.records.LogPath(record.ID), record.LogSum)
	if err != nil {
		return "the log of its last pass is lost"
	}
	if record.Outputs == records.KnownOutputs {
		err := l.config.Shelf.Restore(a.key, record.ID, l.site, a.node.Task.ID)
		if err != nil && (needsOutputs || l.belongsInPatch(record)) {
			log.Close()
			return err.Error()
		}
	}
	a.reused, a.log = record, log
	return ""
}

// Reused reports whether a recorded pass stands for the node.
func (a *Attempt) Reused() bool { return a.reused != nil }

// Replay writes the log of the pass that is reused.
func (a *Attempt) Replay(log io.Writer) (Result, error) {
	defer a.log.Close()
	r := a.reused
	a.records.Use(r.ID)
	a.lane.end(a.node.Task.ID, ending{signature: r.Signature, warm: r.Warm || a.followsWarm(), record: r.ID})
	_, err := io.Copy(log, a.log)
	from := &api.ReusedFrom{RunID: r.RunID, Name: r.RunName, SavedMs: int64(r.DurationMs)}
	return Result{ReusedFrom: from, Grounds: a.grounds(r.Summary)}, err
}

func (a *Attempt) followsWarm() bool {
	for task := range a.view.Before {
		if e, _ := a.lane.endingOf(task); e.warm {
			return true
		}
	}
	return false
}

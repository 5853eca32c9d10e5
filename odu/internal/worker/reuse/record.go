package reuse

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/worker/process"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/outputs"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
	"github.com/odu-ci/odu/odu/internal/worker/watcher"
)

// Result is what became of a node.
type Result struct {
	ReusedFrom *api.ReusedFrom
	RanBecause string
	// Grounds is an api.Grounds, as JSON.
	Grounds []byte
	// Fault says why the recipe's own result does not count.
	Fault string
	// Warning is for the node's log.
	Warning string
}

// running is the part of an Attempt that only a node that runs has.
type running struct {
	id       string
	started  time.Time
	slot     *outputs.Slot
	recorder *footprint.Recorder
	watch    *watcher.Watch
	copy     logCopy

	fetchedSecrets bool
}

// Watch changes the node's command so that it runs under the watcher. Unless it fails, call Finish afterwards.
func (a *Attempt) Watch(command *process.Command) error {
	l := a.lane
	a.id, a.started = records.NewID(l.config.RunID), time.Now()
	a.slot = l.config.Shelf.Replace(a.key)
	a.recorder = footprint.NewRecorder(a.view, proxyPorts(a.node.Env), a.slot.Save)
	for _, name := range a.matched {
		a.recorder.Declare(name)
	}
	var err error
	a.watch, err = watcher.Start(a.recorder)
	if err != nil {
		return err
	}
	a.copy.create(a.records.LogPath(a.id))
	command.Path, command.Args, command.ExtraFiles = a.watch.Wrap(l.config.Self, command.Path, command.Args)
	return nil
}

// SetSecrets replaces the node's secrets by all that are known once it has run.
func (a *Attempt) SetSecrets(secrets []string) { a.node.Secrets = secrets }

// FetchedSecrets notes that the recipe itself got secrets which the lane did not know of.
func (a *Attempt) FetchedSecrets() { a.fetchedSecrets = true }

// Finish ends the watch over a recipe that has exited with this status, and records it if it passed.
func (a *Attempt) Finish(status api.Status) Result {
	l := a.lane
	duration := time.Since(a.started)
	outcome := a.watch.Finish()
	f := a.recorder.Finish()
	l.site.Forget()

	record := a.describePass(f, outcome)
	record.DurationMs = int(duration.Milliseconds())
	result := Result{Fault: a.fault(f, outcome, status), Warning: a.staleGlobs(f), Grounds: a.grounds(record.Summary)}
	if status == api.Failed || result.Fault != "" {
		result.Fault = cmp.Or(result.Fault, a.disprove())
	}
	obstacle := a.obstacle(f, outcome, record)
	recordable := status.Passed() && result.Fault == "" && obstacle == "" && a.node.Attempt <= 1 &&
		a.node.Task.Cache != pipeline.CacheNever
	if err := a.store(record, f, recordable); err != nil {
		obstacle = "could not be recorded: " + err.Error()
		recordable = false
	}

	e := ending{signature: record.Signature, warm: record.Warm}
	if recordable {
		e.record = record.ID
	}
	l.end(a.node.Task.ID, e)
	result.RanBecause = a.because
	if obstacle != "" && status.Passed() {
		result.RanBecause = strings.TrimSpace(strings.TrimPrefix(a.because, neverPassed) +
			" It cannot be reused, because it " + obstacle + ".")
	}
	result.RanBecause = strings.TrimSpace(result.RanBecause + " " + result.Warning)
	return result
}

// fault says why the result is not the one that plain just would give for the tested content.
func (a *Attempt) fault(f *footprint.Footprint, outcome watcher.Outcome, status api.Status) string {
	const wayOut = `Give the recipe [metadata("odu:cache=false")] to run it unwatched`
	switch {
	case status == api.Cancelled:
	case outcome.Err != nil:
		return fmt.Sprintf("the recipe lost its watcher: %v", outcome.Err)
	case f.SetUserID != "":
		return fmt.Sprintf("%s is a set-user-id program, which gains no rights in a watched recipe. %s",
			f.SetUserID, wayOut)
	case f.Privileged != "" && status == api.Failed:
		return fmt.Sprintf("the recipe failed after it ran %s, which gains no rights in a watched recipe. %s",
			f.Privileged, wayOut)
	case outcome.Interrupted && status == api.Failed && a.logTellsOfInterruption():
		return "the recipe failed with an interrupted system call, which watching can cause. " + wayOut
	case f.Untested != "":
		return fmt.Sprintf("the recipe read %s from your checkout, where it differs from the tested one. "+
			"Make it use the workspace's own files", f.Untested)
	}
	return ""
}

// disprove removes the passes that had the same inputs as this failure, and says so if it cannot.
func (a *Attempt) disprove() (fault string) {
	ids := a.sameInputs
	// After a first attempt, the tree holds that attempt's outputs, so its inputs no longer look the same.
	if earlier, _ := a.lane.endingOf(a.node.Task.ID); earlier.record != "" {
		ids = append(ids, earlier.record)
	}
	for _, id := range ids {
		if err := a.records.Remove(id); err != nil {
			return fmt.Sprintf("the recipe failed, and its recorded pass cannot be removed: %v", err)
		}
	}
	return ""
}

// describePass makes the record for a footprint. It may add to f.Spoilt.
func (a *Attempt) describePass(f *footprint.Footprint, outcome watcher.Outcome) *records.Record {
	l := a.lane
	r := &records.Record{
		ID: a.id, RunID: l.config.RunID, RunName: l.config.RunName, Warm: f.Warm || a.followsWarm(),
		Values: a.values, Extras: map[string]string{}, Matched: joinNames(a.matched), Inputs: f.Inputs,
	}
	if len(f.Outputs) > 0 {
		r.Outputs, r.Products = records.KnownOutputs, joinNames(l.products(f.Outputs))
	}
	extras := a.extras()
	if blind(f, outcome) {
		a.widen(r, f, extras)
		if outcome.Unwatched != "" || a.leftUnseenOutputs(f) {
			r.Outputs = records.UnknownOutputs
		}
		l.site.ClaimFolders(a.node.Task.ID)
	}
	// The justfile may name the commit for some other recipe. This one's text has been looked at already.
	isNoJustfile := func(name string) bool { return !slices.Contains(l.config.Justfiles, name) }
	if slices.ContainsFunc(f.NamesCommit, isNoJustfile) {
		r.Extras[commitValue] = extras[commitValue]
	}
	if f.SkippedBytecode {
		r.Extras[placeValue] = extras[placeValue]
	}
	// A process that lives on may read more, and one shard does not speak for the others.
	if f.Spoilt == "" && !outcome.Lingering && a.node.ShardTotal <= 1 {
		r.Signature = a.signature(r)
	}
	r.Summary = a.summarize(r)
	return r
}

// signature changes whenever an input of the record does.
func (a *Attempt) signature(r *records.Record) string {
	sum := a.lane.site.NewHash()
	for _, values := range []map[string]string{r.Values, r.Extras} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(sum, "%q%q", name, values[name])
		}
	}
	for _, input := range r.Inputs {
		if input.Content != "" {
			input.Stamp = 0
		}
		if input.Kind == footprint.Folder {
			input.Perm = 0
		}
		fmt.Fprintf(sum, "%s\x00%s\x00%d %d %d\x00", input.Name, input.Content, input.Kind, input.Perm, input.Stamp)
	}
	return string(sum.Sum(nil))
}

// obstacle says, after "it", why a pass cannot serve a later run.
func (a *Attempt) obstacle(f *footprint.Footprint, outcome watcher.Outcome, r *records.Record) string {
	const tag = `only files matter to it, give the recipe its own [metadata("odu:cache")]`
	const vouch = ". If " + tag
	vouched := a.node.Task.Cache == pipeline.CacheVouched
	switch {
	case outcome.Lingering:
		return "left a process running"
	case !vouched && outcome.Unwatched != "":
		return "was not watched: " + outcome.Unwatched + vouch
	case !vouched && f.Unseen != "":
		return f.Unseen + vouch
	case !vouched && f.Network != "":
		// A first download needs no tag: the next pass is recorded.
		return "used the network (" + f.Network + "). If it does so every time, and " + tag
	case f.Spoilt != "":
		return f.Spoilt
	case a.fetchedSecrets && !a.view.Last:
		return "fetches a secret, which must be known to be masked in the recipes after it"
	case a.namesSecret(f):
		return "used a path that holds a secret"
	case r.Outputs == records.UnknownOutputs && a.lane.hasFollowers[a.node.Task.ID]:
		return "has recipes after it, and Odu could not see all that it made for them"
	}
	return ""
}

// store keeps the node's outputs, and its record if it is to have one.
func (a *Attempt) store(r *records.Record, f *footprint.Footprint, recordable bool) error {
	logErr := a.copy.err
	if a.copy.file != nil {
		logErr = cmp.Or(logErr, a.copy.file.Close())
	}
	if !recordable {
		_ = a.slot.Keep("", f.Outputs) // at worst, the outputs that these are among no longer match their list
		_ = a.records.Remove(r.ID)     // a log without a record expires with its run
		return nil
	}
	r.LogSum = a.copy.sum
	err := cmp.Or(a.slot.Keep(r.ID, f.Outputs), logErr)
	if err == nil {
		err = a.records.Save(r)
	}
	if err != nil {
		_ = a.records.Remove(r.ID) // as above
	}
	return err
}

// plainWord matches passwords such as "postgres", which are also parts of harmless paths.
var plainWord = regexp.MustCompile(`^[a-z]{1,11}$`)

// namesSecret reports whether a record would give a secret away.
func (a *Attempt) namesSecret(f *footprint.Footprint) bool {
	for _, secret := range a.node.Secrets {
		holds := func(input footprint.Input) bool {
			if input.Role == footprint.Listing && strings.Contains(input.Content, secret) {
				return true
			}
			return strings.Contains(input.Name, secret) && !a.lane.site.Tracked(input.Name)
		}
		if !plainWord.MatchString(secret) && slices.ContainsFunc(f.Inputs, holds) {
			return true
		}
	}
	return false
}

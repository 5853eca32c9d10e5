package reuse

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

func isEmpty(differences iter.Seq[string]) bool {
	for range differences {
		return false
	}
	return true
}

func (a *Attempt) digest(value string) string {
	return a.lane.site.Digest(strings.ReplaceAll(value, a.lane.config.Top, "\x00workspace"))
}

const (
	commitValue = variablePrefix + footprint.CommitVariable
	placeValue  = "its place in the pipeline"
)

// extras gives the values that count for only some passes: the commit, whether
// the node is a last one, and the inputs of what comes before it.
func (a *Attempt) extras() map[string]string {
	extras := map[string]string{
		commitValue: a.digest(a.node.Env.Get(footprint.CommitVariable)),
		placeValue:  strconv.FormatBool(a.view.Last),
	}
	for task := range a.view.Before {
		e, ended := a.lane.endingOf(task)
		if ended {
			extras["an input of "+task] = e.signature
		} else {
			extras["an input of "+task] = "not run"
		}
	}
	return extras
}

// differences says, each in a phrase, how the inputs of a pass differ from what the node would find now.
// With left, it also compares what the pass left outside the tree.
func (a *Attempt) differences(record *records.Record, left bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, phrase := range a.valueDifferences(record) {
			if !yield(phrase) {
				return
			}
		}
		for d := range a.view.Differences(record.Inputs) {
			if (left || d.Role != footprint.Left) && !yield(a.describe(d)) {
				return
			}
		}
	}
}

func (a *Attempt) valueDifferences(record *records.Record) []string {
	var phrases []string
	for name, was := range record.Values {
		now, set := a.values[name]
		if !set {
			phrases = append(phrases, name+" is no longer set")
		} else if now != was {
			phrases = append(phrases, name+" changed")
		}
	}
	for name := range a.values {
		if _, was := record.Values[name]; !was {
			phrases = append(phrases, name+" is now set")
		}
	}
	if len(record.Extras) > 0 {
		extras := a.extras()
		for name, was := range record.Extras {
			if extras[name] != was {
				phrases = append(phrases, name+" changed")
			}
		}
	}
	slices.Sort(phrases)
	phrases = append(phrases, newNames(record.Matched, a.matched)...)
	if record.Tree != "" {
		phrases = append(phrases, newNames(record.Tree, a.lane.wholeTree())...)
	}
	return phrases
}

func joinNames(names []string) string { return strings.Join(names, "\x00") }

// newNames has a phrase for each of the paths that a recorded list lacks. Those that have gone show among the inputs.
func newNames(recorded string, now []string) (phrases []string) {
	known := strings.Split(recorded, "\x00")
	for _, name := range now {
		if _, found := slices.BinarySearch(known, name); !found {
			phrases = append(phrases, name+" was added")
		}
	}
	return phrases
}

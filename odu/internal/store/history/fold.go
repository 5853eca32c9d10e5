// Package history stores runs and says what they amount to: the catalog, each
// run's journal, and the one fold from events to state that every process uses.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// State is a run after some of its events. It is not safe for concurrent use.
type State struct {
	Manifest *run.Manifest
	// Seq is the last event applied.
	Seq   int64
	Nodes []*Node
	Lanes []api.Lane
	Debt  []api.Debt
	// Changes has what recipes changed in each workspace, oldest first.
	Changes []run.Changes
	// Settled and Lost are how the run ended. A lingering run's retry unsettles it.
	Settled, Lost bool
	// Damage says why the rest of the journal cannot be read.
	Damage string
	// Stale is set by whoever follows the run, while its coordinator is silent.
	Stale bool

	supersededBy string
	finishedAt   int64
	counts       api.Counts
	savings      api.Savings
	artifacts    api.ArtifactCounts
	byID         map[string]*Node
	bySlug       map[string]*Node
	graphs       map[string]*pipeline.Graph
	notable      []api.Event
	requests     map[string]run.Event
}

// Node is a node's attempts. Its methods and fields are for reading only.
type Node struct {
	run.NodeSpec
	Slug     string
	Attempts []api.Attempt

	diagnosis       *diagnose.Diagnosis
	earlierFailures []api.Failure
	changed         int64 // the last event that touched it
}

// Latest is the node's newest attempt.
func (n *Node) Latest() *api.Attempt { return &n.Attempts[len(n.Attempts)-1] }

// NewState is a run before its first event: one pending setup node a platform.
func NewState(m *run.Manifest) *State {
	s := &State{Manifest: m, byID: map[string]*Node{}, bySlug: map[string]*Node{},
		graphs: map[string]*pipeline.Graph{}, requests: map[string]run.Event{}}
	for _, lane := range m.Lanes {
		s.add(run.NodeSpec{ID: run.SetupID(lane.Platform), Kind: api.SetupNode})
	}
	return s
}

// Node finds a node by id, or gives nil.
func (s *State) Node(id string) *Node { return s.byID[id] }

// Attempt finds the attempt that a log key names, or gives nil.
func (s *State) Attempt(key run.LogKey) *api.Attempt {
	n := s.bySlug[key.Slug]
	if n == nil || key.Attempt > len(n.Attempts) {
		return nil
	}
	return &n.Attempts[key.Attempt-1]
}

// Request finds the event that carried out a retry or a cancel.
func (s *State) Request(id string) (run.Event, bool) {
	e, ok := s.requests[id]
	return e, ok
}

// Final reports whether no more results will come.
func (s *State) Final() bool { return s.Settled || s.Lost || s.Damage != "" }

// Unfinished counts the nodes that are pending or running.
func (s *State) Unfinished() int { return s.counts.Pending + s.counts.Running }

// Apply folds in the next event. An event that does not follow from the state
// is an error, after which the journal must be taken as damaged.
func (s *State) Apply(e run.Event) error {
	if e.Seq != s.Seq+1 {
		return fmt.Errorf("event %d follows event %d", e.Seq, s.Seq)
	}
	var err error
	switch {
	case e.Debt != nil:
		s.Debt = e.Debt.Owed
	case s.Lost || (s.Settled && e.Retry == nil):
		err = errors.New("the run had ended")
	case e.Lane != nil:
		s.setLane(e)
	case e.Changes != nil:
		s.Changes = append(s.Changes, *e.Changes)
	case e.Graph != nil:
		s.graphs[e.Graph.Platform] = e.Graph.Pipeline
		for _, spec := range e.Graph.Nodes {
			n := s.add(spec)
			n.changed = e.Seq
		}
	case e.Started != nil:
		err = s.start(e)
	case e.Stalled != nil:
		err = s.stall(e)
	case e.Finished != nil:
		err = s.finish(e)
	case e.Retry != nil:
		err = s.retry(e)
	case e.Cancel != nil:
		s.requests[e.Cancel.RequestID] = e
		if e.Cancel.Effective != api.Nothing {
			s.note(e, api.Event{Kind: api.EventCancel, Detail: e.Cancel.Detail})
			if by, ok := strings.CutPrefix(e.Cancel.RequestID, run.Superseding); ok {
				s.supersededBy = by
			}
		}
	case e.Settled:
		s.Settled, s.finishedAt = true, e.At
		s.note(e, api.Event{Kind: api.EventSettled, Detail: string(s.outcome())})
	case e.Lost != nil:
		s.lose(e)
	default:
		err = errors.New("it is of no known kind")
	}
	if err != nil {
		return fmt.Errorf("event %d: %w", e.Seq, err)
	}
	s.Seq = e.Seq
	return nil
}

func (s *State) add(spec run.NodeSpec) *Node {
	n := s.byID[spec.ID]
	if n == nil {
		n = &Node{Slug: run.Slug(spec.ID)}
		s.Nodes = append(s.Nodes, n)
		s.byID[spec.ID] = n
		s.bySlug[n.Slug] = n
		s.newAttempt(n)
	}
	n.NodeSpec = spec
	return n
}

func (s *State) newAttempt(n *Node) {
	n.retireFailure()
	key := run.LogKey{Run: s.Manifest.ID, Slug: n.Slug, Attempt: len(n.Attempts) + 1}
	n.Attempts = append(n.Attempts, api.Attempt{Attempt: key.Attempt, Status: api.Pending, LogKey: key.String()})
	s.counts.Add(api.Pending, 1)
}

// move changes a node's status, and keeps the counts.
func (s *State) move(n *Node, e run.Event, to api.Status) *api.Attempt {
	a := n.Latest()
	s.counts.Add(a.Status, -1)
	s.counts.Add(to, 1)
	a.Status, n.changed = to, e.Seq
	a.Stall = api.Stall{}
	if to.Done() && to != api.Lost && a.StartedAt != nil {
		a.DurationMs = new(max(0, e.At-*a.StartedAt))
	}
	return a
}

func (s *State) note(e run.Event, notable api.Event) {
	notable.Seq, notable.At = e.Seq, e.At
	s.notable = append(s.notable, notable)
}

func (s *State) setLane(e run.Event) {
	// Frames that are being sent may share the old slice.
	s.Lanes = slices.Clone(s.Lanes)
	if i := slices.IndexFunc(s.Lanes, func(l api.Lane) bool { return l.Setup == e.Lane.Setup }); i >= 0 {
		s.Lanes[i] = *e.Lane
	} else {
		s.Lanes = append(s.Lanes, *e.Lane)
	}
	if n := s.byID[e.Lane.Setup]; n != nil && n.Latest().Status == api.Running {
		n.Latest().Host, n.changed = e.Lane.Host, e.Seq
	}
}

func (s *State) start(e run.Event) error {
	n := s.byID[e.Started.Node]
	if n == nil || n.Latest().Status != api.Pending {
		return fmt.Errorf("%s is not pending", e.Started.Node)
	}
	a := s.move(n, e, api.Running)
	a.StartedAt, a.ReadyAt, a.Host = new(e.At), cmp.Or(e.Started.ReadyAt, e.At), e.Started.Host
	a.WaitedFor, a.UsualMs = e.Started.WaitedFor, e.Started.UsualMs
	return nil
}

func (s *State) finish(e run.Event) error {
	f := e.Finished
	n := s.byID[f.Node]
	if n == nil || n.Latest().Status.Done() || !f.Status.Done() || !slices.Contains(f.Status.Enum(), string(f.Status)) {
		return fmt.Errorf("%s cannot become %s", f.Node, f.Status)
	}
	a := s.move(n, e, f.Status)
	a.ExitCode, a.Signal, a.TimedOut = f.ExitCode, f.Signal, f.TimedOut
	a.LogBytes, a.LogComplete = f.LogBytes, f.LogComplete
	a.Reuse = f.Reuse
	s.savings.Add(a.Reuse, 1)
	a.ArtifactCounts = f.ArtifactCounts
	s.artifacts.Add(a.ArtifactCounts, 1)
	if f.Status.Red() && f.Diagnosis != nil {
		n.diagnosis = f.Diagnosis
		s.note(e, api.Event{Kind: api.EventFailure, Node: n.ID, Attempt: a.Attempt, Status: f.Status})
	}
	return nil
}

func (s *State) retry(e run.Event) error {
	r := e.Retry
	for _, a := range r.Attempts {
		n := s.byID[a.Node]
		switch {
		case n != nil && n.Latest().Status == api.Pending && a.Attempt == len(n.Attempts):
			// It had not begun, so it keeps its attempt.
		case n != nil && n.Latest().Status.Done() && a.Attempt == len(n.Attempts)+1:
			s.counts.Add(n.Latest().Status, -1)
			s.savings.Add(n.Latest().Reuse, -1)
			s.artifacts.Add(n.Latest().ArtifactCounts, -1)
			s.newAttempt(n)
			n.changed = e.Seq
		default:
			return fmt.Errorf("%s cannot have attempt %d", a.Node, a.Attempt)
		}
	}
	s.Settled, s.finishedAt = false, 0
	s.requests[r.RequestID] = e
	notable := api.Event{Kind: api.EventRetry, Detail: fmt.Sprintf("nodes to run again: %d", len(r.Attempts))}
	if len(r.Roots) > 0 {
		notable.Node = r.Roots[0]
	}
	s.note(e, notable)
	return nil
}

func (s *State) lose(e run.Event) {
	for _, n := range s.Nodes {
		if !n.Latest().Status.Done() {
			attempt := s.move(n, e, api.Lost)
			attempt.LogBytes = e.Lost.LogBytes[n.ID]
		}
	}
	if s.Manifest.Options.Posts {
		// Nobody knows what reached GitHub, so all of it is owed.
		s.Debt = nil
		for _, n := range s.Nodes {
			if n.Posted() {
				s.Debt = append(s.Debt, api.Debt{Context: n.ID, LastError: "the run's coordinator died"})
			}
		}
	}
	s.Lanes = slices.Clone(s.Lanes)
	for i := range s.Lanes {
		s.Lanes[i].Phase, s.Lanes[i].Position = api.LaneClosed, 0
	}
	s.Lost, s.finishedAt = true, e.At
	s.note(e, api.Event{Kind: api.EventOwnerLost})
}

// Posted reports whether a run that posts statuses has one for this node.
func (n *Node) Posted() bool {
	started := func(a api.Attempt) bool { return a.StartedAt != nil }
	return n.Kind == api.RecipeNode && slices.ContainsFunc(n.Attempts, started)
}

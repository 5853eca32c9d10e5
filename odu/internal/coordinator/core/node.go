package core

import (
	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/worker/diagnose"
)

// activity is what is under way for a node's latest attempt.
type activity int

const (
	idle        activity = iota
	waiting              // it is ready, and waits for its locks or a job
	working              // the shell is carrying it out
	interrupted          // it has a result, which is journalled once its slot is released
)

// node is how to run a node, and what is under way for it.
type node struct {
	id    string
	lane  *lane
	task  pipeline.Task
	split *split     // on a sharded recipe
	shard *api.Shard // on one of its shards

	activity activity
	// session is where the latest attempt runs or ran, and so where its files and background processes are.
	session *session
	ticket  Ticket       // while it is working
	stopAs  api.Status   // set when it is told to stop: the status that it gets for that
	result  run.Finished // while it is interrupted
	locks   Ticket       // set from asking for its locks until they are given up
	hasJob  bool

	readyAt     int64
	arrival     int    // orders it among the nodes of its session that rank the same
	inLineSince moment // in its present line
	waitedFor   api.WaitedFor
}

func (r *Run) addNode(l *lane, id string, task pipeline.Task) *node {
	n := &node{id: id, lane: l, task: task}
	r.nodes[id] = n
	l.nodes = append(l.nodes, n)
	l.unfinished++
	return n
}

// untouched reports whether nothing has been done yet for the node's latest attempt.
func (r *Run) untouched(n *node) bool { return n.activity == idle && r.status(n) == api.Pending }

func (r *Run) newTicket(n *node) Ticket {
	r.tickets++
	r.working[r.tickets] = n
	return r.tickets
}

// redeem gives the node that waits for a ticket's answer, or nil if it no longer does.
func (r *Run) redeem(ticket Ticket) *node {
	n := r.working[ticket]
	delete(r.working, ticket)
	return n
}

// work hands the node's latest attempt to the shell.
func (r *Run) work(n *node) Work {
	n.activity, n.ticket = working, r.newTicket(n)
	return Work{Ticket: n.ticket, Node: n.id, Attempt: r.latest(n).Attempt}
}

func (r *Run) start(n *node, started run.Started) {
	started.Node, started.UsualMs = n.id, r.Past[n.id].UsualMs
	r.record(run.Event{Started: &started})
	r.post(n)
}

func (r *Run) post(n *node) {
	if r.Manifest.Options.Posts && r.results.Node(n.id).Posted() {
		r.do(Post{Node: n.id})
	}
}

func (in Ended) apply(r *Run) {
	n := r.redeem(in.Ticket)
	if n.hasJob {
		r.noteEnd(n)
	}
	r.giveUpTurn(n)
	s := n.session
	if s.loss != nil && in.Result.Status == api.Errored && n.split == nil {
		in.Result.Diagnosis = diagnose.Message(s.loss.Error())
		s.interrupt(n, in.Result)
	} else {
		r.finish(n, in.Result)
	}
	if s.loss != nil {
		r.releaseWhenQuiet(s)
	}
}

// finish journals the end of a node's latest attempt.
func (r *Run) finish(n *node, result run.Finished) {
	// A recipe that came to its own end keeps that result, even if a stop was on its way.
	if n.stopAs != "" && (result.Status == api.Cancelled || result.Status == api.Errored) {
		result.Status, result.Diagnosis = n.stopAs, nil
	}
	result.Node = n.id
	r.record(run.Event{Finished: &result})
	r.post(n)
	n.activity, n.stopAs = idle, ""
	if result.Status.Red() {
		r.failed = append(r.failed, n)
	}

	l := n.lane
	l.unfinished--
	if result.Status.Passed() {
		l.lastPass = r.ending(n)
	}
	if l.scheduler != nil && l.byTask[n.task.ID] == n {
		l.scheduler.Finish(n.task.ID, result.Status.Passed())
	}
	if n == l.setup && l.reserved != nil {
		r.release(l.reserved)
		l.reserved = nil
	}
}

// end gives an unfinished node a status: at once, or when its work has stopped.
func (r *Run) end(n *node, as api.Status) {
	r.leaveLineIfWaiting(n)
	switch {
	case n.activity == idle && !r.status(n).Done():
		r.finish(n, run.Finished{Status: as, LogComplete: true})
	case n.activity != idle && n.stopAs == "":
		n.stopAs = as
		if n.activity == working {
			r.do(Stop{Ticket: n.ticket})
		}
	}
}

func (r *Run) endAll(nodes []*node, as api.Status) {
	for _, n := range nodes {
		r.end(n, as)
	}
}

// Errored is the result of an attempt that the machinery failed.
func Errored(cause error) run.Finished {
	return run.Finished{Status: api.Errored, Diagnosis: diagnose.Message(cause.Error())}
}

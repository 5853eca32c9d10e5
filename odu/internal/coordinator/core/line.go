package core

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// A ready node stands in two lines of its session, one after the other: for its
// locks, and then for a job. So a wait for a lock idles no CPU and holds nobody up.
// Both lines are in the order of rank. While it asks for locks that are not known
// to be busy it already keeps its place for a job, as the answer is about to come.

// joinLine lets a ready node run on a session as soon as it has its locks and a job.
func (r *Run) joinLine(n *node, s *session) {
	n.activity, n.session, n.readyAt = waiting, s, r.now
	s.arrivals++
	n.arrival, n.inLineSince = s.arrivals, r.moment()
	n.waitedFor = madeReady(s.lane)
	if len(n.task.Locks) == 0 {
		r.askForJob(n)
	} else {
		s.forLocks = insertByRank(s.forLocks, n)
	}
}

// askForLocks lets each node in line ask for its locks, unless another of the
// session has one of them. So the line decides who is next, and not the kernel.
func (r *Run) askForLocks(s *session) {
	var left []*node
	for _, n := range s.forLocks {
		if slices.ContainsFunc(n.task.Locks, func(name string) bool { return s.locks[name] != nil }) {
			left = append(left, n)
			continue
		}
		for _, name := range n.task.Locks {
			s.locks[name] = n
		}
		n.locks = r.newTicket(n)
		r.do(Lock{Ticket: n.locks, Slot: s.ID, Names: n.task.Locks})
		r.askForJob(n)
	}
	s.forLocks = left
}

func (in LockBusy) apply(r *Run) {
	if n := r.working[in.Ticket]; n != nil {
		n.session.forJob = slices.DeleteFunc(n.session.forJob, func(other *node) bool { return other == n })
	}
}

func (in Locked) apply(r *Run) {
	n := r.redeem(in.Ticket)
	switch {
	case n == nil: // it has left the line
	case in.Err != nil:
		r.failInLine(n, in.Err)
	default:
		r.noteLockWait(n)
		n.inLineSince = r.moment()
		if !slices.Contains(n.session.forJob, n) {
			r.askForJob(n)
		}
	}
}

func (r *Run) askForJob(n *node) {
	s := n.session
	s.forJob = insertByRank(s.forJob, n)
	r.do(AskForJob{Slot: s.ID})
}

func (in JobGranted) apply(r *Run) {
	switch s := r.sessions[in.Slot]; {
	case !s.usable(): // the job goes back with the slot
	case in.Err == nil:
		s.granted = append(s.granted, in)
	case len(s.forJob) > 0:
		r.failInLine(s.forJob[0], in.Err)
	}
}

// useJobs gives the granted jobs to the front of the line. It keeps one for each node there that awaits its locks.
func (r *Run) useJobs(s *session) {
	if !s.usable() {
		return
	}
	for i := 0; i < len(s.granted); {
		if i < len(s.forJob) && r.working[s.forJob[i].locks] != nil {
			i++
			continue
		}
		job := s.granted[i]
		s.granted = slices.Delete(s.granted, i, i+1)
		if i >= len(s.forJob) {
			r.do(ReturnJob{Slot: s.ID})
			continue
		}
		n := s.forJob[i]
		s.forJob = slices.Delete(s.forJob, i, i+1)
		if job.Waited {
			r.noteWait(n, api.WaitedFor{Kind: api.WaitedForJob}, s.jobFreed)
		}
		r.startRecipe(n)
	}
}

func (r *Run) startRecipe(n *node) {
	n.hasJob = true
	r.start(n, run.Started{Host: n.session.Host, ReadyAt: n.readyAt, WaitedFor: n.waitedFor})
	start := Start{Work: r.work(n), Slot: n.session.ID, Task: n.task}
	if n.shard != nil {
		start.ShardIndex, start.ShardTotal = n.shard.Index, n.shard.Total
	} else if n.task.Shards > 0 {
		start.ShardTotal = 1
	}
	r.do(start)
}

func (r *Run) failInLine(n *node, cause error) {
	r.leaveLineIfWaiting(n)
	result := Errored(cause)
	result.LogComplete = true
	r.finish(n, result)
}

// leaveLineIfWaiting makes a node that has not started yet an untouched one again.
func (r *Run) leaveLineIfWaiting(n *node) {
	if n.activity != waiting {
		return
	}
	s := n.session
	isNode := func(other *node) bool { return other == n }
	s.forLocks = slices.DeleteFunc(s.forLocks, isNode)
	s.forJob = slices.DeleteFunc(s.forJob, isNode)
	r.giveUpTurn(n)
	n.activity = idle
}

// giveUpTurn gives back a node's job and its locks, if it has them.
func (r *Run) giveUpTurn(n *node) {
	s := n.session
	if n.hasJob {
		n.hasJob = false
		r.do(ReturnJob{Slot: s.ID})
	}
	if n.locks != 0 {
		r.redeem(n.locks)
		r.do(Stop{Ticket: n.locks})
		n.locks = 0
		for _, name := range n.task.Locks {
			delete(s.locks, name)
		}
	}
}

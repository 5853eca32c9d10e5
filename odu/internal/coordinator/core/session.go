package core

import (
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// maxMoves is how often a lane that loses its host tries another slot.
const maxMoves = 2

// session is a lane's time on one slot.
type session struct {
	Slot
	lane *lane // nil for a slot that no setup has used

	forLocks, forJob []*node          // the ready nodes that wait, in their order
	locks            map[string]*node // who has asked for or holds each lock
	arrivals         int              // how many nodes have joined a line
	granted          []JobGranted     // the jobs that no node has yet
	jobFreed         ending

	loss      error // why the link ended while the lane needed it
	releasing bool
	// interrupted are the attempts that ended with the session. They are journalled
	// together with the lane's move, so that a move wakes no waiter.
	interrupted []*node
}

func (r *Run) addSession(slot Slot, l *lane) *session {
	s := &session{Slot: slot, lane: l, locks: map[string]*node{}}
	r.sessions[slot.ID] = s
	return s
}

// usable reports whether a node can start there. It may be called on nil.
func (s *session) usable() bool { return s != nil && s.loss == nil && !s.releasing }

func (s *session) interrupt(n *node, result run.Finished) {
	n.activity, n.result = interrupted, result
	s.interrupted = append(s.interrupted, n)
}

func (r *Run) release(s *session) {
	s.releasing = true
	r.do(Release{Slot: s.ID})
}

func (in LinkLost) apply(r *Run) {
	s := r.sessions[in.Slot]
	if !s.usable() || s.lane == nil { // a reserved slot's loss shows when its setup fails
		return
	}
	s.loss = in.Cause
	for _, l := range r.lanes {
		for _, n := range l.nodes {
			if n.session == s {
				r.leaveLineIfWaiting(n)
			}
		}
	}
	r.releaseWhenQuiet(s)
}

// releaseWhenQuiet releases a session unless some of its work has yet to be answered.
func (r *Run) releaseWhenQuiet(s *session) {
	for _, n := range r.working {
		if n.session == s {
			return
		}
	}
	r.release(s)
}

func (in Released) apply(r *Run) {
	s := r.sessions[in.Slot]
	delete(r.sessions, in.Slot)
	if s.lane == nil {
		return
	}
	s.lane.session = nil
	r.setPhase(s.lane, api.LaneClosed, s.Host, 0)
	var errored []*node
	for _, n := range s.interrupted {
		r.finish(n, n.result)
		if r.status(n) == api.Errored {
			errored = append(errored, n)
		}
	}
	if s.loss != nil {
		r.moveOrGiveUp(s, errored)
	}
}

// moveOrGiveUp gives what a lost session left unfinished to another slot, if the
// lane may move. A loss is the machinery's fault, never a recipe's.
func (r *Run) moveOrGiveUp(s *session, errored []*node) {
	l := s.lane
	var pending []*node
	for _, n := range l.nodes {
		if r.status(n) == api.Running { // a sharded recipe
			r.finish(n, Errored(s.loss))
			errored = append(errored, n)
		} else if r.status(n) == api.Pending {
			pending = append(pending, n)
		}
	}
	if len(errored)+len(pending) == 0 {
		return
	}
	if !s.Local && len(l.lostHosts) < maxMoves {
		l.lostHosts = append(l.lostHosts, s.Host)
		var ids []string
		for _, n := range slices.Concat(errored, pending) {
			ids = append(ids, n.id)
		}
		r.reset("", retry.Closure{Roots: ids})
		return
	}
	if len(errored) == 0 { // then a node that never started has to carry the news
		r.finish(pending[0], Errored(s.loss))
	}
	r.endAll(pending, api.Skipped)
}

package pipeline

// Scheduler says which tasks of a graph may start and which never will. A task
// starts as soon as any path from the root would start it, and is skipped as
// soon as no path can. A whole run costs time linear in the graph's size.
// It is not safe for concurrent use.
type Scheduler struct {
	graph       *Graph
	byID        map[string]int
	calls       []progress
	queue       []int // calls that may be able to move on
	start, skip []string
}

// progress is how far one call has come.
type progress struct {
	parents []edge
	via     edge // the path that reached it first
	open    int  // how many of its parents may still ask for it

	// These count its dependencies in the order of [Call.child].
	asked  int // how many it has asked for
	passed int // how many of those, from the first, it has seen complete
	cut    int // those from this index on will never be asked for

	reached  bool // a parent has asked for it
	complete bool // its body and all its dependencies have passed
	doomed   bool // it will never be complete

	hasTask   bool // its body is a task of the graph
	handedOut bool // Next has told the caller to start that task
	finished  bool // the task has a result, or is skipped
	ok        bool // the task passed
}

// NewScheduler starts at the root. done holds the tasks that have already
// finished, and whether each passed; they are never handed out.
func NewScheduler(g *Graph, done map[string]bool) *Scheduler {
	s := &Scheduler{graph: g, byID: make(map[string]int, len(g.Tasks)), calls: make([]progress, len(g.Calls))}
	for c, task := range g.taskOf() {
		call, p := g.Calls[c], &s.calls[c]
		p.cut = call.size()
		for i := range call.size() {
			child := &s.calls[call.child(i)]
			child.parents = append(child.parents, edge{c, i})
			child.open++
		}
		if task >= 0 {
			s.byID[call.ID] = c
			p.hasTask = true
			p.ok, p.finished = done[call.ID]
		}
	}
	for c := range s.calls {
		if p := &s.calls[c]; p.finished && !p.ok {
			s.doom(c, len(g.Calls[c].Before))
		}
	}
	if len(s.calls) > 0 {
		s.reach(0, edge{-1, 0})
	}
	return s
}

// Finish records a task's result. The task need not have started. Only its
// first result counts, and an unknown id is ignored.
func (s *Scheduler) Finish(id string, ok bool) {
	c, known := s.byID[id]
	if !known || s.calls[c].finished {
		return
	}
	s.calls[c].finished, s.calls[c].ok = true, ok
	if ok {
		s.queue = append(s.queue, c)
	} else {
		s.doom(c, len(s.graph.Calls[c].Before))
	}
}

// Next hands out what has changed since the last call: tasks to start, and
// tasks to skip. Each task is handed out once, and a skipped one needs no Finish.
func (s *Scheduler) Next() (start, skip []string) {
	for i := 0; i < len(s.queue); i++ {
		s.advance(s.queue[i])
	}
	start, skip = s.start, s.skip
	s.queue, s.start, s.skip = s.queue[:0], nil, nil
	return start, skip
}

func (s *Scheduler) reach(c int, via edge) {
	if p := &s.calls[c]; !p.reached {
		p.reached, p.via = true, via
		s.queue = append(s.queue, c)
	}
}

// advance takes a call as far as it can go.
func (s *Scheduler) advance(c int) {
	call, p := s.graph.Calls[c], &s.calls[c]
	for p.reached && !p.complete {
		for p.passed < p.asked && s.calls[call.child(p.passed)].complete {
			p.passed++
		}
		switch {
		case p.passed < p.asked: // it waits for a dependency
			return
		case p.passed == len(call.Before) && p.hasTask && !p.ok: // it waits for its body
			if !p.handedOut && !p.finished {
				p.handedOut = true
				s.start = append(s.start, call.ID)
			}
			return
		case p.passed == call.size():
			p.complete = true
			for _, parent := range p.parents {
				s.queue = append(s.queue, parent.call)
			}
		default:
			end := call.stepEnd(p.asked)
			for i := p.asked; i < end; i++ {
				s.reach(call.child(i), edge{c, i})
			}
			p.asked = end
		}
	}
}

// stepEnd is the end of the dependencies that are asked for together with the ith.
func (c Call) stepEnd(i int) int {
	switch {
	case !c.Parallel:
		return i + 1
	case i < len(c.Before):
		return len(c.Before)
	}
	return c.size()
}

// doom records that a call will never complete, nor ask for its dependencies from cut on.
func (s *Scheduler) doom(c, cut int) {
	s.cutFrom(c, cut)
	if p := &s.calls[c]; !p.doomed {
		p.doomed = true
		for _, parent := range p.parents {
			s.doom(parent.call, s.graph.Calls[parent.call].stepEnd(parent.index))
		}
	}
}

// cutFrom records that a call will never ask for its dependencies from cut on. It skips the call's
// body if that comes after the cut, and every dependency that no other parent may still ask for.
func (s *Scheduler) cutFrom(c, cut int) {
	call, p := s.graph.Calls[c], &s.calls[c]
	if cut <= len(call.Before) && p.hasTask && !p.finished && !p.handedOut {
		p.finished = true
		s.skip = append(s.skip, call.ID)
	}
	end := p.cut
	p.cut = min(cut, end)
	for i := cut; i < end; i++ {
		child := call.child(i)
		s.calls[child].open--
		if s.calls[child].open == 0 {
			s.cutFrom(child, 0)
		}
	}
}

// rehearse plays a run in which the failed tasks fail and all others pass, each
// taking the same time. It returns the final state and the tasks that were skipped.
func (g *Graph) rehearse(failed ...[]string) (*Scheduler, map[string]bool) {
	done := map[string]bool{}
	for _, ids := range failed {
		for _, id := range ids {
			done[id] = false
		}
	}
	s, skipped := NewScheduler(g, done), map[string]bool{}
	for {
		start, skip := s.Next()
		for _, id := range skip {
			skipped[id] = true
		}
		if len(start) == 0 {
			return s, skipped
		}
		for _, id := range start {
			s.Finish(id, true)
		}
	}
}

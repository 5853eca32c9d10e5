package core

import "github.com/odu-ci/odu/odu/api"

// outsideAfterMs is the shortest wait that is put down to another run. A shorter one may be the link's own delay.
const outsideAfterMs = 250

// A moment is a step of the run, and its time.
type moment struct {
	step int
	at   int64
}

func (r *Run) moment() moment { return moment{step: r.steps, at: r.now} }

// ending is the end of an attempt, which other nodes may have waited for.
type ending struct {
	moment
	node    *node
	attempt int
}

func (r *Run) ending(n *node) ending {
	return ending{moment: r.moment(), node: n, attempt: r.latest(n).Attempt}
}

// hostLock names an odu:lock on one host, which all of the lanes there share.
type hostLock struct{ host, name string }

// madeReady says what a node that has just become ready on a lane waited for.
// It says nothing of one that a retry has made ready.
func madeReady(l *lane) api.WaitedFor {
	last := l.lastPass
	if last.node == nil {
		return api.WaitedFor{}
	}
	waited := api.WaitedFor{Kind: api.WaitedForDependency, Node: last.node.id, Attempt: last.attempt}
	if last.node == l.setup {
		waited.Kind = api.WaitedForHost
	}
	return waited
}

// noteLockWait is called when a node has got its locks.
func (r *Run) noteLockWait(n *node) {
	name, freed := n.task.Locks[0], ending{}
	for _, other := range n.task.Locks {
		if e := r.lockFreed[hostLock{n.session.Host, other}]; e.step > freed.step {
			name, freed = other, e
		}
	}
	r.noteWait(n, api.WaitedFor{Kind: api.WaitedForLock, Lock: name}, freed)
}

// noteWait is called when a node has got a lock or a job. freed is when the run itself last gave that up.
func (r *Run) noteWait(n *node, got api.WaitedFor, freed ending) {
	since := n.inLineSince.at
	if freed.step > n.inLineSince.step {
		got.Node, got.Attempt = freed.node.id, freed.attempt
		n.waitedFor, since = got, freed.at
	}
	if r.now-since >= outsideAfterMs {
		got.Node, got.Attempt, got.Outside = n.waitedFor.Node, n.waitedFor.Attempt, true
		n.waitedFor = got
	}
}

// noteEnd remembers who has given up a job and its locks.
func (r *Run) noteEnd(n *node) {
	n.session.jobFreed = r.ending(n)
	for _, name := range n.task.Locks {
		r.lockFreed[hostLock{n.session.Host, name}] = r.ending(n)
	}
}

package core

import (
	"fmt"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/coordinator/retry"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// A request may take several steps. Requests are carried out one at a time, in their order.
type request interface {
	// advance takes the request as far as it can go, and reports whether it is done.
	advance(*Run) bool
}

func (in Retry) apply(r *Run)  { r.requests = append(r.requests, &retrying{Retry: in}) }
func (in Cancel) apply(r *Run) { r.requests = append(r.requests, &cancelling{Cancel: in}) }
func (in Leave) apply(r *Run)  { r.requests = append(r.requests, in) }

// advanceRequests does nothing while the run settles, so a request that comes then finds it settled.
func (r *Run) advanceRequests() {
	for len(r.requests) > 0 && !r.settling && r.requests[0].advance(r) {
		r.requests = r.requests[1:]
		r.advanceGraphs() // the next request must find a state that a reader could see
	}
}

func (in Leave) advance(r *Run) bool {
	if r.results.Settled {
		r.leave()
	}
	r.do(Answer{Call: in.Call})
	return true
}

func (r *Run) leave() {
	if !r.leaving {
		r.leaving = true
		r.do(Exit{})
	}
}

func (r *Run) answerLeavers() {
	for _, call := range r.leavers {
		r.do(Answer{Call: call})
	}
	r.leavers = nil
}

// cancelling is answered once what it covers has stopped and, for the whole run, once that has settled.
type cancelling struct {
	Cancel
	begun bool
}

func (c *cancelling) advance(r *Run) bool {
	in := c.Request
	_, repeated := r.results.Request(in.RequestID)
	if c.begun || (!r.results.Settled && (!repeated || in.RequestID == "")) {
		// This is asked again at each step, since a lane that moves gives its nodes new attempts.
		ids, err := retry.Cancels(r.results.Own(), in.Scope)
		if err != nil {
			r.do(Answer{Call: c.Call, Err: err})
			return true
		}
		if !c.begun {
			c.begun = true
			r.record(run.Event{Cancel: describeCancel(in, ids)})
		}
		for _, id := range ids {
			r.end(r.nodes[id], api.Cancelled)
		}
		if r.anyBusy(ids) {
			return false
		}
	}
	switch {
	case in.Scope.Kind != api.CancelRun:
		r.do(Answer{Call: c.Call})
	case r.results.Settled:
		Leave{Call: c.Call}.advance(r)
	default:
		r.leavers = append(r.leavers, c.Call)
	}
	return true
}

func (r *Run) anyBusy(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return r.nodes[id].activity != idle })
}

func describeCancel(in api.CancelInput, ids []string) *run.Cancel {
	event := &run.Cancel{RequestID: in.RequestID, Effective: api.Effect(in.Scope.Kind)}
	switch {
	case len(ids) == 0:
		event.Effective, event.Detail = api.Nothing, "it had already ended"
	case len(ids) == 1:
		event.Detail = "cancelled " + ids[0]
	default:
		event.Detail = fmt.Sprintf("cancelled %d nodes", len(ids))
	}
	return event
}

// failFast has the rest of the run cancelled if a node has just failed, and the manifest asks for that.
func (r *Run) failFast() {
	for _, n := range r.failed {
		if r.Manifest.Options.FailFast && r.status(n).Red() { // else its lane has moved
			r.requests = append(r.requests, &failingFast{cause: n})
		}
	}
	if len(r.failed) > 0 {
		r.failed = nil
		r.advanceRequests()
	}
}

// failingFast is the run's own request to cancel what is left of it.
type failingFast struct {
	cause *node
	begun bool
}

func (f *failingFast) advance(r *Run) bool {
	if !f.begun {
		if r.results.Unfinished() == 0 || !r.status(f.cause).Red() { // a retry may have come first
			return true
		}
		f.begun = true
		detail := fmt.Sprintf("cancelled the rest, as %s failed and the run is fail-fast", f.cause.id)
		r.record(run.Event{Cancel: &run.Cancel{Effective: api.Effect(api.CancelRun), Detail: detail}})
	}
	for _, l := range r.lanes {
		for _, n := range l.nodes {
			// A sharded recipe ends by itself with its shards, and then says if one of them failed.
			if n.split == nil || !n.split.ready {
				r.end(n, api.Cancelled)
			}
		}
	}
	return r.results.Unfinished() == 0
}

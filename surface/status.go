package surface

import (
	"context"
	"iter"
	"maps"
	"slices"
)

// ClientState is the state of a client's link to its server.
type ClientState string

// The states of a client.
const (
	Idle            ClientState = "idle"            // it has not dialled yet
	Connecting      ClientState = "connecting"      // it is dialling
	Connected       ClientState = "connected"       // it has a link
	Degraded        ClientState = "degraded"        // it has a link, on which a subscription ended in a fault
	Disconnected    ClientState = "disconnected"    // the link or the dial failed; the next call dials again
	Unauthenticated ClientState = "unauthenticated" // its credential was refused; the next call dials again
	Incompatible    ClientState = "incompatible"    // the server is of another major version
	Closed          ClientState = "closed"          // it was closed
)

// Status is a client's state with its reason.
type Status struct {
	State  ClientState
	Err    error    // why the last link or dial failed, until there is a new link
	Failed []string // when degraded: the tags of the subscriptions that have not recovered
}

func (s *session) setState(state ClientState, err error) {
	if s.state != Closed {
		s.state, s.err, s.failed = state, err, nil
		s.changed.Fire()
	}
}

// setFailed records why there is no link.
func (s *session) setFailed(err error) {
	if withCode(err, CodeUnauthenticated) != nil {
		s.setState(Unauthenticated, err)
	} else {
		s.setState(Disconnected, err)
	}
}

// noteIncompatible records that the server at the end of l has refused this client's version.
func (s *session) noteIncompatible(l *link, refusal *Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.Load() == l {
		s.setState(Incompatible, refusal)
	}
}

// noteHealth records whether the subscription to tag is failing.
func (s *session) noteHealth(tag string, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != Connected || s.failed[tag] == failing {
		return
	}
	if s.failed == nil {
		s.failed = map[string]bool{}
	}
	if failing {
		s.failed[tag] = true
	} else {
		delete(s.failed, tag)
	}
	s.changed.Fire()
}

func (s *session) status() (Status, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{State: s.state, Err: s.err}
	if len(s.failed) > 0 {
		status.State, status.Failed = Degraded, slices.Sorted(maps.Keys(s.failed))
	}
	return status, s.changed.Next()
}

// Status returns c's status now.
func (c *Client) Status() Status {
	status, _ := c.status()
	return status
}

// WatchStatus yields c's status and then the latest after each change, until c
// is closed or ctx ends.
func (c *Client) WatchStatus(ctx context.Context) iter.Seq[Status] {
	return func(yield func(Status) bool) {
		for {
			status, changed := c.status()
			if !yield(status) || status.State == Closed {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}
